package helpers

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func choiceHelpers() []helper {
	return []helper{{
		name: "selectOption", classes: sendsInput, kind: acting, result: "Acted", errors: fieldErrors,
		params: []param{{"target", "Target", ""}, {"option", "string | number | string[] | number[]", "a label or a value, or several for a multi-select list"}},
		doc: "Selects an option in a <select>, or opens a custom list and clicks the option, scrolling to it if it isn't drawn yet. " +
			"The selection is read back and returned as value. If the option doesn't exist, the error lists those that do.",
		example: "await selectOption('label=Size', 'Large')",
		run: func(ctx context.Context, c *call) (any, error) {
			target, err := locator.ParseTarget(c.Named["target"])
			if err != nil {
				return nil, err
			}
			return c.action.selectOption(ctx, target, c.Texts("option"))
		},
	}, {
		name: "setChecked", classes: sendsInput, kind: acting, result: "Acted", errors: fieldErrors,
		params: []param{{"target", "Target", ""}, {"on?", "boolean", "true by default"}},
		doc: "Clicks a checkbox, radio button or switch to give it the wanted state. If it already has that state, the effect is none. " +
			"If the page undoes the change, the error is rejected.",
		example: "await setChecked('label=Gift wrap', true)",
		run: func(ctx context.Context, c *call) (any, error) {
			target, err := locator.ParseTarget(c.Named["target"])
			if err != nil {
				return nil, err
			}
			return c.action.setChecked(ctx, target, c.Bool("on", true))
		},
	}}
}

var leftButton = mouse{button: input.MouseButtonLeft}

// checkState is the state of a checkbox, radio button or switch.
type checkState struct {
	ID        int    `json:"id"`
	Checked   bool   `json:"checked"`
	Mixed     bool   `json:"mixed"`
	Radio     bool   `json:"radio"`
	Described string `json:"described"`
}

// stateTimeout is how long a page may take to render a control's new state.
const stateTimeout = time.Second

func (a *action) setChecked(ctx context.Context, target locator.Target, on bool) (any, error) {
	c := a.call
	var box dom.Element
	var state checkState
	read := func(ctx context.Context) (err error) {
		if box, err = c.locate(ctx, target, matchOptions{preferFields: true}); err == nil {
			err = dom.Call(ctx, box.Doc, page.CheckState, &state, box.ID)
		}
		return retryIfDetached(target, err)
	}
	isSet := func() bool { return state.Checked == on && !state.Mixed }
	if err := a.attempt(ctx, read); err != nil || isSet() {
		return on, err
	}
	if state.Radio && !on {
		return nil, wire.Errorf(wire.BadArgument, "%s is a radio button, which can't be unchecked", dom.ExpandRefs(box.Doc, state.Described)).WithHint("Select another button in its group.")
	}
	// The first click on an indeterminate checkbox may set the opposite state.
	for clicks := 1 + bit(state.Mixed); clicks > 0 && !isSet(); clicks-- {
		err := a.clickWhenReady(ctx, leftButton, 1, func(ctx context.Context, options hitOptions) (hitPoint, error) {
			if err := read(ctx); err != nil {
				return hitPoint{}, err
			}
			at, err := c.hitPointOf(ctx, dom.Element{Doc: box.Doc, ID: state.ID}, options)
			return at, retryIfDetached(target, err)
		})
		if err != nil {
			return nil, err
		}
		wasMixed := state.Mixed
		if known := a.awaitState(ctx, func(ctx context.Context) (bool, error) {
			err := dom.Call(ctx, box.Doc, page.CheckState, &state, state.ID)
			if wire.HasCode(err, wire.StaleRef) {
				err = read(ctx)
			}
			return isSet() || wasMixed && !state.Mixed, err
		}); !known {
			return nil, nil
		}
	}
	if !isSet() {
		return nil, wire.Errorf(wire.Rejected, "%s was clicked, but is still %s", dom.ExpandRefs(box.Doc, state.Described), map[bool]string{true: "off", false: "on"}[on]).
			WithHint("The page undid the change. Check snapshotText() for the reason.")
	}
	return on, nil
}

