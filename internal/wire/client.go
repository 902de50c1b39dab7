package wire

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Env is a process's environment, as KEY=VALUE.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// Op identifies the operation that a client requests.
type Op string

// OpScript runs a Script. OpStop ends the daemon, and is the only Op that a daemon accepts from a client of another
// build.
const (
	OpScript Op = "script"
	OpStop   Op = "stop"
	OpSpaces Op = "spaces"
	OpDoctor Op = "doctor"
)

// Request is a client's first message. The daemon answers with Events, the last of which contains the Result.
type Request struct {
	// Build identifies the client's `run` binary.
	Build string `json:"build"`
	Op    Op     `json:"op"`
	// Dir is the client's working folder.
	Dir    string  `json:"dir"`
	Env    Env     `json:"env"`
	Script *Script `json:"script,omitempty"`
	// Waited is how much of the Script's time limit the client has spent waiting for a daemon.
	Waited time.Duration `json:"waited,omitempty"`
	// Params contains the parameters of the Op.
	Params json.RawMessage `json:"params,omitempty"`
}

// Script is a script with its flags.
type Script struct {
	Source string `json:"source"`
	// Args is a JSON object.
	Args json.RawMessage `json:"args,omitempty"`
	// Timeout is in seconds. Zero means DefaultTimeout.
	Timeout float64 `json:"timeout,omitempty"`
	// Space is where the script starts. If it is empty, that is the default space.
	Space string `json:"space,omitempty"`
	// Throwaway starts the script in a new space that ends with the run.
	Throwaway bool     `json:"throwaway,omitempty"`
	ReadOnly  bool     `json:"readOnly,omitempty"`
	Allow     []string `json:"allow,omitempty"`
	// Columns, if set, are the only keys of the result that may be shown. No other output of the run is shown.
	Columns []string `json:"columns,omitempty"`
	// Gate runs the preflight first. ExpectBrowser does too, and requires the browser to have that id.
	Gate          bool   `json:"gate,omitempty"`
	ExpectBrowser string `json:"expectBrowser,omitempty"`
	// Group identifies a batch. Its runs share one approval of a login.
	Group string `json:"group,omitempty"`
	// AwaitAck delays the run's first action until the client answers Acting with Ack.
	AwaitAck bool `json:"awaitAck,omitempty"`
	// CheckOnly checks the flags, the config and the script's syntax, and runs nothing.
	CheckOnly bool `json:"checkOnly,omitempty"`
	// Trace is the path of an HTML report of the run. With TraceFailure, it is written only if the run fails.
	Trace        string `json:"trace,omitempty"`
	TraceFailure bool   `json:"traceFailure,omitempty"`
	// Name is what the report calls the script.
	Name string `json:"name,omitempty"`
	// Video makes the daemon send a Frame when the current tab changes.
	Video bool `json:"video,omitempty"`
	// Outputs are files that the client will write. The run fails at once if the file rules refuse one.
	Outputs []string `json:"outputs,omitempty"`
	// Interactive keeps the worker after the Result, for Followup lines.
	Interactive bool `json:"interactive,omitempty"`
}

// DefaultTimeout is a script's time limit in seconds. It is below the two minutes that agents' shells usually allow.
const DefaultTimeout = 100

// FrameInterval is the time between two frames of a video.
const FrameInterval = 100 * time.Millisecond

// Followup is a client's later message. Closing the connection cancels the script.
type Followup struct {
	Ack bool `json:"ack,omitempty"`
	// Line is more source for an Interactive script.
	Line string `json:"line,omitempty"`
}

// Event is a message from the daemon to a client. One field is set.
type Event struct {
	// Taken is the first event. If a client never receives it, the request has had no effect.
	Taken bool `json:"taken,omitempty"`
	// Output is text for stdout, with its final newline.
	Output string `json:"output,omitempty"`
	// Notice is one line for stderr.
	Notice string `json:"notice,omitempty"`
	// Screenshot is the path of a picture that the script took.
	Screenshot string `json:"screenshot,omitempty"`
	// Picture is the content of the Screenshot, whose file may be gone before the client can read it.
	Picture []byte `json:"picture,omitempty"`
	// Frame is a JPEG of the current tab, for a video.
	Frame []byte `json:"frame,omitempty"`
	// Trace is the path of the report, once it has been written.
	Trace string `json:"trace,omitempty"`
	// Acting comes before a run first sends input, page code or a writing request.
	Acting bool `json:"acting,omitempty"`
	// Outdated means that the daemon is of another build. It has done nothing, and is exiting.
	Outdated bool    `json:"outdated,omitempty"`
	Result   *Result `json:"result,omitempty"`
}

// Result ends a Request or a Followup line.
type Result struct {
	Value json.RawMessage `json:"value,omitempty"`
	Error *Error          `json:"error,omitempty"`
	// Effect summarizes the run. It is Unknown if any action's effect was, and otherwise Committed if the run acted at
	// all.
	Effect Effect `json:"effect,omitempty"`
	// Incomplete is set if an Interactive line needs more lines.
	Incomplete bool `json:"incomplete,omitempty"`
	// Ended is set if an Interactive script's worker has exited, and its variables are lost.
	Ended bool `json:"ended,omitempty"`
}

// Space describes a task space.
type Space struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// Ownership is "agent", "agentDelegatedToUser" or "user".
	Ownership string `json:"ownership"`
	// Help is the open request for the user's help, if there is one.
	Help *HelpRequest `json:"help,omitempty"`
	// Caution, if set, is a warning for a user who is about to type in the space.
	Caution string `json:"caution,omitempty"`
	// Busy is set while a run is using the space.
	Busy bool `json:"busy,omitempty"`
	// Tabs contains the URLs of its tabs.
	Tabs []string `json:"tabs,omitempty"`
	// Logins are the sites that it is signed in to.
	Logins []HeldLogin `json:"logins,omitempty"`
	// Allow contains each --allow list that still restricts the space.
	Allow [][]string `json:"allow,omitempty"`
}

// Check is one finding of `run doctor`.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	// Mend says how to fix a failed check, or a weakness in one that passed.
	Mend string `json:"mend,omitempty"`
	// Code is the error code with which runs would fail because of this problem.
	Code Code `json:"code,omitempty"`
}

// Fault returns a failed Check that reports err.
func Fault(name string, err error) Check {
	failure := AsError(err, BrowserUnavailable)
	return Check{Name: name, Detail: failure.Message, Mend: failure.Hint, Code: failure.Code}
}
