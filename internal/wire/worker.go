package wire

import "encoding/json"

// ToWorker is a message from the daemon to a worker. One field is set.
type ToWorker struct {
	Setup  *Setup  `json:"setup,omitempty"`
	Start  *Start  `json:"start,omitempty"`
	Reply  *Reply  `json:"reply,omitempty"`
	Invoke *Invoke `json:"invoke,omitempty"`
}

// FromWorker is a message from a worker to the daemon, which trusts none of
// it. One field is set.
type FromWorker struct {
	Ready *Ready `json:"ready,omitempty"`
	Call  *Call  `json:"call,omitempty"`
	// Abort is the id of a Call whose Reply is no longer wanted.
	Abort int `json:"abort,omitempty"`
	// Output is text for stdout, with its final newline.
	Output string `json:"output,omitempty"`
	// Reply answers an Invoke.
	Reply *Reply `json:"reply,omitempty"`
	Done  *Done  `json:"done,omitempty"`
}

// Setup is the first message, sent before any script needs the worker. The worker builds its VM, confines itself, and
// answers Ready.
type Setup struct {
	// Helpers become global functions that send a Call and return a promise.
	Helpers []string `json:"helpers"`
	// Blocking become global functions that send a Call and return its value.
	Blocking []string `json:"blocking"`
}

// Ready answers Setup.
type Ready struct {
	// Confined names what the OS enforces on the worker, such as "landlock".
	Confined []string `json:"confined"`
	// Unconfined gives, for each mechanism that isn't active, the reason why.
	Unconfined []string `json:"unconfined"`
}

// Start runs source, which the worker answers with Done.
type Start struct {
	// Source is the body of an async function, unless Export is set.
	Source string `json:"source"`
	// Args is the JSON object behind the global args.
	Args json.RawMessage `json:"args,omitempty"`
	// Interactive keeps top-level declarations for the next Start, makes the
	// last expression the value, and leaves the worker alive after Done.
	Interactive bool `json:"interactive,omitempty"`
	// Export makes Source a module, and names the exported function to call
	// as (ctx, args), with the helpers on ctx.
	Export string `json:"export,omitempty"`
	// CheckOnly parses Source, looks for Export if one is named, and runs nothing.
	CheckOnly bool `json:"checkOnly,omitempty"`
}

// Call asks the daemon to run a helper. Ids start at 1.
type Call struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// Args contains each argument as JSON, undefined as null. A function, binary
	// data or a RegExp is a Special, at any depth; a URL is a string.
	Args []json.RawMessage `json:"args"`
	Line int               `json:"line,omitempty"`
	// Turn counts the tasks of the event loop. Calls with the same Turn were made without waiting for each other.
	Turn int `json:"turn,omitempty"`
}

// Special represents an argument that JSON can't express.
type Special struct {
	// Function is a function's source; Handle names it for Invoke until the
	// Call is answered.
	Function string `json:"$function,omitempty"`
	Handle   int    `json:"$handle,omitempty"`
	// Bytes is a Buffer, a typed array or an ArrayBuffer.
	Bytes *[]byte `json:"$bytes,omitempty"`
	// RegExp is a regular expression's source, and Flags its flags.
	RegExp string `json:"$regexp,omitempty"`
	Flags  string `json:"$flags,omitempty"`
}

// Reply answers the Call or Invoke with the same id.
type Reply struct {
	ID int `json:"id"`
	// Value is JSON. An empty one means undefined.
	Value json.RawMessage `json:"value,omitempty"`
	// Binary is set if Value is a base64 string that becomes a Buffer.
	Binary bool   `json:"binary,omitempty"`
	Error  *Error `json:"error,omitempty"`
}

// Invoke calls a function that the script passed to a pending helper, and
// awaits its result.
type Invoke struct {
	ID     int               `json:"id"`
	Handle int               `json:"handle"`
	Args   []json.RawMessage `json:"args"`
}

// Done ends a Start.
type Done struct {
	// Value is the returned value as JSON. An empty one means undefined.
	Value json.RawMessage `json:"value,omitempty"`
	Error *Error          `json:"error,omitempty"`
	// Undefined is the name in an uncaught ReferenceError, so that the daemon can suggest a helper.
	Undefined string `json:"undefined,omitempty"`
	// Incomplete is set if Source failed to parse only because it ended early.
	Incomplete bool `json:"incomplete,omitempty"`
	// Notice is a line for stderr about how the run ended.
	Notice string `json:"notice,omitempty"`
	// Ended is set if the worker exits now, even if the Start was Interactive.
	Ended bool `json:"ended,omitempty"`
}

// FetchHelper is the name of the Call behind the standard fetch. Its one
// argument is a FetchRequest, and its value a FetchResponse.
const FetchHelper = "fetch"

// FetchRequest is an HTTP request by a script.
type FetchRequest struct {
	URL     string      `json:"url"`
	Method  string      `json:"method"`
	Headers [][2]string `json:"headers"`
	Body    []byte      `json:"body"`
	// Redirect is "follow", "manual" or "error".
	Redirect string `json:"redirect"`
}

// FetchResponse is the whole answer to a FetchRequest.
type FetchResponse struct {
	URL        string      `json:"url"`
	Status     int         `json:"status"`
	StatusText string      `json:"statusText"`
	Redirected bool        `json:"redirected"`
	Headers    [][2]string `json:"headers"`
	Body       []byte      `json:"body"`
}
