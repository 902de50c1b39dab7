package wire

import (
	"encoding/json"
	"slices"
	"strings"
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

// Op names what a client wants of the daemon.
type Op string

// OpScript runs a Script. OpStop ends the daemon, and is the one Op that a
// daemon takes from any build.
const (
	OpScript Op = "script"
	OpStop   Op = "stop"
	OpSpaces Op = "spaces"
	OpDoctor Op = "doctor"
)

// Request is a client's first message. The daemon answers with Events, the
// last of which holds the Result.
type Request struct {
	// Build names the client's `run` binary.
	Build string `json:"build"`
	Op    Op     `json:"op"`
	// Dir is the client's working folder.
	Dir    string  `json:"dir"`
	Env    Env     `json:"env"`
	Script *Script `json:"script,omitempty"`
	// Params belongs to the Op.
	Params json.RawMessage `json:"params,omitempty"`
}

// Script is a script with its flags.
type Script struct {
	Source string `json:"source"`
	// Args is a JSON object.
	Args json.RawMessage `json:"args,omitempty"`
	// Timeout is in seconds; zero is DefaultTimeout.
	Timeout float64 `json:"timeout,omitempty"`
	// Space is where the script starts; none is the default space.
	Space string `json:"space,omitempty"`
	// Throwaway starts in a fresh space that ends with the run.
	Throwaway bool     `json:"throwaway,omitempty"`
	ReadOnly  bool     `json:"readOnly,omitempty"`
	Allow     []string `json:"allow,omitempty"`
	// Columns, if any, are all that may be shown of the result; nothing else of the run is.
	Columns []string `json:"columns,omitempty"`
	// Gate runs the preflight first. ExpectBrowser does too, and is the id that the browser must have.
	Gate          bool   `json:"gate,omitempty"`
	ExpectBrowser string `json:"expectBrowser,omitempty"`
	// Group names a batch, whose runs share one approval of a login.
	Group string `json:"group,omitempty"`
	// AwaitAck holds the run's first act until the client answers Acting with Ack.
	AwaitAck bool `json:"awaitAck,omitempty"`
	// CheckOnly checks the flags, the config and the script's syntax, and runs nothing.
	CheckOnly bool `json:"checkOnly,omitempty"`
	// Interactive keeps the worker after the Result, for Followup lines.
	Interactive bool `json:"interactive,omitempty"`
}

// DefaultTimeout is a script's time limit in seconds, under an agent shell's usual two minutes.
const DefaultTimeout = 100

// Followup is a client's later message. Closing the connection cancels the script.
type Followup struct {
	Ack bool `json:"ack,omitempty"`
	// Line is more source for an Interactive script.
	Line string `json:"line,omitempty"`
}

// Event is a message from the daemon to a client. One field is set.
type Event struct {
	// Taken comes first. A request that never got it has done nothing.
	Taken bool `json:"taken,omitempty"`
	// Output is text for stdout, with its final newline.
	Output string `json:"output,omitempty"`
	// Notice is one line for stderr.
	Notice string `json:"notice,omitempty"`
	// Screenshot is the path of a picture that the script took.
	Screenshot string `json:"screenshot,omitempty"`
	// Picture comes with Screenshot, whose file may be gone before the client could read it.
	Picture []byte `json:"picture,omitempty"`
	// Acting comes before a run first sends input, page code or a writing request.
	Acting bool `json:"acting,omitempty"`
	// Outdated says that the daemon is of another build. It has done nothing, and is exiting.
	Outdated bool    `json:"outdated,omitempty"`
	Result   *Result `json:"result,omitempty"`
}

// Result ends a Request or a Followup line.
type Result struct {
	Value json.RawMessage `json:"value,omitempty"`
	Error *Error          `json:"error,omitempty"`
	// Effect sums up the run: Unknown if any action's was, else Committed if it acted at all.
	Effect Effect `json:"effect,omitempty"`
	// Incomplete says that an Interactive line needs more lines.
	Incomplete bool `json:"incomplete,omitempty"`
	// Ended says that an Interactive script's worker is gone, with its variables.
	Ended bool `json:"ended,omitempty"`
}

// Space describes a task space.
type Space struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// Ownership is "agent", "agentDelegatedToUser" or "user".
	Ownership string `json:"ownership"`
	// Help is the open request for a person's help, if there is one.
	Help *HelpRequest `json:"help,omitempty"`
	// Caution, if set, is for a person who is about to type in it.
	Caution string `json:"caution,omitempty"`
	// Busy says that a run holds it.
	Busy bool `json:"busy,omitempty"`
	// Tabs holds its tabs' URLs.
	Tabs []string `json:"tabs,omitempty"`
	// Logins are the sites that it is signed in to.
	Logins []HeldLogin `json:"logins,omitempty"`
	// Allow holds each --allow list that stays on it.
	Allow [][]string `json:"allow,omitempty"`
}

// Check is one finding of `run doctor`.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	// Mend says what to do about a fault, or about a weakness that isn't one.
	Mend string `json:"mend,omitempty"`
	// Code is that of the runs which the fault would end.
	Code Code `json:"code,omitempty"`
}

// Fault returns the Check that tells of an error.
func Fault(name string, err error) Check {
	failure := AsError(err, BrowserUnavailable)
	return Check{Name: name, Detail: failure.Message, Mend: failure.Hint, Code: failure.Code}
}
