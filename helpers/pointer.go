package helpers

import (
	"context"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func pointerHelpers() []helper {
	target := []param{{"target", "Target", ""}}
	button := param{"button", "'left' | 'right' | 'middle'", ""}
	modifiers := param{"modifiers", "string | string[] | number", "keys to hold, such as ['Shift'] or 'Control+Alt'"}
	label := param{"label", "string", "ignored; accepted for ego-browser scripts"}
	return []helper{{
		name: "click", classes: sendsInput, kind: acting, params: target, result: "Acted", errors: actionErrors,
		options:    []param{button, {"clickCount", "number", "1 to 3"}, modifiers, label},
		egoOptions: []param{{"clicks", "number", ""}},
		doc: "Clicks the target with real mouse events, once it is unique, visible, enabled, stable and not covered. " +
			"It waits for any navigation that follows, and reports url, dialog, popup and download.",
		example: "const { effect, url } = await click('text=Go')",
		run: func(ctx context.Context, c *call) (any, error) {
			return nil, click(ctx, c, c.Number("clickCount", c.Number("clicks", 1)))
		},
	}, {
		name: "doubleClick", classes: sendsInput, kind: acting, params: target, options: []param{button, modifiers, label},
		result: "Acted", errors: actionErrors, doc: "Double-clicks the target, with the same checks and result as click.",
		example: "await doubleClick('h1')",
		run:     func(ctx context.Context, c *call) (any, error) { return nil, click(ctx, c, 2) },
	}, {
		name: "hover", classes: sendsInput, kind: acting, params: target, options: []param{label}, result: "Acted", errors: actionErrors,
		doc: "Moves the mouse onto the target, and leaves it there.", example: "await hover('text=Terms')",
		run: hover,
	}, {
		name: "dragMouse", classes: sendsInput, kind: acting, result: "Acted", errors: append(actionErrors[:7:7], wire.Rejected),
		params:  []param{{"path", "Target[]", "the start, any points between, and the end"}},
		options: []param{button, {"delayMs", "number", "milliseconds to pause at each target after the first"}, label},
		doc: "Presses the mouse button on the first target, moves through the others, and releases it. " +
			"This works for native drag and drop, sliders and sortable lists.",
		example: "await dragMouse(['#card', '#basket'])",
		run:     dragMouse,
	}, {
		name: "elementCenter", classes: reads, kind: reading, params: target, timeout: findTimeout, result: "{ x: number; y: number }", errors: targetErrors,
		doc:     "Returns the viewport coordinates of the target's center, after scrolling it into view if needed.",
		example: "await click(await elementCenter('text=Go'))",
		run:     elementCenter,
	}}
}

// mouse is a mouse button with its modifier keys.
type mouse struct {
	button    input.MouseButton
	modifiers int64
}

func (c *call) mouse() (mouse, error) {
	held, err := keys.ParseModifiers(c.Named["modifiers"])
	return mouse{args.Decode(c.Named["button"], input.MouseButtonLeft), held}, err
}

func (m mouse) event(kind input.DispatchMouseEventType, at point, down bool, clicks int) keys.Command {
	params := input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, Modifiers: m.modifiers, ClickCount: int64(clicks)}
	if down || clicks > 0 {
		params.Button = m.button
	}
	if down {
		params.Buttons, params.Force = map[input.MouseButton]int64{"left": 1, "right": 2, "middle": 4}[m.button], 0.5
	}
	return keys.Command{Method: input.CommandDispatchMouseEvent, Params: params}
}

func (m mouse) move(to point, down bool) keys.Command { return m.event("mouseMoved", to, down, 0) }
func (m mouse) press(at point, nth int) keys.Command  { return m.event("mousePressed", at, true, nth) }
func (m mouse) release(at point, nth int) keys.Command {
	return m.event("mouseReleased", at, false, nth)
}

func click(ctx context.Context, c *call, count float64) error {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return err
	}
	m, err := c.mouse()
	if err != nil {
		return err
	}
	if count != 1 && count != 2 && count != 3 {
		return c.helper.badArgument("clickCount must be 1, 2 or 3")
	}
	return c.action.clickWhenReady(ctx, m, int(count), func(ctx context.Context, options hitOptions) (hitPoint, error) {
		return c.findHitPoint(ctx, target, options)
	})
}