// awaitState polls a control until it changes or stateTimeout passes. It reports false if the control can no longer be
// read. A busy page has the call's timeout to answer.
func (a *action) awaitState(ctx context.Context, read func(context.Context) (changed bool, err error)) (known bool) {
	c := a.call
	c.startClock()
	_ = c.retry(ctx, time.Now().Add(min(stateTimeout, max(c.timeout(), pollInterval))), func(ctx context.Context) error {
		if a.watch.Seen().Navigating {
			known = false
			return nil
		}
		changed, err := read(ctx)
		if wire.HasCode(err, wire.Timeout) && !a.watch.Seen().Navigating {
			c.run.Notify("input", "the choice could not be read back, because the page is busy")
		}
		if known = err == nil; changed || !known {
			return nil
		}
		return retryableError(wire.Errorf(wire.Rejected, "unchanged"))
	})
	return known
}

// listState describes a list and the wanted options in it.
type listState struct {
	readiness
	ID     int  `json:"id"`
	Native bool `json:"native"`
	// Indexes are the positions of the wanted options in a <select>. Chosen is set if exactly those are selected.
	Indexes   []int  `json:"indexes"`
	Chosen    bool   `json:"chosen"`
	Value     any    `json:"value"`
	Described string `json:"described"`
	// StaleWidget is the widget of a hidden <select>, if it still shows the previous option instead of Label.
	StaleWidget int    `json:"staleWidget"`
	Label       string `json:"label"`
	// Offered is set if a custom list still shows the option.
	Offered bool `json:"offered"`
}

func (a *action) selectOption(ctx context.Context, target locator.Target, wanted []string) (any, error) {
	var list dom.Element
	var state listState
	err := a.attempt(ctx, func(ctx context.Context) (err error) {
		// Many styled lists keep a hidden <select> and follow its changes.
		if list, err = a.call.locate(ctx, target, matchOptions{preferFields: true, includeHidden: true}); err != nil {
			return err
		}
		state = listState{}
		if err := dom.Call(ctx, list.Doc, page.PrepareList, &state, list.ID, wanted); err != nil {
			return retryIfDetached(target, err)
		}
		if err := state.notReady(list.Doc); err != nil || !state.Native || state.Chosen {
			return err
		}
		list.ID = state.ID
		if err := a.checkInput(ctx, sandbox.Editing, list, state.Control); err != nil {
			return err
		}
		return retryIfDetached(target, a.changeInPage(ctx, list.Doc, page.SelectNativeOptions, list.ID, state.Indexes))
	})
	switch {
	case err != nil || state.Chosen:
		return state.Value, err
	case !state.Native:
		return a.pickFromCustomList(ctx, dom.Element{Doc: list.Doc, ID: state.ID}, wanted)
	}
	known := a.awaitState(ctx, func(ctx context.Context) (bool, error) {
		err := dom.Call(ctx, list.Doc, page.ReadList, &state, list.ID, state.Indexes)
		if wire.HasCode(err, wire.StaleRef) {
			err = a.readRedrawnList(ctx, target, wanted, &state)
		}
		return state.Chosen && state.StaleWidget == 0, err
	})
	if !known {
		return nil, nil
	}
	if state.Chosen && state.StaleWidget != 0 {
		if err := a.pickInWidget(ctx, list, &state); err != nil {
			return nil, err
		}
	}
	if !state.Chosen {
		return nil, undoneChoiceError(list, state, wanted)
	}
	return state.Value, nil
}

// pickInWidget repeats a choice in the widget of a hidden <select> that doesn't follow the select's changes.
func (a *action) pickInWidget(ctx context.Context, list dom.Element, state *listState) error {
	if err := dom.Call(ctx, list.Doc, page.RestoreSelection, nil, list.ID); err != nil {
		return err
	}
	if _, err := a.pickFromCustomList(ctx, dom.Element{Doc: list.Doc, ID: state.StaleWidget}, []string{state.Label}); err != nil {
		return err
	}
	return dom.Call(ctx, list.Doc, page.ReadList, state, list.ID, state.Indexes)
}

// readRedrawnList finds the list again after the page has replaced it, and reads whether the wanted options are
// selected.
func (a *action) readRedrawnList(ctx context.Context, target locator.Target, wanted []string, state *listState) error {
	list, err := a.call.locate(ctx, target, matchOptions{preferFields: true, includeHidden: true})
	if err != nil {
		return err
	}
	var now listState
	if err := dom.Call(ctx, list.Doc, page.PrepareList, &now, list.ID, wanted); err != nil {
		return err
	}
	if !now.Native {
		return sandbox.ErrDocumentGone
	}
	state.Chosen, state.Value, state.Described, state.StaleWidget = now.Chosen, now.Value, now.Described, 0
	return nil
}

