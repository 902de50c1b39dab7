package sandbox

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/purecall"
	"run-browser/sandbox/policy"
)

// readingWorld names the isolated world in which a script's code runs when it may only read. From there it can't reach
// the helpers' code, or call the page's async functions, whose jobs would run after the side-effect check has ended.
const readingWorld = "run-browser-reading"

// readingPolicy replaces the page's Content Security Policy in that world. Under the page's own, parsing a script's HTML
// could make the browser send a violation report.
const readingPolicy = "default-src 'none'; style-src 'unsafe-inline'"

// ErrSideEffect means that the browser stopped the code before it changed anything.
var ErrSideEffect = purecall.ErrSideEffect

// Purity says whether a script's code must first be tried under the browser's side-effect check.
type Purity int

// The values of Purity.
const (
	// Free code may change the page, and runs without the check.
	Free Purity = iota
	// Watched code may change the page. It is tried under the check first, to learn whether it only reads.
	Watched
	// Confined code may not change the page, or needs approval to do so.
	Confined
)

// Purity returns how the run's code must be run in the document.
func (d Document) Purity() Purity {
	r := d.Frame.Tab.run
	switch p := r.Policy(); {
	case !p.Act(policy.ChangePage).Allowed() || d.KnowsPassword():
		return Confined
	case r.options.Script.AwaitAck || len(p.Bound) > 0:
		return Watched
	}
	return Free
}

// ReadingWorld returns the id and unique id of the document's world for Confined code.
func (d Document) ReadingWorld(ctx context.Context) (runtime.ExecutionContextID, string, error) {
	known := func() executionContext {
		defer d.Frame.Tab.run.lock()()
		return d.document.reading
	}
	if known().uniqueID == "" {
		if err := d.Call(ctx, page.CommandCreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: d.document.frame.id, WorldName: readingWorld, ContentSecurityPolicy: readingPolicy}, nil); err != nil {
			return 0, "", err
		}
	}
	world := known()
	if world.uniqueID == "" || d.Gone() {
		return 0, "", ErrDocumentGone
	}
	return world.id, world.uniqueID, nil
}

// CallPure calls a function expression under the browser's side-effect check, and returns the string that it returns.
// It passes subject as the argument, unless that is empty. world is a unique id from Main or ReadingWorld.
func (d Document) CallPure(ctx context.Context, world, function string, subject runtime.RemoteObjectID) (string, error) {
	if world == "" || world == d.document.uniqueID {
		return "", ErrDocumentGone
	}
	if err := d.checkCodeInBorrowedTab(ctx); err != nil {
		return "", err
	}
	if _, main := d.Main(); world == main && d.KnowsPassword() {
		return "", ErrSideEffect
	}
	text, err := purecall.Call(ctx, d, func(made runtime.RemoteObjectID) {
		d.Send(context.WithoutCancel(ctx), runtime.CommandReleaseObject, runtime.ReleaseObjectParams{ObjectID: made})
	}, world, function, subject)
	if errors.Is(err, ErrInterrupted) {
		// It has changed nothing, so it can be run again.
		return "", ErrDocumentGone
	}
	return text, err
}

type sideEffectKey struct{}

// WithSideEffect returns a context whose refusals name the step at which the side-effect check stopped the code.
func (Document) WithSideEffect(ctx context.Context, step string) context.Context {
	return context.WithValue(ctx, sideEffectKey{}, step)
}

func nameSideEffect(ctx context.Context, d policy.Decision) policy.Decision {
	if step, ok := ctx.Value(sideEffectKey{}).(string); ok {
		d.Reason += "; the first step that may do more than read is " + step
	}
	return d
}
