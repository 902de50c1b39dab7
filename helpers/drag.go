package helpers

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// drag is a drag in progress. It starts as a held mouse button, and may become a native drag.
type drag struct {
	*gesture
	mouse mouse
	at    point
	// data is set once the page has begun a native drag.
	data *input.DragData
}

func dragMouse(ctx context.Context, c *call) (any, error) {
	var path []locator.Target
	for _, stop := range args.Decode(c.Named["path"], []json.RawMessage{}) {
		target, err := locator.ParseTarget(stop)
		if err != nil {
			return nil, err
		}
		path = append(path, target)
	}
	m, err := c.mouse()
	if err != nil {
		return nil, err
	}
	if len(path) < 2 {
		return nil, c.helper.badArgument("path needs at least two targets, as in [from, to]")
	}
	// Every target is resolved before the button goes down, because the page may rearrange during the drag.
	stops := make([]dom.Element, len(path))
	var d *drag
	err = c.action.attempt(ctx, func(ctx context.Context) (err error) {
		for i, stop := range path {
			if stops[i], err = c.locate(ctx, stop, matchOptions{}); err != nil {
				return err
			}
		}
		if last := len(path) - 1; !slices.ContainsFunc(path, func(stop locator.Target) bool { return stop.Locator == nil }) {
			if err := c.checkDropTarget(ctx, stops[0], stops[last]); err != nil {
				return retryIfDetached(path[last], err)
			}
		}
		d, err = c.action.grab(ctx, path[0], m)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.startClock()
	defer d.cleanUp(ctx)
	defer c.tab.Send(context.WithoutCancel(ctx), input.CommandSetInterceptDrags, input.SetInterceptDragsParams{})
	if err := d.follow(ctx, path[1:], stops[1:]); err != nil {
		d.release(context.WithoutCancel(ctx), "dragCancel")
		return nil, err
	}
	return nil, d.drop(ctx)
}

// checkDropTarget returns a retryable error while another element covers the drop target. After the drag starts, such
// an element can't be told apart from the dragged one.
func (c *call) checkDropTarget(ctx context.Context, from, to dom.Element) error {
	dragged := 0
	if from.Doc == to.Doc {
		dragged = from.ID
	}
	var state readiness
	if err := dom.Call(ctx, to.Doc, page.PrepareDropTarget, &state, to.ID, dragged); err != nil {
		return err
	}
	return state.notReady(to.Doc)
}

// grab presses the button on a target.
func (a *action) grab(ctx context.Context, from locator.Target, m mouse) (*drag, error) {
	at, err := a.call.findHitPoint(ctx, from, hitOptions{Enabled: true})
	if err == nil {
		err = a.checkInput(ctx, sandbox.Pressing, at.Element, at.control)
	}
	if err != nil {
		return nil, err
	}
	g := a.newGesture()
	defer g.cleanUp(ctx)
	if err := g.guardHitPoint(ctx, at, page.GuardPress); err != nil {
		return nil, retryIfDetached(from, err)
	}
	sent := g.send(ctx, m.move(at.at, false), m.press(at.at, 1))
	decided := func(r reports) bool { return r.has("down") || r.has("miss") }
	if sent == nil {
		sent = dom.Call(ctx, at.Doc, page.NextTask, nil)
	}
	if !g.reportsIn(a.watch.Seen()).has("down") && sent == nil {
		// Release the button while the guard is still set, so that the page doesn't see the release either.
		sent = g.send(ctx, m.release(at.at, 1))
	}
	switch seen := g.finish(ctx, sent, decided); {
	case seen.has("down") && sent == nil:
		g.markCommitted()
		err := a.call.tab.Call(ctx, input.CommandSetInterceptDrags, input.SetInterceptDragsParams{Enabled: true}, nil)
		return &drag{gesture: a.newGesture(), mouse: m, at: at.at}, err
	case seen.has("miss") && sent == nil:
		g.markBlocked()
		return nil, errMissed()
	}
	return nil, orInputNotSeen(sent)
}

func (d *drag) follow(ctx context.Context, path []locator.Target, stops []dom.Element) error {
	c := d.action.call
	for i, stop := range path {
		place := func() (point, error) {
			if stop.Locator == nil {
				return *stop.Point, nil
			}
			var at hitPoint
			err := c.retry(ctx, c.deadline, func(ctx context.Context) (err error) {
				// The dragged element often covers its destination.
				at, err = c.hitPointOf(ctx, stops[i], hitOptions{Offset: stop.Point, CoveredToo: true, IgnoreMotion: true})
				return err
			})
			return at.at, err
		}
		if i == 0 {
			if err := d.begin(ctx, stop); err != nil {
				return err
			}
		}
		to, err := place()
		if err != nil {
			return err
		}
		if i == len(path)-1 {
			if err := d.guard(ctx, stops[i].Doc, page.GuardDrop).Wait(ctx, nil); err != nil {
				return err
			}
		}
		if err := d.moveInSteps(ctx, to); err != nil {
			return err
		}
		if err := pause(ctx, time.Duration(c.Number("delayMs", 0))*time.Millisecond, nil); err != nil {
			return err
		}
		c.startClock()
	}
	return nil
}

// begin moves just far enough to start the drag. Scrolling to the next target could otherwise move the source away from
// the pointer first.
func (d *drag) begin(ctx context.Context, next locator.Target) error {
	const threshold = 6
	if next.Locator == nil {
		return nil
	}
	return d.moveTo(ctx, point{X: d.at.X + threshold, Y: d.at.Y})
}

// moveInSteps moves in several steps, because drag libraries follow the pointer frame by frame and ignore a jump.
func (d *drag) moveInSteps(ctx context.Context, to point) error {
	const steps = 6
	from := d.at
	for step := 1.0; step <= steps; step++ {
		if err := d.moveTo(ctx, point{X: from.X + (to.X-from.X)*step/steps, Y: from.Y + (to.Y-from.Y)*step/steps}); err != nil {
			return err
		}
	}
	if d.data == nil {
		return nil
	}
	// The first event on an element is only a dragenter, so send a dragover too.
	return d.moveTo(ctx, to)
}

func (d *drag) moveTo(ctx context.Context, to point) error {
	d.at = to
	move := d.mouse.move(to, true)
	if d.data != nil {
		move = d.dragEvent("dragOver")
	}
	if err := d.step(ctx, move); err != nil {
		return err
	}
	if err := d.action.call.callMain(ctx, page.WaitForFrames, nil, 1); err != nil {
		return err
	}
	if begun := d.action.watch.Seen().Drag; begun != nil && d.data == nil {
		d.data = begun
		return d.step(ctx, d.dragEvent("dragEnter"))
	}
	return nil
}

func (d *drag) step(ctx context.Context, next keys.Command) error {
	err := d.send(ctx, next)
	if handled(err) {
		d.markCommitted()
	}
	return err
}

func (d *drag) dragEvent(kind input.DispatchDragEventType) keys.Command {
	return keys.Command{Method: input.CommandDispatchDragEvent, Params: input.DispatchDragEventParams{Type: kind, X: d.at.X, Y: d.at.Y, Data: d.data}}
}

// release ends the drag without waiting for a reply, so that the button doesn't stay down.
func (d *drag) release(ctx context.Context, native input.DispatchDragEventType) {
	end := d.mouse.release(d.at, 1)
	if d.data != nil {
		end = d.dragEvent(native)
	}
	d.action.call.tab.Send(ctx, end.Method, end.Params)
}

func (d *drag) drop(ctx context.Context) error {
	end := d.mouse.release(d.at, 1)
	if d.data != nil {
		end = d.dragEvent("drop")
	}
	sent := d.step(ctx, end)
	seen := d.finish(ctx, sent, func(reports) bool { return true })
	if !handled(sent) {
		return sent
	}
	if d.data != nil && !seen.has("drop") && sent == nil {
		return wire.Errorf(wire.Rejected, "the drag started, but the last target doesn't accept a drop").
			WithHint("Target the drop zone itself. Check the page first, because some lists rearrange during a drag.")
	}
	return nil
}
