package helpers

import (
	"context"
	"runtime"
	"strings"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/readback"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func keyHelpers() []helper {
	keyName := param{"key", "string", "for example Enter, Tab, Escape, ArrowDown, a or Control+a"}
	failures := []wire.Code{wire.DialogOpen, wire.EffectUnknown}
	return []helper{{
		name: "typeText", classes: sendsInput, kind: acting, params: []param{{"text", "string | number", ""}},
		result: "Acted", errors: append(failures[:2:2], wire.NotEditable, wire.Rejected),
		doc: "Types into the focused field at the caret, key by key, and returns the field's value. " +
			"A line break presses Enter, except in a textarea or a code editor. To replace a field's text, use fillInput.",
		example: "await click('label=Search')\nawait typeText('kimchi')",
		run:     typeText,
	}, {
		name: "pasteText", classes: sendsInput, kind: acting, params: []param{{"text", "string | number", ""}},
		options: []param{{"html", "string", "the same content with formatting, for a rich editor"}},
		result:  "Acted", errors: append(failures[:2:2], wire.NotEditable, wire.Rejected),
		doc: "Pastes into the focused element, without the auto-indent and shortcuts that typing triggers. " +
			"The user's clipboard is neither read nor changed.",
		example: "await click('label=Search')\nawait pasteText('kimchi')",
		run:     pasteText,
	}, {
		name: "pressKey", classes: sendsInput, kind: acting, result: "Acted", errors: failures,
		params: []param{keyName, {"modifiers?", "number | string | string[]", "key names, or a sum of Alt 1, Control 2, Meta 4 and Shift 8"}},
		doc: "Presses a key or a key combination in the focused element, and waits for any navigation that follows. " +
			"Control with a, c, x, v or z works on every system.",
		example: "await fillInput('label=Search', 'kimchi')\nawait pressKey('Enter')",
		run:     pressKey,
	}, {
		name: "dispatchKey", classes: sendsInput, kind: acting, result: "Acted", errors: append(actionErrors[:7:7], wire.NotEditable),
		params: []param{
			{"target", "Target", ""}, {"key?", "string", "Enter by default"},
			{"event?", "'keydown' | 'keypress' | 'keyup'", "dispatch only this untrusted DOM event, which types and submits nothing by itself"},
		},
		doc:     "Focuses the target, and presses a key in it.",
		example: "await dispatchKey('label=Search', 'Enter')",
		run:     dispatchKey,
	}}
}

// focus is the element that receives key presses.
type focus struct {
	dom.Element
	// Takes is the input that the element accepts: "text", "keys" or "nothing".
	Takes   string  `json:"takes"`
	ID      int     `json:"id"`
	IsFrame bool    `json:"isFrame"`
	Control control `json:"control"`
	// Described names the element in errors. Field is set if it accepts text.
	Described string     `json:"described"`
	Field     fieldState `json:"field"`
}

// focused returns the focused element, following the focus into iframes.
func (c *call) focused(ctx context.Context) (focus, error) {
	frame := c.tab.MainFrame()
	for {
		doc, err := frame.Document(ctx)
		if err != nil {
			return focus{}, err
		}
		var found focus
		if err := dom.Call(ctx, doc, page.FocusState, &found); err != nil {
			return focus{}, err
		}
		if found.Element = (dom.Element{Doc: doc, ID: found.ID}); !found.IsFrame {
			return found, nil
		}
		if frame, err = dom.FrameIn(ctx, found.Element); err != nil {
			return focus{}, err
		}
	}
}

func pressKey(ctx context.Context, c *call) (any, error) {
	pressed, err := keys.ParseChord(c.Text("key"))
	if err != nil {
		return nil, err
	}
	held, err := keys.ParseModifiers(c.Named["modifiers"])
	if err != nil {
		return nil, err
	}
	pressed.Modifiers |= held
	return nil, c.action.attempt(ctx, func(ctx context.Context) error {
		at, err := c.focused(ctx)
		if err != nil {
			return err
		}
		return c.action.press(ctx, at.Element, at.Control, pressed)
	})
}

