package helpers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// matchOptions selects which matches of a target are acceptable.
type matchOptions struct {
	// includeHidden accepts a hidden match if there is no visible one.
	includeHidden bool
	// preferFields makes label= prefer form controls over other elements with the same label.
	preferFields bool
	// allowMany takes the first of several matches instead of failing.
	allowMany bool
}

// frameMatches is a document's best matches.
type frameMatches struct {
	doc sandbox.Document
	// Rank orders matches across frames. Lower is better.
	Rank   int   `json:"rank"`
	Hidden bool  `json:"hidden"`
	IDs    []int `json:"ids"`
}

// find waits for the element that an argument or option names. It waits for the call's timeout if the script gave one,
// and otherwise for at most findTimeout.
func (c *call) find(ctx context.Context, name string, options matchOptions) (dom.Element, error) {
	target, err := locator.ParseTarget(c.Named[name])
	if err != nil {
		return dom.Element{}, err
	}
	deadline := c.deadline
	if defaultDeadline := time.Now().Add(findTimeout * time.Second); !c.Has("timeout") && defaultDeadline.Before(deadline) {
		deadline = defaultDeadline
	}
	var found dom.Element
	err = c.retry(ctx, deadline, func(ctx context.Context) (err error) {
		found, err = c.locate(ctx, target, options)
		return err
	})
	return found, err
}

// locate looks for a target once. The error is retryable if waiting may fix it.
func (c *call) locate(ctx context.Context, target locator.Target, options matchOptions) (dom.Element, error) {
	if target.Locator == nil {
		return c.elementAt(ctx, *target.Point)
	}
	if target.Locator.Kind == "ref" {
		return c.byRef(ctx, target)
	}
	if target.Locator.Strict {
		return c.locateStrict(ctx, target, options)
	}
	scope := dom.Element{}
	if target.Within != nil {
		var err error
		if scope, err = c.locate(ctx, *target.Within, matchOptions{includeHidden: options.includeHidden}); err != nil {
			return dom.Element{}, err
		}
	}
	matches, hidden, err := c.matchEverywhere(ctx, *target.Locator, scope, options)
	if err == nil && (len(matches) == 0 || hidden) && c.revealAll(ctx) {
		matches, hidden, err = c.matchEverywhere(ctx, *target.Locator, scope, options)
	}
	switch {
	case err != nil:
		return dom.Element{}, err
	case len(matches) == 0:
		return dom.Element{}, retryable(func(ctx context.Context) *wire.Error { return c.notFound(ctx, target) })
	case hidden && !options.includeHidden:
		return dom.Element{}, retryable(func(ctx context.Context) *wire.Error { return onlyHidden(ctx, target, matches[0]) })
	case target.Nth != nil:
		return nthMatch(target, matches)
	case len(matches) > 1 && !options.allowMany:
		return dom.Element{}, retryableBriefly(func(ctx context.Context) *wire.Error { return ambiguous(ctx, target, matches) })
	}
	return matches[0], nil
}

// locateFor locates a target and calls an entry point of the page code on it. In the usual case of one frame and one
// match, this takes a single round trip.
func (c *call) locateFor(ctx context.Context, target locator.Target, options matchOptions, entry page.EntryPoint, result any, args ...any) (dom.Element, error) {
	doc, ready := c.tab.MainFrame().ReadyDocument()
	if ready && target.Locator != nil && target.Locator.Kind != "ref" && target.Within == nil && target.Nth == nil && len(c.tab.Frames()) == 1 &&
		!target.Locator.LeavesDocument() {
		sole := struct {
			ID     int `json:"id"`
			Result any `json:"result"`
		}{Result: result}
		err := dom.Call(ctx, doc, page.OnSoleMatch, &sole, append([]any{target.Locator, options.preferFields, entry}, args...)...)
		if err != nil || sole.ID != 0 {
			return dom.Element{Doc: doc, ID: sole.ID}, err
		}
	}
	found, err := c.locate(ctx, target, options)
	if err == nil {
		err = dom.Call(ctx, found.Doc, entry, result, append([]any{found.ID}, args...)...)
	}
	return found, err
}

