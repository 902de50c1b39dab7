package helpers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// search says which matches of a target will do.
type search struct {
	// hiddenToo takes a hidden match where there is no visible one.
	hiddenToo bool
	// field makes label= prefer what can be filled or chosen to whatever else has that label.
	field bool
	// several takes the first of several matches.
	several bool
}

// frameMatches is a document's best matches.
type frameMatches struct {
	doc sandbox.Document
	// Rank orders matches across frames; the least is best.
	Rank   int   `json:"rank"`
	Hidden bool  `json:"hidden"`
	IDs    []int `json:"ids"`
}

// find waits for the element that an argument or option names: for the call's
// timeout if the script gave one, and else for no longer than findTimeout.
func (c *call) find(ctx context.Context, name string, how search) (element, error) {
	target, err := locator.ParseTarget(c.Named[name])
	if err != nil {
		return element{}, err
	}
	deadline := c.deadline
	if usual := time.Now().Add(findTimeout * time.Second); !c.Has("timeout") && usual.Before(deadline) {
		deadline = usual
	}
	var found element
	err = c.retry(ctx, deadline, func(ctx context.Context) (err error) {
		found, err = c.locate(ctx, target, how)
		return err
	})
	return found, err
}

// locate looks for a target once. What waiting may mend is a notYet.
func (c *call) locate(ctx context.Context, target locator.Target, how search) (element, error) {
	if target.Locator == nil {
		return c.elementAt(ctx, *target.Point)
	}
	if target.Locator.Kind == "ref" {
		return c.byRef(ctx, target)
	}
	scope := element{}
	if target.Within != nil {
		var err error
		if scope, err = c.locate(ctx, *target.Within, search{hiddenToo: how.hiddenToo}); err != nil {
			return element{}, err
		}
	}
	matches, hidden, err := c.matchEverywhere(ctx, *target.Locator, scope, how)
	if err == nil && (len(matches) == 0 || hidden) && c.revealAll(ctx) {
		matches, hidden, err = c.matchEverywhere(ctx, *target.Locator, scope, how)
	}
	switch {
	case err != nil:
		return element{}, err
	case len(matches) == 0:
		return element{}, retryable(func(ctx context.Context) *wire.Error { return c.notFound(ctx, target) })
	case hidden && !how.hiddenToo:
		return element{}, retryable(func(ctx context.Context) *wire.Error { return onlyHidden(ctx, target, matches[0]) })
	case target.Nth != nil:
		return nthMatch(target, matches)
	case len(matches) > 1 && !how.several:
		return element{}, retryableBriefly(func(ctx context.Context) *wire.Error { return ambiguous(ctx, target, matches) })
	}
	return matches[0], nil
}

// locateFor is locate followed by callPage on what it finds. Where a page of one
// frame has just one match, which is usual, that takes a single round trip.
func (c *call) locateFor(ctx context.Context, target locator.Target, how search, entry page.EntryPoint, result any, args ...any) (element, error) {
	doc, ready := c.tab.MainFrame().ReadyDocument()
	if ready && target.Locator != nil && target.Locator.Kind != "ref" && target.Within == nil && target.Nth == nil && len(c.tab.Frames()) == 1 {
		sole := struct {
			ID     int `json:"id"`
			Result any `json:"result"`
		}{Result: result}
		err := callPage(ctx, doc, page.OnSoleMatch, &sole, append([]any{target.Locator, how.field, entry}, args...)...)
		if err != nil || sole.ID != 0 {
			return element{doc, sole.ID}, err
		}
	}
	found, err := c.locate(ctx, target, how)
	if err == nil {
		err = callPage(ctx, found.doc, entry, result, append([]any{found.id}, args...)...)
	}
	return found, err
}

func (c *call) byRef(ctx context.Context, target locator.Target) (element, error) {
	doc, id, err := c.run.Element(ctx, target.Ref())
	if err != nil {
		return element{}, err
	}
	if doc.Frame.Tab != c.tab {
		return element{}, wire.Errorf(wire.NotFound, "%s is in tab %s, not in this one", target.Text, doc.Frame.Tab.ID()).
			WithHint("Call switchTab with that id first.")
	}
	c.session.sites.recorder.usedRef(ctx, target.Ref(), element{doc, id})
	return element{doc, id}, nil
}

