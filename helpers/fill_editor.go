package helpers

import (
	"context"
	"runtime"
	"strings"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/readback"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// fillRich fills a rich text editor, or one block of a block editor. It inserts the text instead of pasting it, because
// these editors drop the blank lines of a paste and convert its Markdown.
func (a *action) fillRich(ctx context.Context, g *gesture, field dom.Element, prepared preparedField, replace bool) (*fieldState, error) {
	before, text := prepared.Field, prepared.Text
	insert := []keys.Command{keys.InsertText(text)}
	if text == "" {
		insert = keys.Backspace()
	}
	// An editor tracks its own selection, so it gets the shortcut that selects all. A block doesn't, as its text is
	// already selected and the shortcut would extend that to every block.
	commands := insert
	if replace && prepared.Way == "rich" && before.Value != "" {
		commands = append(keys.SelectAll(runtime.GOOS), insert...)
	} else if err := dom.Call(ctx, field.Doc, page.NextTask, nil); err != nil {
		return nil, err
	}
	isKept := func(after fieldState) bool {
		if replace {
			return readback.KeptLines(text, after.Value)
		}
		return readback.Gained(before.Value, after.Value, text)
	}
	after, readable, err := a.enterText(ctx, g, field, commands, prepared.PickerOpen)
	if _, isPart := readback.DrawnPart(text, after.Value); isPart && !isKept(after) && a.readIfPresent(ctx, field, page.HasUndrawnLines, &after.Partial) && after.Partial {
		return &after, a.checkCode(field.Doc, after, text)
	}
	if readable && !isKept(after) && replace && after.Focused {
		// Try the other way to select.
		if commands = insert; prepared.Way == "block" {
			commands = append(keys.SelectAll(runtime.GOOS), insert...)
		}
		if err = dom.Call(ctx, field.Doc, page.SelectField, nil, field.ID, prepared.Way == "rich"); err == nil {
			_, err = a.sendKeys(ctx, field, commands, anyInput)
		}
		after, readable = a.readBack(ctx, field)
	}
	switch {
	case err != nil || !readable:
		return nil, err
	case !isKept(after):
		return nil, lostTextError(field.Doc, after, text)
	case strings.Contains(text, "\n"):
		// An editor that turns lines into blocks may leave its caret before the end.
		_ = dom.Call(ctx, field.Doc, page.CaretToEnd, nil)
	}
	return &after, nil
}

// fillCode fills a code editor. It pastes the text, because an editor indents typed text and closes its brackets.
func (a *action) fillCode(ctx context.Context, field dom.Element, before fieldState, text string, replace bool) (*fieldState, error) {
	want, position := text, keys.SelectAll(runtime.GOOS)
	if !replace {
		whole, err := a.wholeText(ctx, field, before, before.Value)
		if err != nil {
			return nil, err
		}
		want, position = whole.Value+text, keys.ToEnd(runtime.GOOS)
	}
	err := a.pressIn(ctx, field, position)
	if err == nil && text == "" {
		err = a.pressIn(ctx, field, keys.Backspace())
	} else if err == nil {
		err = a.pasteCode(ctx, field, text)
	}
	if err != nil {
		return nil, err
	}
	after, readable := a.readChanged(ctx, field, before.Value, want)
	if !readable {
		return nil, nil
	}
	if after, err = a.wholeText(ctx, field, after, want); err != nil {
		return nil, err
	}
	if err := a.checkCode(field.Doc, after, want); err != nil {
		return nil, err
	}
	return &after, nil
}

// readChanged works like readBack, but gives an editor a moment to draw a paste.
func (a *action) readChanged(ctx context.Context, field dom.Element, before, want string) (fieldState, bool) {
	wait := min(time.Second, time.Until(a.call.deadline)/2)
	return a.readBackWith(ctx, field, page.ReadChangedField, before, want, wait.Milliseconds())
}

// wholeText returns an editor's state with all of its text, if the editor offers that for copying. It doesn't ask an
// unknown editor that has drawn exactly the expected text.
func (a *action) wholeText(ctx context.Context, field dom.Element, drawn fieldState, expected string) (fieldState, error) {
	if !drawn.Focused || !drawn.Library && !drawn.Partial && drawn.Value == expected {
		return drawn, nil
	}
	if err := a.pressIn(ctx, field, keys.SelectAll(runtime.GOOS)); err != nil {
		return drawn, err
	}
	var copied *string
	if a.readIfPresent(ctx, field, page.CopySelection, &copied) && copied != nil {
		drawn.Value, drawn.Partial = *copied, false
	}
	return drawn, a.pressIn(ctx, field, keys.ToEnd(runtime.GOOS))
}

// checkCode returns an error unless an editor has the text want. It gives a notice if it could check only a part.
func (a *action) checkCode(doc sandbox.Document, after fieldState, want string) error {
	name := dom.ExpandRefs(doc, after.Described)
	lines, isPart := readback.DrawnPart(want, after.Value)
	switch {
	case after.Partial && after.Value == "":
		a.call.run.Notify("input", "%s draws its text on a canvas, so the text could not be checked", name)
	case after.Partial && isPart:
		a.call.run.Notify("input", "%s draws only a part of its text, so only %d of %d lines could be checked", name, lines, strings.Count(want, "\n")+1)
	case after.Partial:
		return lostTextError(doc, after, want)
	case after.Value != want:
		number, wanted, got := readback.FirstDifference(want, after.Value)
		return wire.Errorf(wire.Rejected, "%s has %d lines after it was given %d, and line %d is %.100q instead of %.100q", name,
			strings.Count(after.Value, "\n")+1, strings.Count(want, "\n")+1, number, got, wanted).
			WithHint("The editor is read-only, or it changed the text. Check it with getText before you save.")
	}
	return nil
}

// checkTypedCode returns a code editor's value after typing, and gives a notice if it doesn't show the text as typed.
func (a *action) checkTypedCode(ctx context.Context, editor focus, text string) any {
	after, readable := a.readChanged(ctx, editor.Element, editor.Field.Value, text)
	if !readable {
		return nil
	}
	if !readback.ShowsTyped(text, after.Value, after.Partial) {
		a.call.run.Notify("input", "%s doesn't show the text as it was typed, and may have indented or completed it; fillInput and pasteText enter text exactly",
			dom.ExpandRefs(editor.Doc, after.Described))
	}
	return after.valueForScript(false)
}

// pressIn sends keys or text that must all reach one field.
func (a *action) pressIn(ctx context.Context, field dom.Element, commands []keys.Command) error {
	misdirected, err := a.sendKeys(ctx, field, commands, anyInput)
	if misdirected {
		return wire.Errorf(wire.Rejected, "the page took the focus away from the field, so the rest of the input was blocked").
			WithHint("Check snapshotText() for what has opened.")
	}
	return err
}

// paste dispatches a paste event, and reports whether the page took the content. If not, the caller must insert it.
func (a *action) paste(ctx context.Context, to dom.Element, text, html string) (taken bool, err error) {
	seen, err := a.reportedChange(ctx, to.Doc, page.Paste, to.ID, text, html)
	return seen.has("taken") || a.call.tab.Dialog() != nil || a.watch.Seen().Navigating, err
}

// pasteCode pastes into a code editor, or inserts the text if the editor ignores the event.
func (a *action) pasteCode(ctx context.Context, field dom.Element, text string) error {
	if taken, err := a.paste(ctx, field, text, ""); err != nil || taken {
		return err
	}
	return a.pressIn(ctx, field, []keys.Command{keys.InsertText(text)})
}

func pasteText(ctx context.Context, c *call) (value any, err error) {
	a, text, html := c.action, strings.ReplaceAll(c.Text("text"), "\r\n", "\n"), c.Text("html")
	if text == "" && html == "" {
		return nil, nil
	}
	var at focus
	var taken bool
	err = a.attempt(ctx, func(ctx context.Context) (err error) {
		if at, err = c.focused(ctx); err != nil {
			return err
		}
		if err := a.checkInput(ctx, sandbox.Editing, at.Element, at.Control); err != nil {
			return err
		}
		a.noteTyped(at.Field, text)
		taken, err = a.paste(ctx, at.Element, text, html)
		return err
	})
	if err == nil && !taken {
		if at.Field.Described == "" {
			return nil, wire.Errorf(wire.NotEditable, "the focus is on %s, which doesn't accept text, and the page did not respond to the paste", dom.ExpandRefs(at.Doc, at.Described)).
				WithHint("Click the field first.")
		}
		if !at.Field.Multiline {
			text = strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", " ")
		}
		// The page may move the focus during the paste event, to catch the text in a hidden field.
		_, err = a.sendKeys(ctx, dom.Element{Doc: at.Doc}, []keys.Command{keys.InsertText(text)}, anyInput)
	}
	if err != nil || at.Field.Described == "" || at.Field.Terminal || at.Takes != "text" && (!at.Field.Library || at.Field.Partial) {
		return nil, err
	}
	return a.checkPaste(ctx, at, text, taken)
}

// checkPaste reads a field after a paste. A page that takes a paste may convert it, so then any change counts.
func (a *action) checkPaste(ctx context.Context, at focus, text string, taken bool) (any, error) {
	after, readable := a.readChanged(ctx, at.Element, at.Field.Value, text)
	if !readable {
		return nil, nil
	}
	a.noteTyped(after, after.Value)
	switch gained := readback.Gained(at.Field.Kept, after.Value, text); {
	case taken && !gained && after.Value == at.Field.Value && text != "":
		return nil, wire.Errorf(wire.Rejected, "the page handled the paste, but the text of %s did not change", dom.ExpandRefs(at.Doc, after.Described)).
			WithHint("Check snapshotText(). If the page blocks pasting, use fillInput or typeText.")
	case !taken && !gained && after.Focused:
		return nil, lostTextError(at.Doc, after, text)
	}
	return after.valueForScript(false), nil
}
