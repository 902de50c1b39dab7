package helpers

import (
	"context"
	"slices"
	"strconv"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// locateStrict looks once for the one element that a Playwright locator matches. Hidden matches count.
func (c *call) locateStrict(ctx context.Context, target locator.Target, options matchOptions) (dom.Element, error) {
	found, err := c.matchStrict(ctx, target)
	switch {
	case err != nil:
		return dom.Element{}, err
	case len(found.IDs) == 0:
		return dom.Element{}, retryable(func(ctx context.Context) *wire.Error { return c.notFound(ctx, target) })
	case len(found.IDs) > 1 && !options.allowMany:
		return dom.Element{}, strictViolation(ctx, target, found)
	}
	match := dom.Element{Doc: found.doc, ID: found.IDs[0]}
	if !options.includeHidden && (found.Hidden || !dom.FrameIsShown(ctx, found.doc.Frame)) {
		return dom.Element{}, retryable(func(ctx context.Context) *wire.Error { return onlyHidden(ctx, target, match) })
	}
	return match, nil
}

// matchStrict returns every match of a Playwright locator. It enters a frame only at a step that says so.
func (c *call) matchStrict(ctx context.Context, target locator.Target) (found frameMatches, err error) {
	steps, frame, within := target.Locator.Steps, c.tab.MainFrame(), 0
	switch first := steps[0]; first.Kind {
	case "document":
		frames := c.tab.Frames()
		i := slices.IndexFunc(frames, func(frame sandbox.Frame) bool { return string(frame.ID()) == first.Value })
		if i < 0 {
			return found, wire.Errorf(wire.StaleRef, "the frame has been removed from the page").WithHint("Use page.frameLocator(selector), which finds it again.")
		}
		steps, frame = steps[1:], frames[i]
	case "ref":
		ref, _ := strconv.Atoi(first.Value)
		doc, id, err := c.run.Element(ctx, ref)
		if err != nil {
			return found, err
		}
		if doc.Frame.Tab != c.tab {
			return found, wire.Errorf(wire.NotFound, "@%d is in tab %s, not in this one", ref, doc.Frame.Tab.ID())
		}
		steps, frame, within = steps[1:], doc.Frame, id
	}
	for {
		end := slices.IndexFunc(steps, func(step locator.Step) bool { return step.Kind == "frame" })
		if end < 0 {
			end = len(steps)
		}
		found = frameMatches{}
		if found.doc, err = frame.Document(ctx); err != nil {
			return found, err
		}
		by := locator.Locator{Kind: "steps", Steps: steps[:end], Strict: true}
		if err := dom.Call(ctx, found.doc, page.QueryLocator, &found, by, within, false); err != nil || end == len(steps) || len(found.IDs) == 0 {
			return found, err
		}
		if len(found.IDs) > 1 {
			return found, strictViolation(ctx, target, found)
		}
		if frame, err = dom.FrameIn(ctx, dom.Element{Doc: found.doc, ID: found.IDs[0]}); err != nil {
			// The element is no iframe, or its frame isn't attached yet.
			return frameMatches{}, context.Cause(ctx)
		}
		steps, within = steps[end+1:], 0
	}
}

func strictViolation(ctx context.Context, target locator.Target, found frameMatches) *wire.Error {
	matches := make([]dom.Element, len(found.IDs))
	for i, id := range found.IDs {
		matches[i] = dom.Element{Doc: found.doc, ID: id}
	}
	target.Text = "strict mode violation: " + target.Text
	return ambiguous(ctx, target, matches).WithHint("Narrow it with { exact: true }, .filter({ hasText }), .filter({ visible: true }), .first() or .nth(i).")
}
