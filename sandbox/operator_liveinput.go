package sandbox

import (
	"context"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/config"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/liveinput"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// LiveInput is one thing that a user does in a live view.
type LiveInput = liveinput.Input

// SendLive passes the user's input to a tab whose space they control, without waiting for the page. Mouse events, keys
// and text arrive in the order of the calls. An answer to a prompt and a navigation overtake them.
func (s *Sandbox) SendLive(ctx context.Context, tabID string, in LiveInput) error {
	method, params, err := s.liveCommand(ctx, tabID, in)
	if err != nil {
		return err
	}
	defer s.lock()()
	t, err := s.userControlledTabLocked(tabID)
	if err != nil {
		return err
	}
	// A pointer that only passes over the view does not show that the user is present.
	if c := t.space.takeover; in.Kind != "mouseMoved" {
		c.present, c.inPanel = true, true
	}
	switch {
	case in.Kind == "choose":
		return t.chooseInMenuLocked(in)
	case in.Kind == "paste":
		return t.queueInputLocked(in, func() func(context.Context) { return t.pasteLocked(in.Text) })
	case in.Kind == "authenticate", in.Kind == "cancelAuth":
		return t.answerChallengeLocked(in)
	case in.Kind == "go":
		return t.goToLocked(liveinput.Addresses(in.Text))
	case method == "":
		return nil
	case strings.HasPrefix(method, "Input."):
		return t.queueInputLocked(in, func() func(context.Context) { return t.sendInputLocked(in, method, params) })
	case method == page.CommandHandleJavaScriptDialog:
		t.inputs.answered = t.dialog
	default:
		t.leavePageLocked()
	}
	t.main.session.browser.conn.Send(t.main.session.id, method, params)
	return nil
}

// leavePageLocked drops the inputs and prompts of the page that the user is leaving.
func (t *tab) leavePageLocked() {
	t.inputs.Drop()
	t.live.challenges.CancelAll()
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
	if err != nil {
		return nil, err
	}
	return t, t.space.checkUserControlLocked()
}

func (sp *space) checkUserControlLocked() error {
	if sp.takeover == nil {
		return wire.Errorf(wire.Denied, "the agent has space %q", sp.name).WithHint("Take it first.")
	}
	return nil
}

// liveCommand returns the CDP command for an input. The method is empty if no single command does it.
func (s *Sandbox) liveCommand(ctx context.Context, tabID string, in LiveInput) (method string, params any, err error) {
	switch in.Kind {
	case "back":
		return s.historyStep(ctx, tabID, -1)
	case "forward":
		return s.historyStep(ctx, tabID, 1)
	case "choose", "paste", "authenticate", "cancelAuth", "go":
		return "", nil, nil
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
		return "", nil, cdp.Translate(err)
	}
	to := int(history.CurrentIndex) + step
	if to < 0 || to >= len(history.Entries) {
		return "", nil, nil
	}
	return page.CommandNavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID}, nil
}

// goToLocked loads the first address, and the next if that one's server can't be reached. It checks each by the rules
// that its request will meet, so that the user learns why it is refused.
func (t *tab) goToLocked(addresses []string) error {
	u, err := policy.ParseURL(addresses[0])
	if err != nil || !weburl.IsWeb(u) {
		return wire.Errorf(wire.BadArgument, "%q is not a web address", plain.Line(addresses[len(addresses)-1], 100))
	}
	if policy.HostZone(u.Hostname()) == policy.Loopback {
		t.space.network.namedPorts[policy.Port(u)] = true
	}
	if _, decision := t.space.decideURLLocked("GET", u.String(), true); !decision.Allowed() {
		return decision.Err()
	}
	t.leavePageLocked()
	c, s := t.space.takeover, t.main.session
	s.browser.conn.SendThen(s.id, page.CommandNavigate, page.NavigateParams{URL: u.String()}, func(answer jsontext.Value) {
		defer t.space.sandbox.lock()()
		if len(addresses) > 1 && t.space.takeover == c && t.closed == nil && liveinput.LacksHTTPS(cdp.Field(answer, "errorText")) {
			// If this one is refused, the first one's error page stays.
			_ = t.goToLocked(addresses[1:])
		}
	})
	return nil
}

// OpenLive gives pages to a space that the user controls. It restores the tabs that the space had before a restart.
// Then, if there is an address, it loads that in a new tab.
func (s *Sandbox) OpenLive(ctx context.Context, key SpaceKey, address string) error {
	unlock := s.lock()
	sp, err := s.findAnySpaceLocked(key)
	if err == nil {
		err = sp.checkUserControlLocked()
	}
	if err == nil {
		sp.reopenForUserLocked()
	}
	unlock()
	if err != nil || address == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, chrome.LaunchTimeout)
	defer cancel()
	if err := sp.await(ctx, func() bool { return sp.lost == nil || sp.ended }); err != nil {
		return err
	}
	loaded, err := config.Load(s.options.Home, s.toolNames)
	if err != nil {
		return err
	}
	t, err := s.newRun(RunOptions{Env: s.options.Env}, loaded).observerRun(sp).NewTab(ctx)
	if err != nil {
		return err
	}
	return s.SendLive(ctx, t.ID(), LiveInput{Kind: "go", Text: address})
}
