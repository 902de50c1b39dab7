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

// gesture is one attempt to send input. Its guards are listeners in the page that report where the input arrived, and
// block input that would reach the wrong element.
type gesture struct {
	action *action
	token  string
	// guarded lists the documents that have a guard, starting with the target's.
	guarded []sandbox.Document
	// before is the action's effect before this gesture.
	before        wire.Effect
	guardsRemoved bool
	// unanswered is set if the page didn't remove the guards in time, so that their last reports may be missing.
	unanswered bool
	// field, if set, is the element whose state is read into fieldAfter when the guards are removed.
	field      int
	fieldAfter atomic.Pointer[fieldState]
}

func (a *action) newGesture() *gesture {
	return &gesture{action: a, token: a.token + "." + rand.Text()[:8], before: a.effect}
}

// guard installs one of the page code's guards in a document.
func (g *gesture) guard(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, args ...any) dom.Reply {
	g.guarded = append(g.guarded, doc)
	return dom.Send(ctx, doc, entry, append([]any{g.token}, args...)...)
}

// cleanUp removes the guards unless finish already has. Call it with defer.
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

// send pipelines trusted input events, and waits until the page has handled them or a dialog has opened.
func (g *gesture) send(ctx context.Context, commands ...keys.Command) error {
	a := g.action
	var replies []sandbox.Reply
	var refusal error
	a.beforeInput()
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

// confirmationContext limits the wait for input that was already sent. It allows at least replyGrace, even past the
// deadline.
func (a *action) confirmationContext(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := max(time.Until(a.call.deadline), replyGrace)
	return context.WithTimeoutCause(ctx, timeout, wire.Errorf(wire.Timeout, "the page did not answer in time"))
}

// reports are the messages that the guards sent about a gesture.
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

// finish removes the guards and returns their reports once no more can arrive. sent is the error from send. A
// navigating page doesn't respond until the next one loads, so in that case finish returns as soon as enough accepts
// the reports.
func (g *gesture) finish(ctx context.Context, sent error, enough func(reports) bool) reports {
	watch := g.action.watch
	earlier := len(watch.Seen().Reports)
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
		g.unanswered = wire.HasCode(context.Cause(confirmCtx), wire.Timeout)
	} else if wire.HasCode(sent, wire.DialogOpen) {
		g.awaitBehindDialog(ctx, enough)
	}
	g.action.noteReaction(g.guarded, earlier)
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

// awaitBehindDialog waits briefly for reports that arrive after the dialog event.
func (g *gesture) awaitBehindDialog(ctx context.Context, enough func(reports) bool) {
	deadline := time.Now().Add(pollInterval)
	for changed := g.action.call.tab.Changed(); !enough(g.reportsIn(g.action.watch.Seen())); changed = g.action.call.tab.Changed() {
		if time.Now().After(deadline) || pause(ctx, time.Until(deadline), changed) != nil {
			return
		}
	}
}

// handled reports whether the page processed the input. That includes opening a dialog, navigating or closing because
// of it, but not hanging or crashing.
func handled(sent error) bool {
	return sent == nil || wire.HasCode(sent, wire.DialogOpen) || wire.HasCode(sent, wire.NotFound) || errors.Is(sent, sandbox.ErrDocumentGone)
}

// markCommitted records that the input reached its target.
func (g *gesture) markCommitted() { g.action.effect = wire.Committed }

// markBlocked records that a guard blocked all of the input, so the page saw none of it.
func (g *gesture) markBlocked() { g.action.effect = g.before }

// errInputNotSeen explains an unknown effect when the browser accepted the input but no guard saw it.
var errInputNotSeen = wire.Errorf(wire.PageError, "the target did not report receiving it")

func orInputNotSeen(sent error) error {
	if sent == nil {
		return errInputNotSeen
	}
	return sent
}

// control describes the element that an action is about to use.
type control = sandbox.Control

// checkInput records the target for the audit log, and asks the sandbox whether the input may be sent. Every action
// calls it just before sending input to an element.
func (a *action) checkInput(ctx context.Context, operation sandbox.Operation, e dom.Element, what control) error {
	a.control = strings.TrimSuffix(what.Role+" "+what.Name, " ")
	if origin := policy.Origin(e.Doc.Frame.URL()); strings.HasPrefix(origin, "http") {
		a.origin = origin
	}
	defer a.beforeInput()
	return e.Doc.CheckInput(ctx, operation, what, func(result any) error { return dom.Call(ctx, e.Doc, page.DescribeForm, result, e.ID) })
}
