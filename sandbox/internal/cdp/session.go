package cdp

import (
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/go-json-experiment/json/jsontext"
)

// Sender is the part of Conn that sends commands.
type Sender interface {
	SendThen(session, method string, params any, then func(jsontext.Value)) *Pending
}

// Session sends commands to one target, and to no other. It checks nothing.
type Session struct {
	sender Sender
	id     string
}

// SessionOf returns the session with that id, or the browser's own if id is "".
func SessionOf(sender Sender, id string) Session { return Session{sender, id} }

// Send queues a command without blocking.
func (s Session) Send(method string, params any) *Pending { return s.SendThen(method, params, nil) }

// SendThen is Conn.SendThen on this session.
func (s Session) SendThen(method string, params any, then func(jsontext.Value)) *Pending {
	return s.sender.SendThen(s.id, method, params, then)
}

// Call sends a command and decodes its reply into result, which may be nil. Its error is translated.
func (s Session) Call(ctx context.Context, method string, params, result any) error {
	return Translate(s.Send(method, params).Wait(ctx, result))
}

// Call is Session.Call with the command's own types.
func Call[P, R any](ctx context.Context, s Session, method proto.Command[P, R], params P) (result R, err error) {
	err = s.Call(ctx, method.Method, params, &result)
	return result, err
}

// World is one JavaScript execution context of a page.
type World struct {
	Session  Session
	UniqueID string
}

// Evaluate runs code in the world. An exception is not reported to the page's console.
func (w World) Evaluate(code string) *Pending {
	return w.Session.Send(runtime.CommandEvaluate, runtime.EvaluateParams{Expression: code, UniqueContextID: w.UniqueID, Silent: new(true)})
}

// CallFunction calls a function expression in the world. ValueOf decodes what it returns.
func (w World) CallFunction(function string, argument any) *Pending {
	encoded, _ := Marshal(argument)
	return w.Session.Send(runtime.CommandCallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: function, Arguments: []*runtime.CallArgument{{Value: encoded}}, UniqueContextID: w.UniqueID, ReturnByValue: new(true),
	})
}

// ValueOf waits for code that returns its result by value, and decodes that.
func ValueOf[T any](ctx context.Context, call *Pending) (T, error) {
	var reply struct {
		Result struct {
			Value T `json:"value"`
		} `json:"result"`
	}
	err := call.Wait(ctx, &reply)
	return reply.Result.Value, err
}

// ReturnsTrue waits for code, and reports whether it returned true.
func (p *Pending) ReturnsTrue(ctx context.Context) bool {
	value, err := ValueOf[bool](ctx, p)
	return err == nil && value
}

// IsDone reports whether the command has been answered or has failed.
func (p *Pending) IsDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// WaitAll waits until the commands have been answered or have failed, or until ctx ends.
func WaitAll(ctx context.Context, commands ...*Pending) {
	for _, command := range commands {
		_ = command.Wait(ctx, nil)
	}
}

// FirstError waits for the commands in order, and returns the first error, translated.
func FirstError(ctx context.Context, commands ...*Pending) error {
	for _, command := range commands {
		if err := command.Wait(ctx, nil); err != nil {
			return Translate(err)
		}
	}
	return nil
}
