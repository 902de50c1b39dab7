package helpers

import (
	"context"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

type point = locator.Point

// readiness is the page code's report on whether an element can be acted on.
type readiness struct {
	// Wait is empty if the element is ready. Otherwise it is an error code, or "moving".
	Wait    string  `json:"wait"`
	Message string  `json:"message"`
	Hint    string  `json:"hint"`
	Control control `json:"control"`
}

func (r readiness) notReady(doc sandbox.Document) error {
	switch r.Wait {
	case "":
		return nil
	case "moving":
		return retryableError(wire.Errorf(wire.Timeout, "the target keeps moving").WithHint("Pass a longer { timeout }."))
	}
	return retryable(func(context.Context) *wire.Error {
		return &wire.Error{Code: wire.Code(r.Wait), Message: dom.ExpandRefs(doc, r.Message), Hint: dom.ExpandRefs(doc, r.Hint)}
	})
}

// hitOptions are the conditions that an element must meet to get a hit point.
type hitOptions struct {
	Offset  *point `json:"offset,omitempty"`
	Enabled bool   `json:"enabled"`
	// CheckMotion checks for movement even if there is no sign of any. IgnoreMotion doesn't wait for movement to stop.
	CheckMotion  bool `json:"checkMotion"`
	IgnoreMotion bool `json:"ignoreMotion"`
	// CoveredToo accepts a point that another element covers.
	CoveredToo bool `json:"coveredToo"`
	// Press is the gesture token of a click. If possible, the click's guard is installed in the same round trip.
	Press string `json:"press,omitempty"`
}

// hitPoint is a point on the screen where the pointer would hit an element.
type hitPoint struct {
	dom.Element
	at      point
	control control
	// anyElement is set if the script gave coordinates, so whichever element is there counts as the target.
	anyElement bool
	// byRef is set if the script gave a ref, which stands for the content that the snapshot showed.
	byRef bool
	// approach, if set, is the offset from at of a point that the pointer must pass first.
	approach *point
	// guarded is set if the guard for hitOptions.Press is installed.
	guarded bool
	// outer lists the documents of the ancestor frames, innermost first.
	outer []sandbox.Document
}

// motionTimeout is how long to wait for an element to stop moving before acting on it anyway.
const motionTimeout = 2 * time.Second

// findHitPoint finds a target, scrolls it into view and returns its hit point. The error is retryable if waiting may
// fix it.
func (c *call) findHitPoint(ctx context.Context, target locator.Target, options hitOptions) (hitPoint, error) {
	if target.Locator != nil {
		options.Offset, options.IgnoreMotion = target.Point, options.IgnoreMotion || c.motionTimedOut()
		var step hitStep
		found, err := c.locateFor(ctx, target, matchOptions{}, page.FindHitPoint, &step, options)
		if err != nil {
			return hitPoint{}, retryIfDetached(target, err)
		}
		result, err := c.finishHitPoint(ctx, found, step, options)
		result.byRef = target.Locator.Kind == "ref"
		return result, retryIfDetached(target, err)
	}
	found, err := c.locate(ctx, target, matchOptions{})
	if err != nil {
		return hitPoint{}, err
	}
	result := hitPoint{Element: found, at: *target.Point, anyElement: true}
	for frame, inner := found.Doc.Frame.Parent(); inner; frame, inner = frame.Parent() {
		if doc, ready := frame.ReadyDocument(); ready {
			result.outer = append(result.outer, doc)
		}
	}
	var state readiness
	if err = dom.Call(ctx, found.Doc, page.CheckPointerTarget, &state, found.ID, options.Enabled); err == nil {
		result.control, err = state.Control, state.notReady(found.Doc)
	}
	return result, retryIfDetached(target, err)
}

// retryIfDetached makes the error retryable if the element that a locator just matched is gone, as after a re-render.
func retryIfDetached(target locator.Target, err error) error {
	if wire.HasCode(err, wire.StaleRef) && (target.Locator == nil || target.Locator.Kind != "ref") {
		return retryableError(wire.Errorf(wire.Timeout, "the page keeps replacing %s", target.Text).WithHint("Wait until the page stops changing."))
	}
	return err
}

func (c *call) hitPointOf(ctx context.Context, e dom.Element, options hitOptions) (hitPoint, error) {
	options.IgnoreMotion = options.IgnoreMotion || c.motionTimedOut()
	var step hitStep
	if err := dom.Call(ctx, e.Doc, page.FindHitPoint, &step, e.ID, options); err != nil {
		return hitPoint{}, err
	}
	return c.finishHitPoint(ctx, e, step, options)
}

func (c *call) motionTimedOut() bool {
	return time.Since(c.deadline.Add(-c.timeout())) > min(motionTimeout, c.timeout()*3/4)
}

// finishHitPoint converts a point in the element's own document to a point on the screen.
func (c *call) finishHitPoint(ctx context.Context, e dom.Element, step hitStep, options hitOptions) (hitPoint, error) {
	if err := step.notReady(e.Doc); err != nil {
		return hitPoint{}, err
	}
	result := hitPoint{Element: dom.Element{Doc: e.Doc, ID: step.ID}, control: step.Control, guarded: step.Guarded, approach: step.Approach}
	outside, outer, err := c.toMainFrame(ctx, e.Doc.Frame, step.Point, options)
	if err != nil {
		return hitPoint{}, err
	}
	result.outer = outer
	scrolled := step.Scrolled || outside.Scrolled
	if scrolled && !options.IgnoreMotion && !c.scrolled {
		return c.hitPointAfterScroll(ctx, e, options)
	}
	// With mobile zoom, the screen shows only part of the layout viewport.
	var corner point
	if c.tab.Mobile() {
		err = c.callMain(ctx, page.VisualViewportOrigin, &corner)
	}
	result.at = point{X: outside.Point.X - corner.X, Y: outside.Point.Y - corner.Y}
	if err == nil && step.OnFrame && !options.CoveredToo {
		// The input goes to the iframe's document, so it must be confirmed there.
		return c.findHitPoint(ctx, locator.Target{Text: "the frame's content", Point: &result.at}, options)
	}
	return result, err
}

// hitStep is a point in one document's viewport, and whether scrolling was needed to reach it.
type hitStep struct {
	readiness
	ID       int   `json:"id"`
	Point    point `json:"point"`
	Scrolled bool  `json:"scrolled"`
	// OnFrame is set if the point is on an iframe that the element is or contains.
	OnFrame  bool   `json:"onFrame"`
	Guarded  bool   `json:"guarded"`
	Approach *point `json:"approach"`
}

// toMainFrame converts a point in a frame to main-frame coordinates, and returns the ancestor documents.
func (c *call) toMainFrame(ctx context.Context, frame sandbox.Frame, inside point, options hitOptions) (step hitStep, outer []sandbox.Document, err error) {
	step.Point = inside
	for ; frame != c.tab.MainFrame(); frame, _ = frame.Parent() {
		owner, err := dom.OwnerOf(ctx, frame)
		if err != nil {
			return step, nil, err
		}
		scrolled := step.Scrolled
		if err := dom.Call(ctx, owner.Doc, page.HitPointInParent, &step, owner.ID, step.Point, options); err != nil {
			return step, nil, err
		}
		if err := step.notReady(owner.Doc); err != nil {
			return step, nil, err
		}
		step.Scrolled, outer = step.Scrolled || scrolled, append(outer, owner.Doc)
	}
	return step, outer, nil
}

// hitPointAfterScroll computes the hit point again after the scroll is rendered. Until then the page hasn't reacted to
// it, and the browser routes input by the frames' old positions.
func (c *call) hitPointAfterScroll(ctx context.Context, e dom.Element, options hitOptions) (hitPoint, error) {
	frames := 1
	if len(c.tab.Frames()) > 1 {
		frames = 3
	}
	if err := c.callMain(ctx, page.WaitForFrames, nil, frames); err != nil {
		return hitPoint{}, err
	}
	c.scrolled = true
	defer func() { c.scrolled = false }()
	return c.hitPointOf(ctx, e, options)
}

// guardHitPoint installs a pointer guard on the target, and a guard that blocks all pointer input in each ancestor
// document.
func (g *gesture) guardHitPoint(ctx context.Context, at hitPoint, entry page.EntryPoint) error {
	if at.guarded {
		return nil
	}
	replies := []dom.Reply{g.guard(ctx, at.Doc, entry, at.ID, at.anyElement)}
	for _, doc := range at.outer {
		replies = append(replies, g.guard(ctx, doc, entry, 0, false))
	}
	for _, reply := range replies {
		if err := reply.Wait(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}
