package sandbox

import (
	"context"
	"net"
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/target"

	"run-browser/internal/config"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/liveinput"
	"run-browser/sandbox/internal/targets"
)

// The operator_live*.go files give the user a live view of the spaces. No script may reach them.

// ListenForPanel returns a listener on loopback. From then on, no space and no fetch can reach its port. It is called
// once.
func (s *Sandbox) ListenForPanel() (net.Listener, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer s.lock()()
	s.panelPort = listener.Addr().(*net.TCPAddr).Port
	return listener, nil
}

// LiveTab describes a tab to the user.
type LiveTab struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
	// Current is true for the agent's current tab.
	Current bool        `json:"current"`
	Crashed bool        `json:"crashed"`
	Dialog  *LiveDialog `json:"dialog,omitempty"`
	// Menu lists the options of a <select> that the user has opened.
	Menu []MenuOption `json:"menu,omitempty"`
	// Challenge is the HTTP authentication prompt that is waiting for the user.
	Challenge *liveinput.Challenge `json:"challenge,omitempty"`
	// Unauthorized is true if the page is a 401 response, so that a reload would prompt for a password.
	Unauthorized bool `json:"unauthorized,omitempty"`
}

// LiveDialog is a page's dialog that is waiting for an answer.
type LiveDialog struct {
	Dialog
	DefaultText string `json:"defaultText"`
}

// LiveTabs returns the tabs of every space, by the space's id.
func (s *Sandbox) LiveTabs(ctx context.Context) map[int][]LiveTab {
	const maxTitle, maxURL = 200, 2000
	var titles map[target.ID]string
	if b := s.currentBrowser(); b != nil {
		titles = targets.Titles(ctx, b.session())
	}
	defer s.lock()()
	tabs := map[int][]LiveTab{}
	for _, sp := range s.spaces {
		for _, t := range sp.tabs {
			live := LiveTab{
				ID: string(t.id), Title: plain.Line(titles[t.id], maxTitle), URL: plain.Line(t.main.url, maxURL),
				Current: t == sp.current, Crashed: t.main.crashed, Menu: t.openMenuLocked(),
				Challenge: t.live.challenges.First(t.main.navigation.Loader), Unauthorized: t.main.navigation.Status == http.StatusUnauthorized,
			}
			if t.dialog != nil {
				live.Dialog = &LiveDialog{*t.dialog, plain.Line(t.dialog.defaultText, maxURL)}
			}
			tabs[sp.id] = append(tabs[sp.id], live)
		}
	}
	return tabs
}

// liveTabLocked finds a tab in any space.
func (s *Sandbox) liveTabLocked(id string) (*tab, error) {
	i := slices.IndexFunc(s.spaces, func(sp *space) bool { return sp.tabLocked(target.ID(id)) != nil })
	if i < 0 {
		return nil, wire.Errorf(wire.NotFound, "that tab is closed")
	}
	return s.spaces[i].tabLocked(target.ID(id)), nil
}

// AttendedDesktop reports whether a window can be opened and the config says that a user may be available.
func (s *Sandbox) AttendedDesktop() bool {
	if !chrome.HasDisplay(s.options.Env) {
		return false
	}
	loaded, err := config.Load(s.options.Home, s.toolNames)
	return err == nil && loaded.Help
}
