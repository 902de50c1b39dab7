package sandbox

import (
	"context"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/liveinput"
	"run-browser/sandbox/policy"
)

// LiveInput is one thing that a user does in a live view.
type LiveInput = liveinput.Input

// SendLive passes the user's input to a tab whose space they control, without waiting for the page. Mouse events, keys
// and text arrive in the order of the calls. A dialog's answer and a navigation overtake them.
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
	// A pointer that only passes over the view does not show that the user is present.
	if in.Kind != "mouseMoved" {
		t.space.takeover.present = true
	}
	if strings.HasPrefix(method, "Input.") {
		return t.queueInputLocked(in, func() func(context.Context) { return t.sendInputLocked(in, method, params) })
	}
	if method == page.CommandHandleJavaScriptDialog {
		t.inputs.answered = t.dialog
	} else {
		// The waiting inputs were meant for the page that the user is leaving.
		t.inputs.Drop()
	}
	t.main.session.browser.conn.Send(t.main.session.id, method, params)
	return nil
}

// sendInputLocked sends the user's mouse event, key or text. It implements liveinput.Sender.
func (t *tab) sendInputLocked(in LiveInput, method string, params any) (await func(context.Context)) {
	sent := t.main.session.browser.conn.Send(t.main.session.id, method, params)
	switch {
	case in.Kind == "mouseReleased", in.Kind == "keyUp":
		t.findMenuLocked(sent)
	case in.Kind == "mouseMoved", in.Kind == "mouseWheel":
		// These do not move the focus, and the browser replies to them only once per animation frame.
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

// userControlledTabLocked finds a tab whose space the user controls.
func (s *Sandbox) userControlledTabLocked(id string) (*tab, error) {
	t, err := s.liveTabLocked(id)
	if err == nil && t.space.takeover == nil {
		return nil, wire.Errorf(wire.Denied, "the agent has space %q", t.space.name).WithHint("Take it first.")
	}
	return t, err
}

// liveCommand returns the CDP command for an input. The method is empty if there is nothing to do.
func (s *Sandbox) liveCommand(ctx context.Context, tabID string, in LiveInput) (method string, params any, err error) {
	switch in.Kind {
	case "back":
		return s.historyStep(ctx, tabID, -1)
	case "forward":
		return s.historyStep(ctx, tabID, 1)
	case "go":
		address, err := s.liveAddress(tabID, in.Text)
		return page.CommandNavigate, page.NavigateParams{URL: address}, err
	}
	return in.Command()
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

// liveAddress checks a typed address by the rules that its request will meet, so that the user learns why it is
// refused.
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
