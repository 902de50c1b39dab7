package helpers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/readback"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

var fieldErrors = append(actionErrors[:7:7], wire.NotEditable, wire.Rejected)

func fieldHelpers() []helper {
	return []helper{{
		name: "fillInput", classes: sendsInput, kind: acting, result: "Acted", errors: fieldErrors,
		params:  []param{{"target", "Target", ""}, {"text", "string | number", "a date is 2027-03-09, a time 14:30, a colour #ff8800"}},
		options: []param{{"clearFirst", "boolean", "false appends to the existing text"}},
		doc: "Replaces the text of a field or rich text editor, and returns the new text as value. " +
			"The page may reformat the text, but if it drops characters, the error is rejected. The focus stays in the field.",
		example: "const { value } = await fillInput('label=Search', 'kimchi')",
		run: func(ctx context.Context, c *call) (any, error) {
			target, err := locator.ParseTarget(c.Named["target"])
			if err != nil {
				return nil, err
			}
			return c.action.fill(ctx, target, c.Text("text"), c.Bool("clearFirst", true))
		},
	}, {
		name: "fillForm", classes: sendsInput, kind: acting, result: "Acted", errors: fieldErrors,
		params: []param{{"fields", "object", "maps each target to text, to true or false for a checkbox, or to one or more options of a list"}},
		doc: "Fills several fields in order, and returns their new values as value. " +
			"It stops at the first field that fails, and doesn't submit the form.",
		example: "await fillForm({ 'label=Search': 'kimchi', 'label=Size': 'Large', 'label=Gift wrap': true })",
		run:     fillForm,
	}}
}

// fieldState is the state of a text field.
type fieldState struct {
	Value string `json:"value"`
	// Kept is the unselected part of Value, which typing would not replace.
	Kept      string `json:"kept"`
	Multiline bool   `json:"multiline"`
	Focused   bool   `json:"focused"`
	// Password and Card mark a value that must be hidden from the script.
	Password  bool   `json:"password"`
	Card      bool   `json:"card"`
	Described string `json:"described"`
}

// valueForScript returns the value that the script may see. It never sees a password, and sees card details only if it
// has just supplied the whole value.
func (f fieldState) valueForScript(allGiven bool) any {
	if f.Password || f.Card && !allGiven {
		return nil
	}
	return f.Value
}

// readBack reads a field after input. It reports false if the field is gone, for example because the input submitted
// its form.
func (a *action) readBack(ctx context.Context, field dom.Element) (state fieldState, readable bool) {
	if a.watch.Seen().Navigating {
		return state, false
	}
	ctx, cancel := a.confirmationContext(ctx)
	defer cancel()
	err := dom.Call(ctx, field.Doc, page.ReadField, &state, field.ID)
	if err != nil && a.call.tab.Dialog() == nil && !field.Doc.Gone() {
		a.call.run.Notify("input", "the field could not be read back, because the page has replaced it or is busy")
	}
	return state, err == nil
}

func lostTextError(doc sandbox.Document, state fieldState, want string) error {
	name := dom.ExpandRefs(doc, state.Described)
	failure := wire.Errorf(wire.Rejected, "%s reads %q after it was given %q", name, plain.Line(state.Value, 100), plain.Line(want, 100))
	if state.Password || state.Card {
		failure = wire.Errorf(wire.Rejected, "%s did not keep what it was given", name)
	}
	return failure.WithHint("The page changed or refused part of it. Use the format that the field expects.")
}

// preparedField is a field that is in view and focused, with its text selected.
type preparedField struct {
	readiness
	ID int `json:"id"`
	// Way is how to enter the value: "text" inserts it, "keys" presses every key, "rich" is for a rich text editor, and
	// "set" assigns it. It is "frame" if the target is an iframe that contains the field.
	Way   string     `json:"way"`
	Field fieldState `json:"field"`
	// Text is the text, converted to the format that the field accepts.
	Text string `json:"text"`
	// PickerOpen is set if a native list or picker is open and would receive the keys.
	PickerOpen bool `json:"pickerOpen"`
}

func (a *action) fill(ctx context.Context, target locator.Target, text string, replace bool) (value any, err error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	err = a.attempt(ctx, func(ctx context.Context) error {
		g := a.newGesture()
		defer g.cleanUp(ctx)
		var prepared preparedField
		found, err := a.call.locateFor(ctx, target, matchOptions{preferFields: true}, page.PrepareField, &prepared, text, replace, g.token)
		for err == nil && prepared.Way == "frame" {
			prepared = preparedField{}
			if found, err = fieldInFrame(ctx, found); err == nil {
				err = dom.Call(ctx, found.Doc, page.PrepareField, &prepared, found.ID, text, replace, g.token)
			}
		}
		if err == nil {
			err = prepared.notReady(found.Doc)
		}
		if err == nil {
			g.guarded = append(g.guarded, found.Doc)
			value, err = a.fillPrepared(ctx, g, dom.Element{Doc: found.Doc, ID: prepared.ID}, prepared, replace)
		}
		return retryIfDetached(target, err)
	})
	return value, err
}

