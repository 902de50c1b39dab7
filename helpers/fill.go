package helpers

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
		doc: "Replaces the text of a field, a code editor or a rich text editor, and returns the new text as value. " +
			"The page may reformat the text, but if it drops characters, the error is rejected. The focus stays in the field.",
		example: "const { value } = await fillInput('label=Search', 'kimchi')",
		run: func(ctx context.Context, c *call) (any, error) {
			target, err := locator.ParseTarget(c.Named["target"])
			if err != nil {
				return nil, err
			}
			done, err := c.action.fill(ctx, target, c.Text("text"), c.Bool("clearFirst", true))
			return done.result, err
		},
	}, {
		name: "fillForm", classes: sendsInput, kind: acting, result: "Acted", errors: fieldErrors,
		params: []param{{"fields", "object", "maps each target to text, to true or false for a checkbox, or to one or more options of a list"}},
		doc: "Fills several fields in order, and returns their new values as value. " +
			"It stops at the first field that fails, checks them all again once they have lost the focus, and doesn't submit the form.",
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
	// Partial is set if an editor has more text than Value, which is what it has drawn.
	Partial bool `json:"partial"`
	// Terminal is set for a terminal, and Library for an editor of a library that the page code knows.
	Terminal bool `json:"terminal"`
	Library  bool `json:"library"`
	// NeedsEnter is set if the field takes a typed line break only as the Enter key.
	NeedsEnter bool `json:"needsEnter"`
	// Password and Card mark a value that must be hidden from the script.
	Password  bool   `json:"password"`
	Card      bool   `json:"card"`
	Described string `json:"described"`
}

// valueForScript returns the value that the script may see. It never sees a password, and sees card details only if it
// has just supplied the whole value. A part of an editor's text is not its value.
func (f fieldState) valueForScript(allGiven bool) any {
	if f.Password || f.Card && !allGiven || f.Partial {
		return nil
	}
	return f.Value
}

// readBack reads a field after input. It reports false if the field is gone, for example because the input submitted
// its form.
func (a *action) readBack(ctx context.Context, field dom.Element) (state fieldState, readable bool) {
	return a.readBackWith(ctx, field, page.ReadField)
}

func (a *action) readBackWith(ctx context.Context, field dom.Element, entry page.EntryPoint, rest ...any) (state fieldState, readable bool) {
	if a.watch.Seen().Navigating {
		return state, false
	}
	ctx, cancel := a.confirmationContext(ctx)
	defer cancel()
	err := dom.Call(ctx, field.Doc, entry, &state, append([]any{field.ID}, rest...)...)
	if err != nil && a.call.tab.Dialog() == nil && !field.Doc.Gone() {
		a.call.run.Notify("input", "the field could not be read back, because the page has replaced it or is busy")
	}
	return state, err == nil
}

func lostTextError(doc sandbox.Document, state fieldState, want string) *wire.Error {
	name := dom.ExpandRefs(doc, state.Described)
	failure := wire.Errorf(wire.Rejected, "%s reads %q after it was given %q", name, plain.Line(state.Value, 100), plain.Line(want, 100))
	if state.Password || state.Card {
		failure = wire.Errorf(wire.Rejected, "%s did not keep what it was given", name)
	}
	if readback.Shifted(want, state.Value) {
		return failure.WithHint("The field reads the last digits as decimals. Give the amount with all of its decimals, as in 25.00.")
	}
	return failure.WithHint("The page changed or refused part of it. Use the format that the field expects.")
}

// noteBlurredFields gives a notice if the action took the focus from a field, and the page then changed the value that an
// earlier action had reported. Reformatting gets none.
func (a *action) noteBlurredFields() {
	for _, report := range a.watch.Seen().Reports {
		var field struct {
			Name   string `json:"name"`
			Before string `json:"before"`
			After  string `json:"after"`
			Secret bool   `json:"secret"`
		}
		encoded, found := strings.CutPrefix(report, "blurred ")
		switch {
		case !found || json.Unmarshal([]byte(encoded), &field) != nil:
		case field.Secret:
			a.call.run.Notify("input", "the page changed the field %q when it lost the focus", a.clean(field.Name))
		case !readback.Kept(field.Before, "", field.After):
			a.call.run.Notify("input", "the page changed the field %q from %q to %q when it lost the focus", a.clean(field.Name), a.clean(field.Before), a.clean(field.After))
		}
	}
}

