package helpers

import (
	"context"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// readiness is the page code's answer to whether an element can be acted on.
type readiness struct {
	// Wait is an error's code, or "moving", if it can't be yet.
	Wait    string  `json:"wait"`
	Message string  `json:"message"`
	Hint    string  `json:"hint"`
	Control control `json:"control"`
}

func (r readiness) pending(doc sandbox.Document) error {
	switch r.Wait {
	case "":
		return nil
	case "moving":
		return notYetBecause(wire.Errorf(wire.Timeout, "the target keeps moving").WithHint("Pass a longer { timeout }."))
	}
	return notYet(func(context.Context) *wire.Error {
		return &wire.Error{Code: wire.Code(r.Wait), Message: expandRefs(doc, r.Message), Hint: expandRefs(doc, r.Hint)}
	})
}

// aiming says what an element must be like to be aimed at.
type aiming struct {
	Offset  *point `json:"offset,omitempty"`
	Enabled bool   `json:"enabled"`
	// Suspect watches for motion even without a sign of it, and Hurried doesn't wait for rest.
	Suspect bool `json:"suspect"`
	Hurried bool `json:"hurried"`
	// CoveredToo takes a point that something else lies over.
	CoveredToo bool `json:"coveredToo"`
}

// aim is a point of the screen at which the pointer would hit an element.
type aim struct {
	element
	at      point
	control control
	// anyElement says that the script named the point, not the element.
	anyElement bool
	// outer holds the documents around the element's, from the inside out.
	outer []sandbox.Document
}

// motionPatience is how long something may move before it is taken for something that always does.
const motionPatience = 2 * time.Second

// aimAt finds a target, and brings it into view. What waiting may mend is a notYet.
func (c *call) aimAt(ctx context.Context, aimed target, how aiming) (aim, error) {
	found, err := c.locate(ctx, aimed, search{})
	if err != nil {
		return aim{}, err
	}
	if aimed.locator != nil {
		how.Offset = aimed.point
		result, err := c.aimAtElement(ctx, found, how)
		return result, replaced(aimed, err)
	}
	result := aim{element: found, at: *aimed.point, anyElement: true}
	for frame, inner := found.doc.Frame.Parent(); inner; frame, inner = frame.Parent() {
		if doc, ready := frame.ReadyDocument(); ready {
			result.outer = append(result.outer, doc)
		}
	}
	var state readiness
	if err = callPage(ctx, found.doc, "pointedAt", &state, found.id, how.Enabled); err == nil {
		result.control, err = state.Control, state.pending(found.doc)
	}
	return result, replaced(aimed, err)
}

// replaced tries again if an element that a locator has just matched is gone, as after a re-render.
func replaced(aimed target, err error) error {
	if wire.HasCode(err, wire.StaleRef) && (aimed.locator == nil || aimed.locator.Kind != "ref") {
		return notYetBecause(wire.Errorf(wire.Timeout, "the page keeps replacing %s", aimed.text).WithHint("Wait until it has settled."))
	}
	return err
}

func (c *call) aimAtElement(ctx context.Context, e element, how aiming) (aim, error) {
	how.Hurried = how.Hurried || time.Since(c.deadline.Add(-c.timeout())) > min(motionPatience, c.timeout()*3/4)
	var step aimStep
	origin := c.screenOrigin(ctx)
	if err := callPage(ctx, e.doc, "aim", &step, e.id, how); err != nil {
		return aim{}, err
	}
	if err := step.pending(e.doc); err != nil {
		return aim{}, err
	}
	result := aim{element: element{e.doc, step.ID}, control: step.Control}
	outside, outer, err := c.throughFrames(ctx, e.doc.Frame, step.Point, how)
	if err != nil {
		return aim{}, err
	}
	result.outer = outer
	scrolled := step.Scrolled || outside.Scrolled
	if scrolled && !how.Hurried && !c.scrolled {
		return c.aimAfterScroll(ctx, e, how)
	}
	if scrolled {
		origin = c.screenOrigin(ctx)
	}
	corner, err := origin()
	result.at = point{outside.Point.X - corner.X, outside.Point.Y - corner.Y}
	if err == nil && step.OnFrame && !how.CoveredToo {
		// The input goes to the frame's own document, so that is where it can be confirmed.
		return c.aimAt(ctx, target{text: "the frame's content", point: &result.at}, how)
	}
	return result, err
}

// aimStep is a point of one document's viewport, and whether it took scrolling.
type aimStep struct {
	readiness
	ID       int   `json:"id"`
	Point    point `json:"point"`
	Scrolled bool  `json:"scrolled"`
	// OnFrame says that the point lies on a frame that the element is or holds.
	OnFrame bool `json:"onFrame"`
}

// throughFrames carries a point of a frame out to the page, and returns the documents on the way.
func (c *call) throughFrames(ctx context.Context, frame sandbox.Frame, inside point, how aiming) (step aimStep, outer []sandbox.Document, err error) {
	step.Point = inside
	for ; frame != c.tab.MainFrame(); frame, _ = frame.Parent() {
		owner, err := ownerOf(ctx, frame)
		if err != nil {
			return step, nil, err
		}
		scrolled := step.Scrolled
		if err := callPage(ctx, owner.doc, "aimThrough", &step, owner.id, step.Point, how); err != nil {
			return step, nil, err
		}
		if err := step.pending(owner.doc); err != nil {
			return step, nil, err
		}
		step.Scrolled, outer = step.Scrolled || scrolled, append(outer, owner.doc)
	}
	return step, outer, nil
}

// aimAfterScroll aims anew once the scroll has been drawn. Until then the page
// hasn't reacted to it, and the browser routes input to frames by their old places.
func (c *call) aimAfterScroll(ctx context.Context, e element, how aiming) (aim, error) {
	frames := 1
	if len(c.tab.Frames()) > 1 {
		frames = 3
	}
	if err := c.callMain(ctx, "frames", nil, frames); err != nil {
		return aim{}, err
	}
	c.scrolled = true
	defer func() { c.scrolled = false }()
	return c.aimAtElement(ctx, e, how)
}

// screenOrigin asks, without waiting, where the screen lies in a page that is zoomed as on a phone.
func (c *call) screenOrigin(ctx context.Context) func() (point, error) {
	doc, ready := c.tab.MainFrame().ReadyDocument()
	if !ready || !c.tab.Mobile() {
		return func() (point, error) { return point{}, nil }
	}
	reply := sendPage(ctx, doc, "screenOrigin")
	return func() (corner point, err error) {
		err = reply.wait(ctx, &corner)
		return corner, err
	}
}

// guardAim sets a pointer guard on the target, and one that stops everything in each document around it.
func (g *gesture) guardAim(ctx context.Context, at aim, entry string) error {
	replies := []pageReply{g.guard(ctx, at.doc, entry, at.id, at.anyElement)}
	for _, doc := range at.outer {
		replies = append(replies, g.guard(ctx, doc, entry, 0, false))
	}
	for _, reply := range replies {
		if err := reply.wait(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}