// clickWhenReady finds the hit point and clicks, and retries until a click reaches the target.
func (a *action) clickWhenReady(ctx context.Context, m mouse, count int, find func(context.Context, hitOptions) (hitPoint, error)) error {
	options := hitOptions{Enabled: true}
	return a.attempt(ctx, func(ctx context.Context) error {
		g := a.newGesture()
		defer g.cleanUp(ctx)
		options.Press = g.token
		at, err := find(ctx, options)
		if at.guarded {
			g.guarded = append(g.guarded, at.Doc)
		}
		if err != nil {
			return err
		}
		options.CheckMotion = true
		return a.click(ctx, g, at, m, count)
	})
}

func (a *action) click(ctx context.Context, g *gesture, at hitPoint, m mouse, count int) error {
	if err := at.Doc.Frame.Tab.CheckActivation(ctx, m.button, m.modifiers); err != nil {
		return err
	}
	if err := a.checkInput(ctx, sandbox.Pressing, at.Element, at.control); err != nil {
		return err
	}
	if err := g.guardHitPoint(ctx, at, page.GuardClick); err != nil {
		return retryIfDetached(locator.Target{Text: "the target"}, err)
	}
	if at.approach != nil {
		// The browser would merge this move with the next if they were sent together.
		if err := g.send(ctx, m.move(point{X: at.at.X + at.approach.X, Y: at.at.Y + at.approach.Y}, false)); err != nil {
			return err
		}
	}
	commands := []keys.Command{m.move(at.at, false)}
	for nth := 1; nth <= count; nth++ {
		commands = append(commands, m.press(at.at, nth), m.release(at.at, nth))
	}
	sent := g.send(ctx, commands...)
	seen := g.finish(ctx, sent, func(r reports) bool { return r.has("click") || r.has("miss") || r.count("up") == count })
	switch {
	case seen.has("recycled") && seen.has("down") && sent == nil:
		g.markCommitted()
		return wire.Errorf(wire.Rejected, "the page moved the target's content to another row during the press, so the click was blocked").
			WithHint("Check snapshotText(), and click it again.")
	case seen.has("recycled") && at.byRef && sent == nil:
		g.markBlocked()
		return wire.Errorf(wire.StaleRef, "%s showed another row's content when the pointer reached it, so it was not clicked", at.Ref()).
			WithHint("Take a new snapshotText() for new refs.")
	case seen.has("redrawn") && !seen.has("acted") && !seen.has("click") && sent == nil:
		g.markBlocked()
		return retryableError(wire.Errorf(wire.Timeout, "the page replaces the target on mousedown, so it was not clicked").WithHint("Try again."))
	case seen.has("down") && handled(sent):
		g.markCommitted()
	case seen.has("miss") && !seen.has("down") && sent == nil:
		g.markBlocked()
		return errMissed()
	default:
		return orInputNotSeen(sent)
	}
	if seen.has("miss") {
		a.call.run.Notify("input", "the target disappeared after %d of %d clicks, so the rest were blocked", seen.count("down"), count)
	} else if !seen.has("click") && !seen.has("acted") && sent == nil && !g.unanswered && !a.watch.Seen().Navigating {
		a.call.run.Notify("input", "the page changed on mousedown, so the target got the press but no click event")
	}
	return nil
}

func errMissed() error {
	return retryableError(wire.Errorf(wire.Covered, "another element covers the target whenever the pointer reaches it, so nothing was sent to the page").
		WithHint("Try hover(target), and then snapshotText() to see what appears."))
}

func hover(ctx context.Context, c *call) (any, error) {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	a, options := c.action, hitOptions{}
	return nil, a.attempt(ctx, func(ctx context.Context) error {
		at, err := c.findHitPoint(ctx, target, options)
		if err == nil {
			err = a.checkInput(ctx, sandbox.Pointing, at.Element, at.control)
		}
		if err != nil {
			return err
		}
		options.CheckMotion = true
		g := a.newGesture()
		defer g.cleanUp(ctx)
		if err := g.guardHitPoint(ctx, at, page.GuardHover); err != nil {
			return retryIfDetached(target, err)
		}
		sent := g.send(ctx, mouse{}.move(at.at, false))
		switch seen := g.finish(ctx, sent, func(r reports) bool { return len(r) > 0 }); {
		case seen.has("over"):
			g.markCommitted()
			return nil
		case seen.has("miss"):
			g.markBlocked()
			return errMissed()
		}
		return orInputNotSeen(sent)
	})
}

func elementCenter(ctx context.Context, c *call) (any, error) {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	var at hitPoint
	err = c.retry(ctx, c.deadline, func(ctx context.Context) (err error) {
		at, err = c.findHitPoint(ctx, target, hitOptions{CoveredToo: true})
		return err
	})
	return at.at, err
}