// preparedField is a field that is in view and focused, with its text selected.
type preparedField struct {
	readiness
	ID int `json:"id"`
	// Way is how to enter the value: "text" inserts it, "keys" presses every key, and "set" assigns it. "code", "rich"
	// and "block" are for a code editor, a rich text editor and one of several editable blocks. It is "frame"
	// if the target is an iframe that contains the field.
	Way   string     `json:"way"`
	Field fieldState `json:"field"`
	// Text is the text, converted to the format that the field accepts.
	Text string `json:"text"`
	// PickerOpen is set if a native list or picker is open and would receive the keys.
	PickerOpen bool `json:"pickerOpen"`
}

// filled describes a field that has been filled.
type filled struct {
	field     dom.Element
	way, text string
	after     fieldState
	// result is the value for the script.
	result any
}

func (a *action) fill(ctx context.Context, target locator.Target, text string, replace bool) (done filled, err error) {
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
			done = filled{field: dom.Element{Doc: found.Doc, ID: prepared.ID}, way: prepared.Way, text: prepared.Text}
			var after *fieldState
			if after, err = a.fillPrepared(ctx, g, done.field, prepared, replace); after != nil {
				done.after, done.result = *after, after.valueForScript(replace)
			}
		}
		return retryIfDetached(target, err)
	})
	return done, err
}

// fillPrepared fills a field that already has the focus and g's guard. It returns the field's new state, or nil if that
// can't be read.
func (a *action) fillPrepared(ctx context.Context, g *gesture, field dom.Element, prepared preparedField, replace bool) (*fieldState, error) {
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
	if text == "" && (!replace || before.Value == "" && !before.Partial) {
		return &before, nil
	}
	switch prepared.Way {
	case "set":
		return a.setValue(ctx, field, text)
	case "code":
		return a.fillCode(ctx, field, before, text, replace)
	case "rich", "block":
		return a.fillRich(ctx, g, field, prepared, replace)
	}
	return a.fillText(ctx, g, field, prepared, replace)
}

// fillText fills an input or a textarea.
func (a *action) fillText(ctx context.Context, g *gesture, field dom.Element, prepared preparedField, replace bool) (*fieldState, error) {
	before, text := prepared.Field, prepared.Text
	isKept := func(after fieldState) bool {
		if replace {
			return readback.Kept(text, before.Value, after.Value)
		}
		return readback.Gained(before.Value, after.Value, text)
	}
	// Many fields search or validate on keyup, and one real key press is enough for them.
	commands := keys.Type(text, 1)
	mayCollect := prepared.Way == "text" && !before.Multiline && mayCollectKeys(ctx, field, cmp.Or(text, before.Value))
	if mayCollect || prepared.Way == "keys" {
		commands = keys.Type(text, maxKeystrokes)
	}
	if text == "" {
		commands = keys.Backspace()
	}
	if old := utf8.RuneCountInString(before.Value); mayCollect && replace && old > 0 && old <= maxMaskLength {
		// Such a field forgets one character for each Backspace, whatever is selected.
		commands = slices.Concat(keys.ToEnd(runtime.GOOS), slices.Repeat(keys.Backspace(), old), keys.SelectAllSilently(), commands)
	}
	after, readable, err := a.enterText(ctx, g, field, commands, prepared.PickerOpen)
	if readable && !isKept(after) && a.movedBeside(ctx, field, after, text) {
		return &after, nil
	}
	if readable && !isKept(after) && replace && after.Focused && len(text) <= maxKeystrokes {
		after, readable, err = a.retype(ctx, field, text)
	}
	switch {
	case err != nil || !readable:
		return nil, err
	case !isKept(after):
		return nil, lostTextError(field.Doc, after, text)
	}
	return &after, a.checkAmount(ctx, field, after, text)
}