// fillPrepared fills a field that already has the focus and g's guard.
func (a *action) fillPrepared(ctx context.Context, g *gesture, field dom.Element, prepared preparedField, replace bool) (any, error) {
	if field.Doc.Frame != a.call.tab.MainFrame() {
		if err := a.showThroughFrames(ctx, field); err != nil {
			return nil, err
		}
	}
	before, text := prepared.Field, prepared.Text
	a.noteTyped(before, text)
	if err := a.checkInput(ctx, sandbox.Editing, field, prepared.Control); err != nil {
		return nil, err
	}
	if text == "" && (!replace || before.Value == "") {
		return before.valueForScript(replace), nil
	}
	if prepared.Way == "set" {
		return a.setValue(ctx, field, text)
	}
	isKept := func(after fieldState) bool {
		if replace {
			return readback.Kept(text, before.Value, after.Value)
		}
		return readback.Gained(before.Value, after.Value, text)
	}
	after, readable, err := a.enterText(ctx, g, field, fillCommands(prepared.Way, text, replace), prepared.PickerOpen)
	if readable && !isKept(after) && replace && prepared.Way != "rich" && after.Focused && len(text) <= maxKeystrokes {
		after, readable, err = a.retype(ctx, field, text)
	}
	switch {
	case err != nil || !readable:
		return nil, err
	case !isKept(after):
		return nil, lostTextError(field.Doc, after, text)
	case prepared.Way == "rich" && strings.Contains(text, "\n"):
		// An editor that turns lines into blocks may leave its caret before the end.
		_ = dom.Call(ctx, field.Doc, page.CaretToEnd, nil)
	}
	return after.valueForScript(replace), nil
}

func fieldInFrame(ctx context.Context, owner dom.Element) (field dom.Element, err error) {
	frame, err := dom.FrameIn(ctx, owner)
	if err != nil {
		return field, err
	}
	if field.Doc, err = frame.Document(ctx); err == nil {
		err = dom.Call(ctx, field.Doc, page.SoleField, &field.ID)
	}
	return field, err
}

// showThroughFrames scrolls a field in an iframe into view. It returns a retryable error while an outer page covers the
// field.
func (a *action) showThroughFrames(ctx context.Context, field dom.Element) error {
	var inner struct {
		Point *point `json:"point"`
	}
	if err := dom.Call(ctx, field.Doc, page.FindHitPoint, &inner, field.ID, hitOptions{CoveredToo: true, Hurried: true}); err != nil || inner.Point == nil {
		return err
	}
	_, _, err := a.call.toMainFrame(ctx, field.Doc.Frame, *inner.Point, hitOptions{Hurried: true})
	return err
}

func fillCommands(way, text string, replace bool) []keys.Command {
	var commands []keys.Command
	if way == "rich" && replace {
		// An editor tracks its own selection, and its text may not all be in the DOM.
		selectAll, _ := keys.ParseChord("ControlOrMeta+a")
		commands = selectAll.Commands(runtime.GOOS)
	}
	switch {
	case text == "":
		return append(commands, keys.Backspace()...)
	case way == "rich":
		return append(commands, keys.InsertText(text))
	case way == "keys":
		return keys.Type(text, maxKeystrokes)
	}
	// Many fields search or validate on keyup, and one real key press is enough for them.
	return keys.Type(text, 1)
}

func (a *action) enterText(ctx context.Context, g *gesture, field dom.Element, commands []keys.Command, pickerOpen bool) (after fieldState, readable bool, err error) {
	before := a.effect
	g.field = field.ID
	misdirected, err := g.sendKeys(ctx, commands, anyInput, pickerOpen)
	if err != nil {
		return after, false, err
	}
	if misdirected && a.effect == before && before == wire.None {
		return after, false, retryableError(wire.Errorf(wire.NotEditable, "the page takes the focus away from the field, so nothing was typed").
			WithHint("Click the field, and check snapshotText() for what opens."))
	}
	if read := g.fieldAfter.Load(); read != nil {
		a.noteTyped(*read, read.Value)
		return *read, true, nil
	}
	after, readable = a.readBack(ctx, field)
	if misdirected && !readable && !a.watch.Seen().Navigating && !field.Doc.Gone() && a.call.tab.Dialog() == nil {
		return after, false, wire.Errorf(wire.Rejected, "the page removed the field before all of the text was typed").WithHint("Check snapshotText() for what replaced it.")
	}
	return after, readable, nil
}

