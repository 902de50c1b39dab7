package cdprules

import (
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Command is what the checks need to know about one command.
type Command struct {
	Method string
	By     Author
	// Class is the method's class, corrected for the parameters and the author.
	Class policy.Class
	// InBrowser is set if the command works behind a dialog and in a crashed tab.
	InBrowser bool
	Params

	// Contexts are the execution contexts that the command names, by id or through an object.
	Contexts []runtime.ExecutionContextID
	// Activates is set for input that can follow a link: a mouse press or release, a tap, or Enter.
	Activates bool
}

// Params holds the parameters that the checks read, for all methods.
type Params struct {
	URL             string            `json:"url"`
	FrameID         string            `json:"frameId"`
	RequestID       string            `json:"requestId"`
	EntryID         int64             `json:"entryId"`
	UniqueContextID string            `json:"uniqueContextId"`
	WorldName       string            `json:"worldName"`
	CommandLineAPI  bool              `json:"includeCommandLineAPI"`
	Button          input.MouseButton `json:"button"`
	Modifiers       int64             `json:"modifiers"`
}

// allParams adds the parameters that only Classify reads.
type allParams struct {
	Params
	ContextID          runtime.ExecutionContextID `json:"contextId"`
	ExecutionContextID runtime.ExecutionContextID `json:"executionContextId"`
	ObjectID           string                     `json:"objectId"`
	PromiseObjectID    string                     `json:"promiseObjectId"`
	Arguments          []struct {
		ObjectID string `json:"objectId"`
	} `json:"arguments"`
	Type         string `json:"type"`
	Key          string `json:"key"`
	Text         string `json:"text"`
	KeyCode      int    `json:"windowsVirtualKeyCode"`
	Accept       bool   `json:"accept"`
	ScriptOnLoad string `json:"scriptToEvaluateOnLoad"`
}

// Classify describes a command that Decide has allowed. It fails if the parameters have the
// wrong types, or if a name appears twice, as the browser might then read the other value.
func Classify(name string, params jsontext.Value, by Author) (Command, error) {
	row := methods()[name]
	c := Command{Method: name, By: by, Class: row.class, InBrowser: row.inBrowser}
	if by == Helper && c.Class == policy.Script {
		// No check reads these parameters, which are often large.
		c.Class = policy.Read
		return c, nil
	}
	var p allParams
	if err := json.Unmarshal(params, &p, jsontext.AllowInvalidUTF8(true)); err != nil {
		return c, wire.Errorf(wire.BadArgument, "the parameters of %s don't match the protocol: %s", name, plain.Line(err.Error(), 200))
	}
	c.Params, c.Class, c.Contexts = p.Params, p.class(name, c.Class), p.contexts()
	presses := p.Type == "mousePressed" || p.Type == "mouseReleased" || p.Type == "touchEnd"
	c.Activates = strings.HasPrefix(name, "Input.") && (presses || p.Key == "Enter" || p.Text == "\r" || p.KeyCode == '\r')
	return c, nil
}

func (p allParams) class(name string, listed policy.Class) policy.Class {
	switch {
	case name == input.CommandDispatchMouseEvent && p.Type == "mouseWheel":
		return policy.Read
	case name == page.CommandHandleJavaScriptDialog && !p.Accept:
		// Every mode may dismiss a dialog, which would otherwise block its page forever.
		return policy.Read
	case name == page.CommandReload && p.ScriptOnLoad != "":
		return policy.Script
	case name == page.CommandNavigate:
		if u, err := policy.ParseURL(p.URL); err == nil && u.Scheme == "data" {
			return policy.Script
		}
	}
	return listed
}

func (p allParams) contexts() (named []runtime.ExecutionContextID) {
	ids := []runtime.ExecutionContextID{p.ContextID, p.ExecutionContextID, contextOf(p.ObjectID), contextOf(p.PromiseObjectID)}
	for _, argument := range p.Arguments {
		ids = append(ids, contextOf(argument.ObjectID))
	}
	for _, id := range ids {
		if id != 0 {
			named = append(named, id)
		}
	}
	return named
}

// contextOf returns the context of an object id, which has the form "isolate.context.object".
// An id of any other form gets -1, which no context has.
func contextOf(objectID string) runtime.ExecutionContextID {
	if objectID == "" {
		return 0
	}
	if parts := strings.Split(objectID, "."); len(parts) == 3 {
		if id, err := strconv.ParseUint(parts[1], 10, 31); err == nil && id > 0 {
			return runtime.ExecutionContextID(id)
		}
	}
	return -1
}
