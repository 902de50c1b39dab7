package helpers

import (
	"context"
	"encoding/json"
	"slices"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
)

// playwrightHelpers returns what the page object in runtime/js/playwright needs besides the documented helpers.
func playwrightHelpers() []helper {
	return []helper{{
		// readLocator returns a property of each match. locate/properties.js lists the properties.
		name: "readLocator", classes: reads, kind: reading, unlisted: true,
		params:  []param{{"target", "Target", ""}, {"property", "string", ""}, {"name?", "string", "of an attribute or a style"}},
		options: []param{{"matches", "'all' | 'atMostOne' | 'one'", "one waits for a match"}},
		run:     readLocator,
	}, {
		name: "listFrames", classes: reads, kind: onTab, unlisted: true, run: listFrames,
	}, {
		name: "noteDismissedDialog", classes: reads, unlisted: true,
		run: func(_ context.Context, c *call) (any, error) {
			c.run.Notify("dialog", "the dialog was dismissed, as nothing listens for it; to accept, first call page.once('dialog', dialog => dialog.accept())")
			return nothing{}, nil
		},
	}, {
		name: "openBlankTab", classes: navigates, unlisted: true, opensPage: true,
		run: func(ctx context.Context, c *call) (any, error) {
			tab, err := c.run.NewTab(ctx)
			if err != nil {
				return nil, err
			}
			tab.Activate()
			return tab.ID(), nil
		},
	}}
}

func readLocator(ctx context.Context, c *call) (any, error) {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	if target.Locator == nil || !target.Locator.Strict {
		return nil, c.helper.badArgument("the target must be a locator")
	}
	var result struct {
		Values []json.RawMessage `json:"values"`
		Frame  string            `json:"frame"`
	}
	err = c.retry(ctx, c.deadline, func(ctx context.Context) error {
		result.Values = []json.RawMessage{}
		found, err := c.matchStrict(ctx, target)
		switch {
		case err != nil:
			return err
		case len(found.IDs) > 1 && c.Text("matches") != "all":
			return strictViolation(ctx, target, found)
		case len(found.IDs) == 0 && c.Text("matches") == "one":
			return retryable(func(ctx context.Context) *wire.Error { return c.notFound(ctx, target) })
		case len(found.IDs) == 0:
			return nil
		}
		result.Frame = string(found.doc.Frame.ID())
		result.Values, err = c.readProperty(ctx, found)
		return retryIfDetached(target, err)
	})
	return result, err
}

func (c *call) readProperty(ctx context.Context, found frameMatches) (values []json.RawMessage, err error) {
	property := c.Text("property")
	if property == "ref" || property == "count" {
		for _, id := range found.IDs {
			if property == "ref" {
				id = found.doc.Ref(id)
			}
			encoded, _ := json.Marshal(id)
			values = append(values, encoded)
		}
		return values, nil
	}
	// The page may have copied the password anywhere in its markup, in any encoding.
	if found.doc.KnowsPassword() && !slices.Contains([]string{"visible", "enabled", "editable", "checked", "focused", "box", "innerText", "readyState"}, property) {
		return nil, wire.Errorf(wire.Denied, "this page was given a password, so only what it shows can be read").
			WithHint("Use innerText(), getText() or snapshotText().")
	}
	err = dom.Call(ctx, found.doc, page.ReadProperty, &values, found.IDs, property, c.Text("name"))
	if err == nil && property == "visible" && !dom.FrameIsShown(ctx, found.doc.Frame) {
		values = slices.Repeat([]json.RawMessage{json.RawMessage("false")}, len(values))
	}
	return values, err
}

func listFrames(ctx context.Context, c *call) (any, error) {
	type listed struct {
		ID     string `json:"id"`
		URL    string `json:"url"`
		Name   string `json:"name"`
		Parent string `json:"parent,omitempty"`
	}
	ctx, cancel := context.WithTimeout(ctx, replyGrace)
	defer cancel()
	var frames []listed
	for _, frame := range c.tab.Frames() {
		entry := listed{ID: string(frame.ID()), URL: frame.URL()}
		if parent, inner := frame.Parent(); inner {
			entry.Parent = string(parent.ID())
			var names []string
			if owner, err := dom.OwnerOf(ctx, frame); err == nil && dom.Call(ctx, owner.Doc, page.ReadProperty, &names, []int{owner.ID}, "frameName", "") == nil {
				entry.Name = names[0]
			}
		}
		frames = append(frames, entry)
	}
	return frames, nil
}
