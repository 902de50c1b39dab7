package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"run-browser/internal/wire"
	"run-browser/internal/worker"
)

// columns implements --columns: only these keys of the script's result leave the daemon. Messages from the worker are
// never passed on, because they may contain a page's text.
type columns struct {
	names []string
	// called is set once the script has called a helper, and so may have seen a page's text.
	called atomic.Bool
}

// filter wraps emit so that it drops output, screenshots and the text of notices.
func (c *columns) filter(emit func(wire.Event)) func(wire.Event) {
	if c == nil {
		return emit
	}
	return func(event wire.Event) {
		kind, _, _ := strings.Cut(event.Notice, ":")
		switch {
		case kind == "audit":
			emit(wire.Event{Notice: event.Notice})
		case kind != event.Notice && len(kind) < 16 && strings.Trim(kind, "abcdefghijklmnopqrstuvwxyz") == "":
			emit(wire.Event{Notice: kind + ": (withheld by --columns)"})
		}
	}
}

type watchedHost struct {
	worker.Host
	called *atomic.Bool
}

func (h watchedHost) Accept(call wire.Call, invoke worker.Invoker) func(context.Context) wire.Reply {
	h.called.Store(true)
	return h.Host.Accept(call, invoke)
}

func (c *columns) watch(host worker.Host) worker.Host {
	if c == nil {
		return host
	}
	return watchedHost{host, &c.called}
}

// apply reduces a script's outcome to what may be shown. rule and ask come from the run's last refusal.
func (c *columns) apply(done wire.Done, rule, ask string) wire.Done {
	if c == nil {
		return done
	}
	shown := wire.Done{Error: done.Error, Incomplete: done.Incomplete, Ended: done.Ended}
	switch {
	case done.Error == nil:
		shown.Value, shown.Error = c.cut(done.Value)
	case c.called.Load():
		shown.Error = withheld(done.Error, rule, ask)
	default:
		shown.Undefined = done.Undefined
	}
	return shown
}

// refuses reports whether apply will refuse the script's value.
func (c *columns) refuses(done wire.Done) bool {
	if c == nil || done.Error != nil {
		return false
	}
	_, refusal := c.cut(done.Value)
	return refusal != nil
}

func withheld(failure *wire.Error, rule, ask string) *wire.Error {
	shown := &wire.Error{
		Code: wire.ScriptError, Message: "the message is withheld by --columns", Line: failure.Line, Status: failure.Status,
		Hint: "Catch the error and return error.code in a column, or try the script on a page that may be shown.",
	}
	if failure.Code.Known() {
		shown.Code = failure.Code
	}
	if slices.Contains([]wire.Effect{wire.None, wire.Committed, wire.Unknown}, failure.Effect) {
		shown.Effect = failure.Effect
	}
	if rule != "" && (shown.Code == wire.Denied || shown.Code == wire.ApprovalRequired) {
		shown.Message, shown.Hint = shown.Message+" [rule: "+rule+"]", "See `run policy`."
	}
	if ask != "" && shown.Code == wire.ApprovalRequired {
		shown.Ask, shown.Hint = ask, "Ask the user to run `browserctl approve "+ask+"`, and run again."
	}
	return shown
}

func (c *columns) cut(value json.RawMessage) (json.RawMessage, *wire.Error) {
	var rows []json.RawMessage
	switch value = bytes.TrimSpace(value); {
	case len(value) == 0:
		return nil, nil
	case !json.Valid(value):
		return nil, c.refusal("is not JSON")
	case strings.IndexByte("-0123456789tf", value[0]) >= 0:
		return value, nil
	case value[0] != '[' || json.Unmarshal(value, &rows) != nil:
		return c.cutRow(value)
	}
	cut := make([][]byte, len(rows))
	for i, row := range rows {
		var refusal *wire.Error
		if cut[i], refusal = c.cutRow(row); refusal != nil {
			return nil, refusal
		}
	}
	return slices.Concat([]byte("["), bytes.Join(cut, []byte(",")), []byte("]")), nil
}

func (c *columns) cutRow(row json.RawMessage) (json.RawMessage, *wire.Error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(row, &fields) != nil || fields == nil {
		return nil, c.refusal("is not a number, a boolean, an object or an array of objects")
	}
	var pairs [][]byte
	for _, name := range c.names {
		cell, present := fields[name]
		if !present {
			continue
		}
		key, err := wire.Marshal(name)
		if err != nil || cell[0] == '{' || cell[0] == '[' {
			return nil, c.refusal("has an object or an array in column " + name)
		}
		pairs = append(pairs, slices.Concat(key, []byte(":"), cell))
	}
	return slices.Concat([]byte("{"), bytes.Join(pairs, []byte(",")), []byte("}")), nil
}

func (c *columns) refusal(problem string) *wire.Error {
	return wire.Errorf(wire.Denied, "the returned value %s [rule: --columns]", problem).
		WithHint("Return a number, a boolean, or objects like { %s } with strings, numbers or booleans in them.", strings.Join(c.names, ", "))
}
