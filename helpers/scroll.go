package helpers

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func scrollHelpers() []helper {
	const position = "{ effect: Effect; x: number; y: number; atBottom: boolean }"
	within := param{"within", "Target", "a scroll container, or an element inside one"}
	return []helper{{
		name: "scroll", classes: reads, kind: reading, result: position, errors: targetErrors,
		options:   []param{{"dx", "number", ""}, {"dy", "number", "pixels down, or up if negative; 300 by default"}, {"x", "number", "the pointer position, with y; the center of the viewport by default"}, {"y", "number", ""}, within},
		egoParams: []param{{"x?", "number", ""}, {"y?", "number", ""}},
		doc: "Turns the mouse wheel, and returns the position of the box that scrolled. " +
			"A box that handles the wheel itself is atBottom once turning down shows nothing new. " +
			"The effect is none if nothing scrolled or handled the event.",
		example: "await scroll({ dy: 400 })",
		run:     scroll,
	}, {
		name: "scrollBy", classes: reads, kind: reading, result: position, errors: targetErrors,
		params:     []param{{"dy?", "number", "900 by default"}},
		options:    []param{{"dx", "number", ""}, {"dy", "number", "the same as the argument"}, within},
		egoOptions: []param{{"left", "number", ""}, {"top", "number", ""}, {"behavior", "'auto' | 'instant' | 'smooth'", ""}},
		doc: "Scrolls the page, and returns the new position. If the page itself doesn't scroll, its main scroll container does. " +
			"The effect is none if nothing moved.",
		example: "const { y, atBottom } = await scrollBy(500)",
		run: func(ctx context.Context, c *call) (any, error) {
			fallback := defaultStep
			if c.Has("dx") || c.Has("left") {
				fallback = 0
			}
			box, err := c.scroller(ctx)
			if err != nil {
				return nil, err
			}
			return c.scrollBy(ctx, box, c.Number("left", c.Number("dx", 0)), c.Number("top", c.Number("dy", fallback)))
		},
	}, {
		name: "scrollToBottomUntil", classes: reads, kind: waiting, errors: targetErrors,
		params: []param{{"condition?", "string | Function", "a string runs in the page; a function runs in the script, and may await helpers"}},
		options: []param{
			{"step", "number", "in pixels; by default 900, in moves no taller than the box, so that the condition sees every row"}, {"maxSteps", "number", "30 by default"},
			{"wait", "Seconds", "how long to wait at the bottom for more content; 0.5 by default"}, within,
		},
		egoOptions: []param{{"dy", "number", ""}, {"waitSeconds", "Seconds", ""}, {"stallLimit", "number", ""}},
		result:     "{ done: boolean; reason: 'condition' | 'bottom' | 'maxSteps' | 'stalled'; steps: number }",
		doc:        "Scrolls down in steps until the condition is true, or no more content loads.",
		example:    "await scrollToBottomUntil(async () => await js('scrollY') > 300, { step: 200 })",
		run:        scrollToBottomUntil,
	}}
}

// scrollState is the scroll position of a page or a scroll container.
type scrollState struct {
	Effect         wire.Effect `json:"effect,omitempty"`
	X              float64     `json:"x"`
	Y              float64     `json:"y"`
	ViewportHeight float64     `json:"viewportHeight"`
	ScrollHeight   float64     `json:"scrollHeight"`
	AtBottom       bool        `json:"atBottom"`
}

// defaultStep is how far scrollBy and one step of scrollToBottomUntil go, in pixels.
const defaultStep = 900.0

// A move that must skip no rows covers moveShare of the box's height, and at least minMove pixels.
const (
	moveShare = 0.9
	minMove   = 20
)

// scrollBox is what a call scrolls. An ID of 0 stands for the document's main scroll container.
type scrollBox struct {
	dom.Element
	// byWheel is set if only the page's own wheel listener can scroll it.
	byWheel bool
}

// scroller returns the box named by { within }, or else the main document.
func (c *call) scroller(ctx context.Context) (box scrollBox, err error) {
	if !c.Has("within") {
		box.Doc, err = c.tab.MainFrame().Document(ctx)
		return box, err
	}
	if box.Element, err = c.find(ctx, "within", matchOptions{}); err != nil {
		return box, err
	}
	var native bool
	if err := dom.Call(ctx, box.Doc, page.ScrollsItself, &native, box.ID); err != nil || native {
		return box, err
	}
	var wheelBox int
	if err = dom.CallRevealed(ctx, dom.Element{Doc: box.Doc}, page.FindWheelBox, &wheelBox, box.ID); wheelBox != 0 {
		box.ID, box.byWheel = wheelBox, true
	}
	return box, err
}

func (c *call) scrollBy(ctx context.Context, box scrollBox, dx, dy float64) (state scrollState, err error) {
	if !box.byWheel || dx == 0 && dy == 0 {
		err = dom.Call(ctx, box.Doc, page.ScrollElementBy, &state, box.ID, dx, dy, c.Has("condition"), box.byWheel)
		return state, err
	}
	var at hitPoint
	err = c.retry(ctx, c.deadline, func(ctx context.Context) (err error) {
		at, err = c.hitPointOf(ctx, box.Element, hitOptions{})
		return err
	})
	if err != nil {
		return state, err
	}
	return c.turnWheel(ctx, at.at, box.Element, dx, dy)
}

func scroll(ctx context.Context, c *call) (any, error) {
	at, under, err := c.wheelPoint(ctx)
	if err != nil {
		return nil, err
	}
	dy := 300.0
	if c.Has("dx") {
		dy = 0
	}
	return c.turnWheel(ctx, at, under, c.Number("dx", 0), c.Number("dy", dy))
}