func dispatchKey(ctx context.Context, c *call) (any, error) {
	pressed, err := keys.ParseChord(args.Decode(c.Named["key"], "Enter"))
	if err != nil {
		return nil, err
	}
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	return nil, c.action.attempt(ctx, func(ctx context.Context) error {
		found, err := c.locate(ctx, target, matchOptions{preferFields: true})
		if err != nil {
			return err
		}
		var state readiness
		if err := dom.Call(ctx, found.Doc, page.FocusElement, &state, found.ID); err != nil {
			return retryIfDetached(target, err)
		}
		if err := state.notReady(found.Doc); err != nil {
			return err
		}
		at, err := c.focused(ctx)
		if err != nil {
			return err
		}
		if c.Has("event") {
			return c.action.dispatchKeyEvent(ctx, at, c.Text("event"), pressed)
		}
		return c.action.press(ctx, at.Element, at.Control, pressed)
	})
}

// dispatchKeyEvent dispatches one synthetic event. The page's listeners can do anything with it, so it is checked like a real key.
func (a *action) dispatchKeyEvent(ctx context.Context, at focus, eventType string, pressed keys.Chord) error {
	at.Control.Key = pressed.String()
	if err := a.checkInput(ctx, operationOf(pressed), at.Element, at.Control); err != nil {
		return err
	}
	return a.changeInPage(ctx, at.Doc, page.DispatchKeyEvent, at.ID, eventType, pressed.EventInit())
}

func (a *action) press(ctx context.Context, on dom.Element, what control, pressed keys.Chord) error {
	if pressed.Name() == "Enter" {
		if err := on.Doc.Frame.Tab.CheckActivation(ctx, "", pressed.Modifiers); err != nil {
			return err
		}
	}
	what.Key = pressed.String()
	if err := a.checkInput(ctx, operationOf(pressed), on, what); err != nil {
		return err
	}
	commands := pressed.Commands(runtime.GOOS)
	_, err := a.sendKeys(ctx, dom.Element{Doc: on.Doc}, commands, func(r reports) bool { return r.count("key") >= len(commands)/2 })
	if err == nil && pressed.Name() == "Tab" {
		a.call.tab.AwaitFocus(ctx)
	}
	return err
}

// sendKeys sends keys and text to a document. If to has an ID, the guard blocks input that would reach any other
// element. It reports whether some input was blocked.
func (a *action) sendKeys(ctx context.Context, to dom.Element, commands []keys.Command, complete func(reports) bool) (misdirected bool, err error) {
	g := a.newGesture()
	defer g.cleanUp(ctx)
	g.field = to.ID
	var pickerOpen bool
	if err := g.guard(ctx, to.Doc, page.GuardKeys, to.ID).Wait(ctx, &pickerOpen); err != nil {
		return false, err
	}
	return g.sendKeys(ctx, commands, complete, pickerOpen)
}

// sendKeys closes an open native picker before it types into g's field. If g has no field, the keys go to the picker.
func (g *gesture) sendKeys(ctx context.Context, commands []keys.Command, complete func(reports) bool, pickerOpen bool) (misdirected bool, err error) {
	forPicker := pickerOpen && g.field == 0
	if pickerOpen && !forPicker {
		commands = append(keys.Escape(), commands...)
	}
	sent := g.send(ctx, commands...)
	seen := g.finish(ctx, sent, func(r reports) bool { return complete(r) || r.has("astray") })
	switch {
	case (anyInput(seen) || forPicker) && handled(sent):
		g.markCommitted()
	case seen.has("astray") && sent == nil:
		g.markBlocked()
	default:
		return false, orInputNotSeen(sent)
	}
	return seen.has("astray"), nil
}

func anyInput(r reports) bool { return r.has("key") || r.has("text") }

