// Package liveinput turns what a user does in a live view into CDP commands, and keeps those in order.
package liveinput

import (
	"cmp"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// Input is one thing that a user does in a live view.
type Input struct {
	// Kind is a type of mouse or key event, as CDP names it, or one of text, paste, choose,
	// acceptDialog, dismissDialog, authenticate, cancelAuth, go, reload, back and forward.
	Kind      string `json:"kind"`
	Modifiers int    `json:"modifiers"`
	// Text is what is typed or pasted, a prompt's answer, or the address to go to.
	Text string `json:"text"`
	// Index is the chosen option of an open <select>, or -1 for none.
	Index int `json:"index"`
	// Challenge is the id of the HTTP authentication prompt that User and Password answer.
	Challenge string `json:"challenge"`
	User      string `json:"user"`
	Password  string `json:"password"`

	// X and Y are in CSS pixels of the viewport.
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	Button  string  `json:"button"`
	Buttons int     `json:"buttons"`
	Clicks  int     `json:"clicks"`
	DeltaX  float64 `json:"deltaX"`
	DeltaY  float64 `json:"deltaY"`

	Key      string `json:"key"`
	Code     string `json:"code"`
	KeyCode  int    `json:"keyCode"`
	Location int    `json:"location"`
	Repeat   bool   `json:"repeat"`
}

// press returns the name of the key or button that an input presses or releases, if any.
func (in Input) press() (name string, pressed bool) {
	switch in.Kind {
	case "mousePressed", "mouseReleased":
		return "button " + in.Button, in.Kind == "mousePressed"
	case "keyDown", "keyUp":
		return "key " + cmp.Or(in.Code, in.Key), in.Kind == "keyDown"
	}
	return "", false
}

// Command returns the CDP command for an input. The caller handles the kinds that depend on the tab.
func (in Input) Command() (method string, params any, err error) {
	switch in.Kind {
	case "mousePressed", "mouseReleased", "mouseMoved", "mouseWheel":
		return input.CommandDispatchMouseEvent, in.mouseEvent(), nil
	case "keyDown", "keyUp":
		return input.CommandDispatchKeyEvent, in.keyEvent(), nil
	case "text":
		return input.CommandInsertText, input.InsertTextParams{Text: in.Text}, nil
	case "acceptDialog", "dismissDialog":
		return page.CommandHandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: in.Kind == "acceptDialog", PromptText: in.Text}, nil
	case "reload":
		return page.CommandReload, nil, nil
	}
	return "", nil, wire.Errorf(wire.BadArgument, "there is no input of kind %q", plain.Line(in.Kind, 40))
}

func (in Input) mouseEvent() map[string]any {
	event := map[string]any{
		"type": in.Kind, "x": in.X, "y": in.Y, "modifiers": in.Modifiers, "buttons": in.Buttons,
		"clickCount": in.Clicks, "deltaX": in.DeltaX, "deltaY": in.DeltaY,
	}
	if in.Button != "" {
		event["button"] = in.Button
	}
	return event
}

func (in Input) keyEvent() map[string]any {
	const numpad = 3
	event := map[string]any{
		"type": in.Kind, "modifiers": in.Modifiers, "key": in.Key, "code": in.Code, "windowsVirtualKeyCode": in.KeyCode,
		"text": in.Text, "unmodifiedText": in.Text, "autoRepeat": in.Repeat, "location": in.Location, "isKeypad": in.Location == numpad,
	}
	if name := in.editingCommand(); name != "" {
		event["commands"] = []string{name}
	}
	return event
}

// editingCommand makes Control and Command shortcuts work alike, because the user's operating system may differ from
// the browser's.
func (in Input) editingCommand() string {
	const control, meta, shift = 2, 4, 8
	if modifier := in.Modifiers &^ shift; in.Kind != "keyDown" || modifier != control && modifier != meta {
		return ""
	}
	key := strings.ToLower(in.Key)
	if in.Modifiers&shift != 0 {
		return map[string]string{"z": "redo"}[key]
	}
	return map[string]string{"a": "selectAll", "z": "undo", "y": "redo"}[key]
}