func (c *call) turnWheel(ctx context.Context, at point, under dom.Element, dx, dy float64) (state scrollState, err error) {
	if err := dom.Call(ctx, under.Doc, page.WatchWheel, nil, under.ID); err != nil {
		return state, err
	}
	// The typed parameters would omit a zero delta, but the browser requires both.
	wheel := map[string]any{"type": "mouseWheel", "x": at.X, "y": at.Y, "deltaX": dx, "deltaY": dy}
	if err := c.tab.Call(ctx, input.CommandDispatchMouseEvent, wheel, nil); err != nil {
		return state, err
	}
	err = dom.Call(ctx, under.Doc, page.AfterWheel, &state)
	if err == nil && state.Effect == wire.None && under.Doc.Frame != c.tab.MainFrame() {
		// The frame could not scroll further, so the outer page may have scrolled instead.
		err = c.callMain(ctx, page.AfterWheel, &state)
	}
	return state, err
}

func (c *call) wheelPoint(ctx context.Context) (at point, under dom.Element, err error) {
	if err := c.callMain(ctx, page.WatchWheel, &at, 0); err != nil {
		return at, under, err
	}
	at = point{X: c.Number("x", at.X), Y: c.Number("y", at.Y)}
	if !c.Has("within") {
		under, err = c.elementAt(ctx, at)
		return at, under, err
	}
	target, err := locator.ParseTarget(c.Named["within"])
	if err != nil {
		return at, under, err
	}
	err = c.retry(ctx, c.deadline, func(ctx context.Context) error {
		found, err := c.findHitPoint(ctx, target, hitOptions{})
		at, under = found.at, found.Element
		return err
	})
	return at, under, err
}

func scrollToBottomUntil(ctx context.Context, c *call) (any, error) {
	type outcome struct {
		Done   bool        `json:"done"`
		Reason string      `json:"reason"`
		Steps  int         `json:"steps"`
		State  scrollState `json:"state"`
	}
	var box scrollBox
	move := func(dy float64) (state scrollState, err error) {
		c.startClock()
		ctx, cancel := c.withDeadline(ctx)
		defer cancel()
		// The page may replace the box between two moves.
		if box, err = c.scroller(ctx); err != nil {
			return state, err
		}
		return c.scrollBy(ctx, box, 0, dy)
	}
	showsEveryRow := c.Has("condition") && !c.Has("step") && !c.Has("dy")
	// remaining is the part of the current step that is still to go.
	var remaining float64
	state, err := move(0)
	for steps, stalls := 0, 0; err == nil; {
		state.Effect = ""
		var met bool
		if met, err = c.scrollConditionMet(ctx, state); err != nil {
			break
		}
		switch {
		case met:
			return outcome{true, "condition", steps, state}, nil
		case remaining == 0 && steps >= int(c.Number("maxSteps", 30)):
			return outcome{false, "maxSteps", steps, state}, nil
		case state.AtBottom && steps > 0:
			return outcome{false, "bottom", steps, state}, nil
		case c.Has("stallLimit") && stalls >= max(1, int(c.Number("stallLimit", 0))):
			return outcome{false, "stalled", steps, state}, nil
		}
		if remaining == 0 {
			steps, remaining = steps+1, c.Number("step", c.Number("dy", defaultStep))
		}
		dy, previousY := remaining, state.Y
		if showsEveryRow {
			dy = min(dy, max(minMove, math.Floor(state.ViewportHeight*moveShare)))
		}
		remaining -= dy
		if state, err = move(dy); err == nil && state.AtBottom {
			remaining = 0
			if !box.byWheel {
				state, err = c.awaitGrowth(ctx, state, func() (scrollState, error) { return move(0) })
			}
		}
		if stalls++; state.Y != previousY || box.byWheel {
			stalls = 0
		}
	}
	return nil, err
}

// awaitGrowth waits at the bottom of the page for more content. It waits for { wait } seconds, or longer while the page
// has a request in flight.
func (c *call) awaitGrowth(ctx context.Context, atBottom scrollState, readState func() (scrollState, error)) (scrollState, error) {
	began, quiet := time.Now(), c.Seconds("waitSeconds", c.Number("wait", 0.5))
	for {
		changed := c.tab.Changed()
		state, err := readState()
		if err != nil || state.ScrollHeight != atBottom.ScrollHeight {
			state.AtBottom = false
			return state, err
		}
		if waited := time.Since(began); waited >= quiet && (!c.tab.LoadingSince(began.Add(-pollInterval)) || waited >= c.timeout()) {
			return state, nil
		}
		c.awaitChange(ctx, pollInterval, changed)
	}
}

func (c *call) scrollConditionMet(ctx context.Context, state scrollState) (bool, error) {
	if !c.Has("condition") {
		return false, nil
	}
	if function := c.Special("condition"); function.Function != "" {
		met, err := c.evaluateCondition(ctx, function, state)
		// A function that refers to the document was written for the page, so run it there.
		if failure := wire.AsError(err, ""); failure == nil || !isPageGlobalMissing(failure.Message) {
			return met, err
		}
	}
	if err := c.run.Decide(ctx, c.run.Policy().Tool("js", runsCode...)); err != nil {
		return false, err
	}
	var value json.RawMessage
	err := c.inDocument(ctx, c.tab.MainFrame(), nil, func(doc sandbox.Document) (err error) {
		value, err = c.evaluate(ctx, codeOf(c.Named["condition"], nil), doc, 0)
		return err
	})
	return isTruthy(value), err
}

func isPageGlobalMissing(message string) bool {
	for _, name := range []string{"document", "window", "scrollY", "innerHeight"} {
		if message == "ReferenceError: "+name+" is not defined" {
			return true
		}
	}
	return false
}