// noteTyped records text typed into a password or card field, so that it is never saved in a note or a site tool.
func (a *action) noteTyped(field fieldState, text string) {
	if (field.Password || field.Card) && text != "" {
		a.secrets = append(a.secrets, text)
	}
}

// retype clears the field and types one key at a time, waiting for the page after each. Some input masks reject
// inserted text.
func (a *action) retype(ctx context.Context, field dom.Element, text string) (after fieldState, readable bool, err error) {
	if err := dom.Call(ctx, field.Doc, page.SelectField, nil, field.ID); err != nil {
		return after, false, err
	}
	steps := [][]keys.Command{keys.Backspace()}
	for _, character := range text {
		steps = append(steps, keys.Keystrokes(string(character)))
	}
	for _, step := range steps {
		if misdirected, err := a.sendKeys(ctx, field, step, anyInput); err != nil {
			return after, false, err
		} else if misdirected || a.call.tab.Dialog() != nil {
			break
		}
	}
	after, readable = a.readBack(ctx, field)
	return after, readable, nil
}

// setValue assigns the value of a date, range or colour input, where typing depends on the locale or is impossible.
func (a *action) setValue(ctx context.Context, field dom.Element, text string) (any, error) {
	if err := a.changeInPage(ctx, field.Doc, page.SetValue, field.ID, text); err != nil {
		return nil, err
	}
	after, readable := a.readBack(ctx, field)
	switch {
	case !readable:
		return nil, nil
	case after.Value != text:
		return nil, lostTextError(field.Doc, after, text)
	}
	return after.valueForScript(true), nil
}

// changeInPage calls page code that dispatches synthetic events. The policy and the effect apply as they do to real
// input.
func (a *action) changeInPage(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, args ...any) error {
	if err := a.call.run.CheckSyntheticInput(ctx); err != nil {
		return err
	}
	g := a.newGesture()
	defer g.cleanUp(ctx)
	confirmCtx, cancel := a.confirmationContext(ctx)
	defer cancel()
	reply := g.guard(ctx, doc, entry, args...)
	if refusal := reply.Refusal(); refusal != nil {
		return refusal
	}
	a.effect = wire.Unknown
	sent := reply.Wait(confirmCtx, nil)
	switch seen := g.finish(ctx, sent, func(r reports) bool { return r.has("set") }); {
	case seen.has("set"):
		g.markCommitted()
		return nil
	case wire.HasCode(sent, wire.StaleRef):
		g.markBlocked()
	}
	return orInputNotSeen(sent)
}

func fillForm(ctx context.Context, c *call) (any, error) {
	entries, err := formEntries(c.Named["fields"])
	if err != nil {
		return nil, err
	}
	values := bytes.NewBufferString("{")
	for i, entry := range entries {
		c.startClock()
		value, err := c.action.setField(ctx, entry.target, entry.value)
		if err == nil && i < len(entries)-1 {
			_, err = c.action.watch.Settle(ctx, c.Seconds("timeout", loadTimeout))
		}
		if err != nil {
			failure := *toWireError(err)
			failure.Message = fmt.Sprintf("field %d of %d, %s: %s", i+1, len(entries), entry.target.Text, failure.Message)
			return nil, &failure
		}
		pair, _ := wire.Marshal(map[string]any{entry.key: value})
		values.WriteString(strings.Repeat(",", min(i, 1)) + string(pair[1:len(pair)-1]))
	}
	return json.RawMessage(values.String() + "}"), nil
}

type formEntry struct {
	key    string
	target locator.Target
	value  json.RawMessage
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
func (a *action) setField(ctx context.Context, target locator.Target, value json.RawMessage) (any, error) {
	if args.TypeOf(value) == "boolean" {
		return a.setChecked(ctx, target, args.Decode(value, false))
	}
	isList := false
	err := a.attempt(ctx, func(ctx context.Context) error {
		found, err := a.call.locate(ctx, target, matchOptions{preferFields: true, includeHidden: true})
		if err == nil {
			err = dom.Call(ctx, found.Doc, page.IsList, &isList, found.ID)
		}
		return retryIfDetached(target, err)
	})
	switch {
	case err != nil:
		return nil, err
	case isList || args.TypeOf(value) == "array":
		return a.selectOption(ctx, target, args.Texts(value))
	}
	return a.fill(ctx, target, args.Text(value), true)
}