// movedBeside reports whether the page has taken the start of the text out of a field and shows it there, as tags or as
// the folders of a path. Typing the text again would then double them.
func (a *action) movedBeside(ctx context.Context, field dom.Element, after fieldState, text string) (moved bool) {
	parts := readback.TakenParts(text, after.Value)
	if len(parts) == 0 || after.Password || after.Card || !a.readIfPresent(ctx, field, page.ShowsBeside, &moved, parts) || !moved {
		return false
	}
	a.call.run.Notify("input", "the page moved %q out of %s, and shows it before the field", plain.Line(strings.Join(parts, ", "), 100), field.Ref())
	return true
}

// checkAmount returns an error if a field has made decimals of a whole number, as in 1.250 for 1250. It gives a notice
// if the page doesn't reveal which of the two it means.
func (a *action) checkAmount(ctx context.Context, field dom.Element, after fieldState, text string) error {
	number, isAmbiguous := readback.AsAmbiguous(text, after.Value)
	var evidence readback.Evidence
	if !isAmbiguous || after.Password || after.Card || !a.readIfPresent(ctx, field, page.AmountEvidence, &evidence) {
		return nil
	}
	switch isWhole, decided := number.Read(evidence); {
	case !isWhole:
		return lostTextError(field.Doc, after, text).WithHint("The field reads the last digits as decimals. Give the amount with all of its decimals.")
	case !decided:
		a.call.run.Notify("input", "%s reads %q, and the page doesn't show whether that means %.0f or %v", field.Ref(), plain.Line(after.Value, 100), number.Whole, number.Fraction)
	}
	return nil
}

// maxMaskLength is the length of the longest value that an input mask is expected to take, which is a spaced IBAN.
const maxMaskLength = 42

// mayCollectKeys reports whether a field may build its value from key events, as some input masks do. The listener of
// a framework is on the document, so a number or a code is always assumed to be such a case.
func mayCollectKeys(ctx context.Context, field dom.Element, text string) bool {
	if len(text) > maxMaskLength {
		return false
	}
	return strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLower) || !dom.FocusIgnoresKeys(ctx, field.Doc)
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
	if err := dom.Call(ctx, field.Doc, page.FindHitPoint, &inner, field.ID, hitOptions{CoveredToo: true, IgnoreMotion: true}); err != nil || inner.Point == nil {
		return err
	}
	_, _, err := a.call.toMainFrame(ctx, field.Doc.Frame, *inner.Point, hitOptions{IgnoreMotion: true})
	return err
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
	if err := dom.Call(ctx, field.Doc, page.SelectField, nil, field.ID, true); err != nil {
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
func (a *action) setValue(ctx context.Context, field dom.Element, text string) (*fieldState, error) {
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
	return &after, nil
}

// changeInPage calls page code that dispatches synthetic events. The policy and the effect apply as they do to real
// input.
func (a *action) changeInPage(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, args ...any) error {
	_, err := a.reportedChange(ctx, doc, entry, args...)
	return err
}

// reportedChange works like changeInPage, and returns the page code's reports.
func (a *action) reportedChange(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, args ...any) (reports, error) {
	if err := a.call.run.CheckSyntheticInput(ctx); err != nil {
		return nil, err
	}
	g := a.newGesture()
	defer g.cleanUp(ctx)
	confirmCtx, cancel := a.confirmationContext(ctx)
	defer cancel()
	reply := g.guard(ctx, doc, entry, args...)
	if refusal := reply.Refusal(); refusal != nil {
		return nil, refusal
	}
	a.effect = wire.Unknown
	sent := reply.Wait(confirmCtx, nil)
	switch seen := g.finish(ctx, sent, func(r reports) bool { return r.has("set") }); {
	case seen.has("set"):
		g.markCommitted()
		return seen, nil
	case wire.HasCode(sent, wire.StaleRef):
		g.markBlocked()
	}
	return nil, orInputNotSeen(sent)
}
