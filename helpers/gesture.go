package helpers

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

// gesture is one try at sending input, under guards that report what came of it.
type gesture struct {
	action *action
	token  string
	// guarded holds the documents with a guard, the target's first.
	guarded []sandbox.Document
	// before is the action's effect before this gesture.
	before        wire.Effect
	guardsRemoved bool
	// field, if set, is read into fieldAfter as the guard is lifted.
	field      int
	fieldAfter atomic.Pointer[fieldState]
}

func (a *action) newGesture() *gesture {
	return &gesture{action: a, token: rand.Text()[:8], before: a.effect}
}

// guard sets one of the page code's guards in a document.
func (g *gesture) guard(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, args ...any) dom.Reply {
	g.guarded = append(g.guarded, doc)
	return dom.Send(ctx, doc, entry, append([]any{g.token}, args...)...)
}

// cleanUp lifts the guards, unless conclude has. It is for defer.
func (g *gesture) cleanUp(ctx context.Context) {
	if !g.guardsRemoved {
		g.removeGuards(context.WithoutCancel(ctx))
	}
}

func (g *gesture) removeGuards(ctx context.Context) (replies []dom.Reply) {
	g.guardsRemoved = true
	for _, doc := range g.guarded {
		replies = append(replies, dom.Send(ctx, doc, page.RemoveGuard, g.field))
	}
	return replies
}

// send pipelines trusted input, and waits until the page has handled it, or a dialog has opened.
func (g *gesture) send(ctx context.Context, commands ...keys.Command) error {
	a := g.action
	var replies []sandbox.Reply
	var refusal error
	for _, next := range commands {
		reply := a.call.tab.Send(ctx, next.Method, next.Params)
		if refusal = reply.Refusal(); refusal != nil {
			break
		}
		a.effect = wire.Unknown
		replies = append(replies, reply)
	}
	ctx, cancel := a.confirmationContext(ctx)
	defer cancel()
	for _, reply := range replies {
		if err := reply.Wait(ctx, nil); err != nil {
			return err
		}
	}
	return refusal
}

// confirmationContext bounds the wait for input that has been sent, which gets a moment even at the deadline.
func (a *action) confirmationContext(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := max(time.Until(a.call.deadline), replyGrace)
	return context.WithTimeoutCause(ctx, timeout, wire.Errorf(wire.Timeout, "the page did not answer in time"))
}

// reports is what the guards have told of a gesture.
type reports []string

func (r reports) has(what string) bool { return slices.Contains(r, what) }

func (r reports) count(what string) int {
	return len(slices.DeleteFunc(slices.Clone(r), func(other string) bool { return other != what }))
}

func (g *gesture) reportsIn(seen sandbox.Seen) (found reports) {
	for _, report := range seen.Reports {
		if what, ours := strings.CutPrefix(report, g.token+" "); ours {
			found = append(found, what)
		}
	}
	return found
}

// finish lifts the guards and returns their reports, once no more can come.
// sent is send's error. enough says which reports need no more waiting for, as
// a page that is being replaced answers nothing until the next one has arrived.
func (g *gesture) finish(ctx context.Context, sent error, enough func(reports) bool) reports {
	watch := g.action.watch
	replies := g.removeGuards(context.WithoutCancel(ctx))
	if sent == nil || errors.Is(sent, sandbox.ErrDocumentGone) {
		confirmCtx, cancel := g.action.confirmationContext(ctx)
		defer cancel()
		go func() {
			defer cancel()
			for _, reply := range replies {
				var field *fieldState
				if reply.Wait(confirmCtx, &field) == nil {
					g.fieldAfter.Store(field)
				}
			}
		}()
		watch.Await(confirmCtx, time.Hour, func(seen sandbox.Seen) bool { return seen.Navigating && enough(g.reportsIn(seen)) })
	} else if wire.HasCode(sent, wire.DialogOpen) {
		g.awaitBehindDialog(ctx, enough)
	}
	found := g.reportsIn(watch.Seen())
	if found.has("download") {
		watch.ExpectDownload()
	}
	for _, report := range found {
		if field, refused := strings.CutPrefix(report, "invalid "); refused {
			g.action.call.run.Notify("input", "the form was not sent, because of %s", dom.ExpandRefs(g.guarded[0], field))
		}
	}
	return found
}

// awaitBehindDialog allows for reports that the news of a dialog has overtaken.
func (g *gesture) awaitBehindDialog(ctx context.Context, enough func(reports) bool) {
	deadline := time.Now().Add(pollInterval)
	for changed := g.action.call.tab.Changed(); !enough(g.reportsIn(g.action.watch.Seen())); changed = g.action.call.tab.Changed() {
		if time.Now().After(deadline) || pause(ctx, time.Until(deadline), changed) != nil {
			return
		}
	}
}

// handled reports whether the page is done with the input, or has stopped at a
// dialog, left or closed because of it. One that hangs or dies over it is not.
func handled(sent error) bool {
	return sent == nil || wire.HasCode(sent, wire.DialogOpen) || wire.HasCode(sent, wire.NotFound) || errors.Is(sent, sandbox.ErrDocumentGone)
}

// markCommitted records that the input reached its target.
func (g *gesture) markCommitted() { g.action.effect = wire.Committed }

// markBlocked records that a guard kept all of the input from the page.
func (g *gesture) markBlocked() { g.action.effect = g.before }

// errInputNotSeen is the cause of an unknown effect where the browser took the input and no guard saw it.
var errInputNotSeen = wire.Errorf(wire.PageError, "the target did not see it arrive")

func orInputNotSeen(sent error) error {
	if sent == nil {
		return errInputNotSeen
	}
	return sent
}

// control is what an action is about to operate.
type control = sandbox.Control

// checkInput comes just before input is sent to an element. All input passes here.
func (a *action) checkInput(ctx context.Context, operation sandbox.Operation, e dom.Element, what control) error {
	a.control = strings.TrimSuffix(what.Role+" "+what.Name, " ")
	if origin := policy.Origin(e.Doc.Frame.URL()); strings.HasPrefix(origin, "http") {
		a.origin = origin
	}
	return e.Doc.CheckInput(ctx, operation, what)
}
