package helpers

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/sandbox"
)

func touchHelpers() []helper {
	return []helper{{
		name: "tap", classes: sendsInput, kind: acting, params: []param{{"target", "Target", ""}}, result: "Acted", errors: actionErrors,
		doc:     "Taps the target with real touch events, with the same checks and result as click. Emulate a phone first, as many pages listen for touches only on one.",
		example: "await emulate({ device: 'mobile' })\nawait tap('text=Go')",
		run:     tap,
	}}
}

func tap(ctx context.Context, c *call) (any, error) {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	a, options := c.action, hitOptions{Enabled: true}
	return nil, a.attempt(ctx, func(ctx context.Context) error {
		at, err := c.findHitPoint(ctx, target, options)
		if err == nil {
			err = a.checkInput(ctx, sandbox.Pressing, at.Element, at.control)
		}
		if err != nil {
			return err
		}
		options.CheckMotion = true
		g := a.newGesture()
		defer g.cleanUp(ctx)
		if err := g.guardHitPoint(ctx, at, page.GuardTap); err != nil {
			return retryIfDetached(target, err)
		}
		return g.touch(ctx, at.at)
	})
}

// tapClickDelay limits the wait for a tap's click, which the browser may hold back to see whether a second tap follows.
const tapClickDelay = 700 * time.Millisecond

func (g *gesture) touch(ctx context.Context, at point) error {
	event := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) keys.Command {
		return keys.Command{Method: input.CommandDispatchTouchEvent, Params: input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)}}
	}
	sent := g.send(ctx, event("touchStart", &input.TouchPoint{X: at.X, Y: at.Y}), event("touchEnd"))
	ended := func(r reports) bool { return r.has("end") }
	if sent == nil {
		g.action.watch.Await(ctx, tapClickDelay, func(seen sandbox.Seen) bool { return ended(g.reportsIn(seen)) })
	}
	seen := g.finish(ctx, sent, ended)
	switch {
	case seen.has("down") && handled(sent):
		g.markCommitted()
	case seen.has("miss") && sent == nil:
		g.markBlocked()
		return errMissed()
	default:
		return orInputNotSeen(sent)
	}
	if seen.has("astray") {
		g.action.call.run.Notify("input", "the page changed during the touch, so the target got the touch but no click event")
	}
	return nil
}
