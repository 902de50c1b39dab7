package sandbox

import (
	"cmp"
	"context"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// LiveInput is one thing that a person does in a live view.
type LiveInput struct {
	// Kind is a type of mouse or key event, as CDP names it, or one of text,
	// choose, acceptDialog, dismissDialog, go, reload, back and forward.
	Kind      string `json:"kind"`
	Modifiers int    `json:"modifiers"`
	// Text is what is typed, a prompt's answer, or the address to go to.
	Text string `json:"text"`
	// Index is the MenuOption that is chosen, or -1 for none.
	Index int `json:"index"`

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

// press names the key or button that an input presses or releases, if any.
func (in LiveInput) press() (name string, pressed bool) {
	switch in.Kind {
	case "mousePressed", "mouseReleased":
		return "button " + in.Button, in.Kind == "mousePressed"
	case "keyDown", "keyUp":
		return "key " + cmp.Or(in.Code, in.Key), in.Kind == "keyDown"
	}
	return "", false
}

// SendLive passes a person's input to a tab, if they hold its space, and doesn't wait for the page. Mouse,
// keys and text arrive in the order of the calls. A dialog's answer and a navigation go ahead of them.
func (s *Sandbox) SendLive(ctx context.Context, tabID string, in LiveInput) error {
	if in.Kind == "choose" {
		return s.chooseInMenu(tabID, in)
	}
	method, params, err := s.liveCommand(ctx, tabID, in)
	if err != nil || method == "" {
		return err
	}
	defer s.lock()()
	t, err := s.userControlledTabLocked(tabID)
	if err != nil {
		return err
	}
	// A pointer that only passes over the view is no sign that the person has come.
	if in.Kind != "mouseMoved" {
		t.space.takeover.present = true
	}
	if strings.HasPrefix(method, "Input.") {
		return t.queueInputLocked(in, func() func(context.Context) { return t.sendInputLocked(in, method, params) })
	}
	if method == page.CommandHandleJavaScriptDialog {
		t.inputs.answered = t.dialog
	} else {
		// What still waits was meant for the page that they leave.
		t.inputs.drop()
	}
	t.main.session.browser.conn.Send(t.main.session.id, method, params)
	return nil
}

// sendInputLocked is the sender of a person's mouse event, key or text.
func (t *tab) sendInputLocked(in LiveInput, method string, params any) (await func(context.Context)) {
	sent := t.main.session.browser.conn.Send(t.main.session.id, method, params)
	switch {
	case in.Kind == "mouseReleased", in.Kind == "keyUp":
		t.findMenuLocked(sent)
	case in.Kind == "mouseMoved", in.Kind == "mouseWheel":
		// These move no focus, and the browser answers them only once a frame.
		return nil
	case in.Kind == "keyDown" && in.Key == "Tab":
		return func(ctx context.Context) {
			if sent.Wait(ctx, nil) == nil {
				t.awaitFocus(ctx)
			}
		}
	}
	return untilAnswered(sent)
}

// userControlledTabLocked finds a tab whose space a person holds.
func (s *Sandbox) userControlledTabLocked(id string) (*tab, error) {
	t, err := s.liveTabLocked(id)
	if err == nil && t.space.takeover == nil {
		return nil, wire.Errorf(wire.Denied, "the agent has space %q", t.space.name).WithHint("Take it first.")
	}
	return t, err
}

// liveCommand returns no method where there is nothing to do.
func (s *Sandbox) liveCommand(ctx context.Context, tabID string, in LiveInput) (method string, params any, err error) {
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
	case "back":
		return s.historyStep(ctx, tabID, -1)
	case "forward":
		return s.historyStep(ctx, tabID, 1)
	case "go":
		address, err := s.liveAddress(tabID, in.Text)
		return page.CommandNavigate, page.NavigateParams{URL: address}, err
	}
	return "", nil, wire.Errorf(wire.BadArgument, "there is no input of kind %q", plain.Line(in.Kind, 40))
}

func (in LiveInput) mouseEvent() map[string]any {
	event := map[string]any{
		"type": in.Kind, "x": in.X, "y": in.Y, "modifiers": in.Modifiers, "buttons": in.Buttons,
		"clickCount": in.Clicks, "deltaX": in.DeltaX, "deltaY": in.DeltaY,
	}
	if in.Button != "" {
		event["button"] = in.Button
	}
	return event
}

func (in LiveInput) keyEvent() map[string]any {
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

// editingCommand makes Control and Command shortcuts work alike, as the
// person's system may not be the browser's.
func (in LiveInput) editingCommand() string {
	const control, meta, shift = 2, 4, 8
	if held := in.Modifiers &^ shift; in.Kind != "keyDown" || held != control && held != meta {
		return ""
	}
	key := strings.ToLower(in.Key)
	if in.Modifiers&shift != 0 {
		return map[string]string{"z": "redo"}[key]
	}
	return map[string]string{"a": "selectAll", "z": "undo", "y": "redo"}[key]
}

func (s *Sandbox) historyStep(ctx context.Context, tabID string, step int) (method string, params any, err error) {
	unlock := s.lock()
	t, err := s.userControlledTabLocked(tabID)
	if err != nil {
		unlock()
		return "", nil, err
	}
	sent := sendInternal(t.main.session, page.GetNavigationHistory, proto.Empty{})
	unlock()
	var history page.GetNavigationHistoryResult
	if err := sent.Wait(ctx, &history); err != nil {
		return "", nil, translateError(err)
	}
	to := int(history.CurrentIndex) + step
	if to < 0 || to >= len(history.Entries) {
		return "", nil, nil
	}
	return page.CommandNavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID}, nil
}

// liveAddress judges an address now, as its request will be, so that the person learns why it is refused.
func (s *Sandbox) liveAddress(tabID, typed string) (string, error) {
	u, err := policy.ParseURL(typed)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", wire.Errorf(wire.BadArgument, "%q is not a web address", plain.Line(typed, 100))
	}
	defer s.lock()()
	t, err := s.userControlledTabLocked(tabID)
	if err != nil {
		return "", err
	}
	_, decision := t.space.decideURLLocked("GET", u.String(), true)
	return u.String(), decision.Err()
}