func nthMatch(target locator.Target, matches []element) (element, error) {
	i := *target.Nth
	if i < 0 {
		i += len(matches)
	}
	if i < 0 || i >= len(matches) {
		return element{}, retryableError(wire.Errorf(wire.NotFound, "%s has only %d visible matches", target.Text, len(matches)).WithHint("nth counts from 0."))
	}
	return matches[i], nil
}

// matchEverywhere returns the best matches in the tab, or in scope if that is set, and whether they are hidden ones.
func (c *call) matchEverywhere(ctx context.Context, by locator.Locator, scope element, how search) (matches []element, hidden bool, err error) {
	frames, err := c.framesIn(ctx, by, scope)
	if err != nil {
		return nil, false, err
	}
	var all []frameMatches
	err = eachDocument(ctx, frames, func(ctx context.Context, doc sandbox.Document) func() error {
		within := 0
		if doc == scope.doc {
			within = scope.id
		}
		reply := sendPage(ctx, doc, page.QueryLocator, by, within, how.field)
		return func() error {
			found := frameMatches{doc: doc}
			if err := reply.wait(ctx, &found); err != nil || len(found.IDs) == 0 {
				return err
			}
			found.Hidden = found.Hidden || !frameIsShown(ctx, doc.Frame)
			all = append(all, found)
			return nil
		}
	})
	if err != nil || len(all) == 0 {
		return nil, false, err
	}
	order := func(a, b frameMatches) int {
		return cmp.Or(cmp.Compare(bit(a.Hidden), bit(b.Hidden)), cmp.Compare(a.Rank, b.Rank))
	}
	best := slices.MinFunc(all, order)
	for _, found := range all {
		for _, id := range found.IDs {
			if order(found, best) == 0 {
				matches = append(matches, element{found.doc, id})
			}
		}
	}
	return matches, best.Hidden, nil
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// framesIn returns the frames to search: all of the tab's, or scope's own and those inside it.
func (c *call) framesIn(ctx context.Context, by locator.Locator, scope element) ([]sandbox.Frame, error) {
	frames := c.tab.Frames()
	if scope.id == 0 {
		// Every frame has a body, and nobody means theirs.
		if by.Kind == "css" && slices.Contains([]string{"body", "html", ":root", "head", "title"}, by.Value) {
			return frames[:1], nil
		}
		return frames, nil
	}
	inside := []sandbox.Frame{scope.doc.Frame}
	for _, frame := range frames[1:] {
		parent, _ := frame.Parent()
		holds := slices.Contains(inside, parent)
		if parent == scope.doc.Frame {
			owner, err := ownerOf(ctx, frame)
			if err == nil {
				err = callPage(ctx, scope.doc, page.ContainsElement, &holds, scope.id, owner.id)
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			holds = holds && err == nil
		}
		if holds {
			inside = append(inside, frame)
		}
	}
	return inside, nil
}

// frameTimeout is how long the frames of a page may take to answer once the page has.
const frameTimeout = time.Second

// eachDocument starts work in every frame, and then finishes each in turn. Only
// the first frame must answer: a frame that is hung or changing is passed over.
func eachDocument(ctx context.Context, frames []sandbox.Frame, start func(context.Context, sandbox.Document) (finish func() error)) error {
	first, err := frames[0].Document(ctx)
	if err != nil {
		return err
	}
	finishFirst := start(ctx, first)
	if len(frames) == 1 {
		return finishFirst()
	}
	others, cancel := context.WithCancel(ctx)
	defer cancel()
	var finishers []func() error
	for _, frame := range frames[1:] {
		if doc, ready := frame.ReadyDocument(); ready {
			finishers = append(finishers, start(others, doc))
		}
	}
	if err := finishFirst(); err != nil {
		return err
	}
	defer time.AfterFunc(frameTimeout, cancel).Stop()
	for _, finish := range finishers {
		_ = finish()
	}
	return context.Cause(ctx)
}

func frameIsShown(ctx context.Context, frame sandbox.Frame) bool {
	for parent, inner := frame.Parent(); inner; parent, inner = frame.Parent() {
		shown := false
		owner, err := ownerOf(ctx, frame)
		if err != nil || callPage(ctx, owner.doc, page.IsElementLaidOut, &shown, owner.id) != nil || !shown {
			return false
		}
		frame = parent
	}
	return true
}

// revealAll looks for closed shadow roots, which is dear, and so at most every so often in one call.
func (c *call) revealAll(ctx context.Context) (revealed bool) {
	const interval = 500 * time.Millisecond
	if time.Since(c.lastReveal) < interval {
		return false
	}
	_ = eachDocument(ctx, c.tab.Frames(), func(ctx context.Context, doc sandbox.Document) func() error {
		return func() error {
			fresh, err := revealClosedRoots(ctx, doc)
			revealed = revealed || fresh
			return err
		}
	})
	c.lastReveal = time.Now()
	return revealed
}

// elementAt returns the element on top at a point of the viewport, in whatever frame.
func (c *call) elementAt(ctx context.Context, at point) (element, error) {
	frame, viewport := c.tab.MainFrame(), true
	for {
		doc, err := frame.Document(ctx)
		if err != nil {
			return element{}, err
		}
		var hit struct {
			ID int `json:"id"`
			// Inside is the same point in the frame that the element holds.
			Inside *point `json:"inside"`
		}
		if err := callPage(ctx, doc, page.ElementAt, &hit, at, viewport); err != nil || hit.Inside == nil {
			return element{doc, hit.ID}, err
		}
		if frame, err = frameIn(ctx, element{doc, hit.ID}); err != nil {
			return element{}, err
		}
		at, viewport = *hit.Inside, false
	}
}

// describe names elements for an error, with their refs.
func describe(ctx context.Context, elements []element) string {
	var names []string
	for _, e := range elements {
		var name string
		if callPage(ctx, e.doc, page.DescribeElement, &name, e.id, len(elements) > 1) == nil {
			names = append(names, expandRefs(e.doc, name))
		}
	}
	return strings.Join(names, "; ")
}

func onlyHidden(ctx context.Context, target locator.Target, match element) *wire.Error {
	hint := "See what is visible with snapshotText()."
	_ = callPage(ctx, match.doc, page.HiddenElementHint, &hint, match.id)
	return wire.Errorf(wire.NotFound, "%s matches only what is hidden", target.Text).WithHint("%s", expandRefs(match.doc, hint))
}

func ambiguous(ctx context.Context, target locator.Target, matches []element) *wire.Error {
	const shown = 5
	list := describe(ctx, matches[:min(len(matches), shown)])
	if len(matches) > shown {
		list += fmt.Sprintf("; %d more", len(matches)-shown)
	}
	return wire.Errorf(wire.Ambiguous, "%s matches %d elements: %s", target.Text, len(matches), list).
		WithHint("Use one of the refs, or { selector, nth } or { selector, within }.")
}

// notFound names what comes nearest to a target that matches nothing.
func (c *call) notFound(ctx context.Context, target locator.Target) *wire.Error {
	const shown = 3
	failure := wire.Errorf(wire.NotFound, "nothing matches %s on %s", target.Text, plain.Line(c.tab.URL(), 120))
	var candidates []element
	var names []string
	_ = eachDocument(ctx, c.tab.Frames(), func(ctx context.Context, doc sandbox.Document) func() error {
		reply := sendPage(ctx, doc, page.SimilarElements, target.Locator)
		return func() error {
			var found []struct {
				ID   int    `json:"id"`
				Name string `json:"name"`
			}
			err := reply.wait(ctx, &found)
			for _, one := range found {
				candidates, names = append(candidates, element{doc, one.ID}), append(names, one.Name)
			}
			return err
		}
	})
	wanted := target.Locator.Value
	if target.Locator.Name != nil {
		wanted = *target.Locator.Name
	}
	var nearest []element
	for len(nearest) < shown && len(names) > 0 {
		name, near := suggest.Nearest(wanted, names)
		if !near && (len(nearest) > 0 || target.Locator.Kind == "css") {
			break
		}
		i := slices.Index(names, name)
		nearest = append(nearest, candidates[i])
		names, candidates = slices.Delete(names, i, i+1), slices.Delete(candidates, i, i+1)
	}
	if len(nearest) == 0 {
		return failure.WithHint("See what is there with snapshotText({ interactive: true }).")
	}
	return failure.WithHint("Nearest: %s. Or see snapshotText({ interactive: true }).", describe(ctx, nearest))
}