// maxKeystrokes is the most characters that are typed as key presses. The start of a longer text is inserted in one
// piece.
const maxKeystrokes = 200

// pressedKeys returns the characters that need a step of their own, such as pressing Enter, as they can't be inserted.
func (f fieldState) pressedKeys() string {
	switch {
	case !f.Multiline || f.Terminal:
		return "\t\n"
	case f.NeedsEnter || f.Library:
		return "\n"
	}
	return ""
}

func typeText(ctx context.Context, c *call) (value any, err error) {
	a, text := c.action, strings.ReplaceAll(c.Text("text"), "\r\n", "\n")
	// editor is the code editor that had the focus at the start, if any.
	var editor focus
	whole := text
	for text != "" && err == nil && c.tab.Dialog() == nil {
		err = a.attempt(ctx, func(ctx context.Context) error {
			at, err := c.focused(ctx)
			if err != nil {
				return err
			}
			if text == whole && at.Field.Library && !at.Field.Terminal {
				editor = at
			}
			if text[0] == '\n' && at.Field.Library && !at.Field.Terminal {
				// Enter would accept a suggestion or indent the next line.
				if err := a.checkInput(ctx, sandbox.Editing, at.Element, at.Control); err != nil {
					return err
				}
				text, value = text[1:], nil
				return a.pasteCode(ctx, at.Element, "\n")
			}
			pressedKeys := at.Field.pressedKeys()
			if strings.IndexByte(pressedKeys, text[0]) >= 0 && (text[0] == '\t' || at.Takes != "nothing") {
				pressed := keys.ChordOf(rune(text[0]))
				if text = text[1:]; at.Field.Multiline {
					value = nil
				}
				return a.press(ctx, at.Element, at.Control, pressed)
			}
			if at.Takes == "nothing" {
				return retryableBriefly(func(context.Context) *wire.Error {
					return wire.Errorf(wire.NotEditable, "the focus is on %s, which doesn't accept text", dom.ExpandRefs(at.Doc, at.Described)).
						WithHint("Use fillInput(target, text), or click the field first. For shortcuts, use pressKey.")
				})
			}
			line := text
			if end := strings.IndexAny(text, pressedKeys); end >= 0 {
				line = text[:end]
			}
			if value, err = a.typeAt(ctx, at, line); err == nil {
				text = text[len(line):]
			}
			return err
		})
	}
	if err == nil && editor.Field.Library {
		return a.checkTypedCode(ctx, editor, whole), nil
	}
	return value, err
}

// typeAt types into the focused element. The page may move the focus meanwhile, as between the boxes of a one-time
// code.
func (a *action) typeAt(ctx context.Context, at focus, text string) (any, error) {
	operation := sandbox.Editing
	if strings.Contains(text, " ") {
		// Outside a text field, the space key activates the focused element.
		operation = sandbox.Pressing
	}
	if err := a.checkInput(ctx, operation, at.Element, at.Control); err != nil {
		return nil, err
	}
	a.noteTyped(at.Field, text)
	keyed := maxKeystrokes
	if at.Takes == "keys" {
		keyed = len(text)
	}
	if _, err := a.sendKeys(ctx, dom.Element{Doc: at.Doc}, keys.Type(text, keyed), anyInput); err != nil || at.Takes != "text" {
		return nil, err
	}
	after, readable := a.readBack(ctx, at.Element)
	a.noteTyped(after, after.Value)
	switch {
	case !readable:
		return nil, nil
	case after.Focused && !readback.Gained(at.Field.Kept, after.Value, text):
		return nil, lostTextError(at.Doc, after, text)
	case !after.Focused && !readback.Gained(at.Field.Kept, after.Value, text):
		a.call.run.Notify("input", "the page moved the focus away from %s, and the rest of the text went to the new focus", dom.ExpandRefs(at.Doc, after.Described))
	}
	return after.valueForScript(false), nil
}
