package helpers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/readback"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// comboboxBlurDelay is how long a combobox is given to discard its text. Many wait after they lose the focus, in case
// that was caused by a click on one of their options.
const comboboxBlurDelay = 300 * time.Millisecond

func fillForm(ctx context.Context, c *call) (any, error) {
	entries, err := formEntries(c.Named["fields"])
	if err != nil {
		return nil, err
	}
	a := c.action
	inField := func(i int, err error) error {
		failure := *toWireError(err)
		failure.Message = fmt.Sprintf("field %d of %d, %s: %s", i+1, len(entries), entries[i].target.Text, failure.Message)
		return &failure
	}
	var checkAt time.Time
	for i := range entries {
		c.startClock()
		err := a.setField(ctx, &entries[i])
		if a.settleBy = (time.Time{}); err == nil && i < len(entries)-1 {
			_, err = a.watch.Settle(ctx, c.Seconds("timeout", loadTimeout))
		}
		if err != nil {
			return nil, inField(i, err)
		}
		if i > 0 && entries[i-1].way == "keys" {
			checkAt = time.Now().Add(comboboxBlurDelay)
		}
	}
	blurred, err := a.blurLastField(ctx, entries)
	if err != nil {
		return nil, err
	}
	if blurred != nil && blurred.way == "keys" {
		checkAt = time.Now().Add(comboboxBlurDelay)
	}
	if err := pause(ctx, time.Until(checkAt), nil); err != nil {
		return nil, err
	}
	values := bytes.NewBufferString("{")
	for i := range entries {
		entry := &entries[i]
		if !slices.ContainsFunc(entries[i+1:], func(other formEntry) bool { return other.field == entry.field }) {
			if err := a.checkAgain(ctx, entry); err != nil {
				return nil, inField(i, err)
			}
		}
		pair, _ := wire.Marshal(map[string]any{entry.key: entry.result})
		values.WriteString(strings.Repeat(",", min(i, 1)) + string(pair[1:len(pair)-1]))
	}
	if blurred != nil {
		err = a.refocus(ctx, blurred)
	}
	return json.RawMessage(values.String() + "}"), err
}

// blurLastField takes the focus from the input or textarea that was filled last, so that the page does now what it would
// otherwise do at the script's next click. It returns that field's entry, or nil if it left the focus alone.
func (a *action) blurLastField(ctx context.Context, entries []formEntry) (*formEntry, error) {
	if a.effect != wire.Committed {
		return nil, nil
	}
	if err := a.awaitCausedWork(ctx); err != nil {
		return nil, err
	}
	var last *formEntry
	for i := range entries {
		if slices.Contains([]string{"text", "keys", "set"}, entries[i].way) {
			last = &entries[i]
		}
	}
	var now fieldState
	if last == nil || !a.readIfPresent(ctx, last.field, page.ReadField, &now) || !now.Focused {
		return nil, nil
	}
	// The script may be about to click a suggestion, which would be gone.
	if offers := false; a.readIfPresent(ctx, last.field, page.OffersSuggestion, &offers) && offers {
		a.call.run.Notify("input", "%s shows suggestions and none is chosen, so the page may not keep its text; to choose one, use selectOption", last.field.Ref())
		last.result, last.filled = nil, filled{field: last.field}
		return nil, nil
	}
	if err := a.changeInPage(ctx, last.field.Doc, page.BlurField, last.field.ID); err != nil {
		return nil, err
	}
	return last, a.awaitCausedWork(ctx)
}

// refocus gives a field the focus back, so that Enter submits its form. It fills it again if the focus empties it.
func (a *action) refocus(ctx context.Context, entry *formEntry) error {
	var now fieldState
	if !a.readIfPresent(ctx, entry.field, page.RefocusField, &now) || now.Value != "" || entry.after.Value == "" {
		return nil
	}
	a.call.startClock()
	_, err := a.fill(ctx, entry.target, entry.text, true)
	return err
}