func (c *call) byRef(ctx context.Context, target locator.Target) (dom.Element, error) {
	doc, id, err := c.run.Element(ctx, target.Ref())
	if err != nil {
		return dom.Element{}, err
	}
	if doc.Frame.Tab != c.tab {
		return dom.Element{}, wire.Errorf(wire.NotFound, "%s is in tab %s, not in this one", target.Text, doc.Frame.Tab.ID()).
			WithHint("Call switchTab with that id first.")
	}
	c.session.sites.recorder.usedRef(ctx, target.Ref(), dom.Element{Doc: doc, ID: id})
	return dom.Element{Doc: doc, ID: id}, nil
}

func nthMatch(target locator.Target, matches []dom.Element) (dom.Element, error) {
	i := *target.Nth
	if i < 0 {
		i += len(matches)
	}
	if i < 0 || i >= len(matches) {
		return dom.Element{}, retryableError(wire.Errorf(wire.NotFound, "%s has only %d visible matches", target.Text, len(matches)).WithHint("nth counts from 0."))
	}
	return matches[i], nil
}

// matchEverywhere returns the best matches in the tab, or inside scope if that is set, and whether they are hidden.
func (c *call) matchEverywhere(ctx context.Context, by locator.Locator, scope dom.Element, options matchOptions) (matches []dom.Element, hidden bool, err error) {
	frames, err := c.framesIn(ctx, by, scope)
	if err != nil {
		return nil, false, err
	}
	var all []frameMatches
	err = dom.EachDocument(ctx, frames, func(ctx context.Context, doc sandbox.Document) func() error {
		within := 0
		if doc == scope.Doc {
			within = scope.ID
		}
		reply := dom.Send(ctx, doc, page.QueryLocator, by, within, options.preferFields)
		return func() error {
			found := frameMatches{doc: doc}
			if err := reply.Wait(ctx, &found); err != nil || len(found.IDs) == 0 {
				return err
			}
			found.Hidden = found.Hidden || !dom.FrameIsShown(ctx, doc.Frame)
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
				matches = append(matches, dom.Element{Doc: found.doc, ID: id})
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

// framesIn returns the frames to search: all of the tab's frames, or scope's frame and the frames inside scope.
func (c *call) framesIn(ctx context.Context, by locator.Locator, scope dom.Element) ([]sandbox.Frame, error) {
	frames := c.tab.Frames()
	if scope.ID == 0 {
		// Every frame has these elements, and a script always means the main frame's.
		if by.Kind == "css" && slices.Contains([]string{"body", "html", ":root", "head", "title"}, by.Value) {
			return frames[:1], nil
		}
		return frames, nil
	}
	inside := []sandbox.Frame{scope.Doc.Frame}
	for _, frame := range frames[1:] {
		parent, _ := frame.Parent()
		contains := slices.Contains(inside, parent)
		if parent == scope.Doc.Frame {
			owner, err := dom.OwnerOf(ctx, frame)
			if err == nil {
				err = dom.Call(ctx, scope.Doc, page.ContainsElement, &contains, scope.ID, owner.ID)
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			contains = contains && err == nil
		}
		if contains {
			inside = append(inside, frame)
		}
	}
	return inside, nil
}

// revealAll looks for closed shadow roots in every frame. That is expensive, so one call does it at most twice a
// second.
func (c *call) revealAll(ctx context.Context) (revealed bool) {
	const interval = 500 * time.Millisecond
	if time.Since(c.lastReveal) < interval {
		return false
	}
	_ = dom.EachDocument(ctx, c.tab.Frames(), func(ctx context.Context, doc sandbox.Document) func() error {
		return func() error {
			fresh, err := dom.RevealClosedRoots(ctx, doc)
			revealed = revealed || fresh
			return err
		}
	})
	c.lastReveal = time.Now()
	return revealed
}

// elementAt returns the topmost element at a point of the viewport, looking into frames.
func (c *call) elementAt(ctx context.Context, at point) (dom.Element, error) {
	frame, viewport := c.tab.MainFrame(), true
	for {
		doc, err := frame.Document(ctx)
		if err != nil {
			return dom.Element{}, err
		}
		var hit struct {
			ID int `json:"id"`
			// Inside is the same point in the iframe's coordinates, if the element is an iframe.
			Inside *point `json:"inside"`
		}
		if err := dom.Call(ctx, doc, page.ElementAt, &hit, at, viewport); err != nil || hit.Inside == nil {
			return dom.Element{Doc: doc, ID: hit.ID}, err
		}
		if frame, err = dom.FrameIn(ctx, dom.Element{Doc: doc, ID: hit.ID}); err != nil {
			return dom.Element{}, err
		}
		at, viewport = *hit.Inside, false
	}
}

// describe names elements and their refs for an error message.
func describe(ctx context.Context, elements []dom.Element) string {
	var names []string
	for _, e := range elements {
		var name string
		if dom.Call(ctx, e.Doc, page.DescribeElement, &name, e.ID, len(elements) > 1) == nil {
			names = append(names, dom.ExpandRefs(e.Doc, name))
		}
	}
	return strings.Join(names, "; ")
}

func onlyHidden(ctx context.Context, target locator.Target, match dom.Element) *wire.Error {
	hint := "See what is visible with snapshotText()."
	_ = dom.Call(ctx, match.Doc, page.HiddenElementHint, &hint, match.ID)
	return wire.Errorf(wire.NotFound, "%s matches only hidden elements", target.Text).WithHint("%s", dom.ExpandRefs(match.Doc, hint))
}

func ambiguous(ctx context.Context, target locator.Target, matches []dom.Element) *wire.Error {
	const shown = 5
	list := describe(ctx, matches[:min(len(matches), shown)])
	if len(matches) > shown {
		list += fmt.Sprintf("; %d more", len(matches)-shown)
	}
	return wire.Errorf(wire.Ambiguous, "%s matches %d elements: %s", target.Text, len(matches), list).
		WithHint("Use one of the refs, or { selector, nth } or { selector, within }.")
}

// notFound returns the error for a target with no match, with the closest elements in its hint.
func (c *call) notFound(ctx context.Context, target locator.Target) *wire.Error {
	const shown = 3
	failure := wire.Errorf(wire.NotFound, "nothing matches %s on %s", target.Text, plain.Line(c.tab.URL(), 120))
	var candidates []dom.Element
	var names []string
	_ = dom.EachDocument(ctx, c.tab.Frames(), func(ctx context.Context, doc sandbox.Document) func() error {
		reply := dom.Send(ctx, doc, page.SimilarElements, target.Locator)
		return func() error {
			var found []struct {
				ID   int    `json:"id"`
				Name string `json:"name"`
			}
			err := reply.Wait(ctx, &found)
			for _, one := range found {
				candidates, names = append(candidates, dom.Element{Doc: doc, ID: one.ID}), append(names, one.Name)
			}
			return err
		}
	})
	wanted := target.Locator.Value
	if target.Locator.Name != nil {
		wanted = *target.Locator.Name
	}
	if target.Locator.Strict && len(c.tab.Frames()) > 1 && !target.Locator.LeavesDocument() {
		failure.Message += " (a locator enters an iframe only through frameLocator)"
	}
	var nearest []dom.Element
	for len(nearest) < shown && len(names) > 0 {
		name, near := suggest.Nearest(wanted, names)
		if !near && (len(nearest) > 0 || target.Locator.Kind == "css" || wanted == "") {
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

// callMain calls an entry point of the page code in the tab's main frame.
func (c *call) callMain(ctx context.Context, entry page.EntryPoint, result any, args ...any) error {
	doc, err := c.tab.MainFrame().Document(ctx)
	if err != nil {
		return err
	}
	return dom.Call(ctx, doc, entry, result, args...)
}