func undoneChoiceError(list dom.Element, state listState, wanted []string) error {
	return wire.Errorf(wire.Rejected, "%s doesn't show %q after it was chosen", dom.ExpandRefs(list.Doc, state.Described), plain.Line(strings.Join(wanted, ", "), 100)).
		WithHint("The page undid the change. Check snapshotText() for the reason.")
}

// customOption is an item of a custom list.
type customOption struct {
	readiness
	// ID is 0 while the list is closed, or if the option is selected and no longer offered.
	ID    int    `json:"id"`
	Label string `json:"label"`
	// Marked is set if it looks selected, and Selected if it also has a chip or its list says that it takes several options.
	Marked   bool `json:"marked"`
	Selected bool `json:"selected"`
}

// maxSearchTime is how long the page scrolls through a list in one attempt, so that it stops soon after a cancellation.
const maxSearchTime = time.Second

func (a *action) pickFromCustomList(ctx context.Context, list dom.Element, wanted []string) (any, error) {
	c := a.call
	clickOn := func(find func(context.Context) (int, error)) error {
		return a.clickWhenReady(ctx, leftButton, 1, func(ctx context.Context, options hitOptions) (hitPoint, error) {
			id, err := find(ctx)
			if err != nil {
				return hitPoint{}, err
			}
			at, err := c.hitPointOf(ctx, dom.Element{Doc: list.Doc, ID: id}, options)
			return at, retryIfDetached(locator.Target{Text: "the list"}, err)
		})
	}
	var labels []string
	var state listState
	for _, one := range wanted {
		c.startClock()
		var option customOption
		findOption := func(ctx context.Context) (int, error) {
			option = customOption{}
			searchTime := min(time.Until(c.deadline), maxSearchTime)
			if err := dom.Call(ctx, list.Doc, page.FindOption, &option, list.ID, one, searchTime.Milliseconds()); err != nil {
				return 0, err
			}
			return option.ID, option.notReady(list.Doc)
		}
		var open bool
		if err := dom.Call(ctx, list.Doc, page.BeginChoice, &open, list.ID); err != nil {
			return nil, err
		}
		if !open {
			if err := clickOn(func(context.Context) (int, error) { return list.ID, nil }); err != nil {
				return nil, err
			}
		}
		if err := a.attempt(ctx, func(ctx context.Context) error { _, err := findOption(ctx); return err }); err != nil {
			return nil, err
		}
		// A multi-select list that doesn't say that it is one deselects a marked option, which then needs a second click.
		for clicksLeft := bit(option.Marked && !option.Selected); ; clicksLeft-- {
			if !option.Selected {
				c.startClock()
				if err := clickOn(findOption); err != nil {
					return nil, err
				}
			}
			state = listState{}
			known := a.awaitState(ctx, func(ctx context.Context) (bool, error) {
				err := dom.Call(ctx, list.Doc, page.ReadCustomList, &state, list.ID, option.ID, option.Label)
				return state.Chosen, err
			})
			if !known || state.Chosen {
				break
			}
			if clicksLeft == 0 || !state.Offered {
				return nil, undoneChoiceError(list, state, []string{one})
			}
		}
		labels = append(labels, option.Label)
	}
	if state.Offered {
		if err := a.noteOpenList(ctx, list); err != nil {
			return nil, err
		}
	}
	if len(labels) == 1 {
		return labels[0], nil
	}
	return slices.Clip(labels), nil
}

// noteOpenList gives a notice if a list stays open after a choice. It isn't closed, as it may have a button to confirm.
func (a *action) noteOpenList(ctx context.Context, list dom.Element) error {
	if err := a.awaitCausedWork(ctx); err != nil {
		return err
	}
	if open := false; a.readIfPresent(ctx, list, page.IsListOpen, &open) && open {
		a.call.run.Notify("input", "the list %s is still open, and the page may apply the choice only when it closes; click it again or click outside it", list.Ref())
	}
	return nil
}