type formEntry struct {
	key    string
	target locator.Target
	value  json.RawMessage
	filled
	// choice is the state of a checkbox or a native list just after it was set.
	choice string
}

// formEntries parses the fields in the script's order, because filling one field may reveal the next.
func formEntries(fields json.RawMessage) (entries []formEntry, err error) {
	decoder := json.NewDecoder(bytes.NewReader(fields))
	for _, err = decoder.Token(); err == nil && decoder.More(); {
		var entry formEntry
		key, _ := decoder.Token()
		entry.key, _ = key.(string)
		if err := decoder.Decode(&entry.value); err != nil {
			return nil, err
		}
		if !args.Accepts("string | number | boolean | string[] | number[]", entry.value) {
			return nil, wire.Errorf(wire.BadArgument, "fillForm: the value for %s must be text, true, false or a list of options, not %s", plain.Line(entry.key, 60), args.Describe(entry.value))
		}
		entry.target.Text = plain.Line(entry.key, 120)
		entry.target.Locator, err = locator.Parse(entry.key)
		entries = append(entries, entry)
	}
	return entries, err
}

// setField sets a checkbox, list or text field, depending on the value and the element.
func (a *action) setField(ctx context.Context, entry *formEntry) error {
	target, value := entry.target, entry.value
	isList := false
	err := a.attempt(ctx, func(ctx context.Context) (err error) {
		entry.field, err = a.call.locate(ctx, target, matchOptions{preferFields: true, includeHidden: true})
		if err == nil {
			err = dom.Call(ctx, entry.field.Doc, page.IsList, &isList, entry.field.ID)
		}
		return retryIfDetached(target, err)
	})
	switch {
	case err != nil:
		return err
	case args.TypeOf(value) == "boolean":
		entry.result, err = a.setChecked(ctx, target, args.Decode(value, false))
	case isList || args.TypeOf(value) == "array":
		entry.result, err = a.selectOption(ctx, target, args.Texts(value))
	default:
		entry.filled, err = a.fill(ctx, target, args.Text(value), true)
		return err
	}
	if err == nil {
		a.readIfPresent(ctx, entry.field, page.ChoiceState, &entry.choice)
	}
	return err
}

// checkAgain returns an error if a field lost its value when the focus left it, or when a later field was set. If the
// value was only reformatted, it updates the entry's result.
func (a *action) checkAgain(ctx context.Context, entry *formEntry) error {
	if entry.way == "" {
		var now string
		if entry.choice != "" && a.readIfPresent(ctx, entry.field, page.ChoiceState, &now) && now != entry.choice {
			return wire.Errorf(wire.Rejected, "the page changed it again when a later field was set").WithHint("Set it after the fields that it depends on.")
		}
		return nil
	}
	var now fieldState
	if entry.way == "code" || !a.readIfPresent(ctx, entry.field, page.ReadField, &now) || now.Value == entry.after.Value {
		return nil
	}
	if !readback.Kept(entry.text, "", now.Value) {
		return lostTextError(entry.field.Doc, now, entry.text).
			WithHint("The page changed it after the focus left. If it suggests options, use selectOption. If it depends on another field, fill that first.")
	}
	a.noteTyped(now, now.Value)
	entry.result = now.valueForScript(true)
	return a.checkAmount(ctx, entry.field, now, entry.text)
}

// readIfPresent calls page code on a field. It reports false if the field is gone, or the page can't answer.
func (a *action) readIfPresent(ctx context.Context, field dom.Element, entry page.EntryPoint, result any, rest ...any) bool {
	if a.watch.Seen().Navigating || a.call.tab.Dialog() != nil {
		return false
	}
	ctx, cancel := a.confirmationContext(ctx)
	defer cancel()
	return dom.Call(ctx, field.Doc, entry, result, append([]any{field.ID}, rest...)...) == nil
}
