package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/activity"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// takeoverState follows a space's pages while the user has control.
type takeoverState struct {
	// listening is true once the last of the agent's input has arrived, so that any further input is the user's.
	listening bool
	// inPanel is true once the user has given input through the panel.
	inPanel bool
	// agentLogs are the tabs' logs from before the takeover. They replace what was logged during it.
	agentLogs map[*tab]*logs
	// cookiesBefore is nil for a space that had no browser context.
	cookiesBefore *cdp.Pending
	activity      activity.Log
}

// beginTakeoverLocked prepares the pages for the user, who has just been given control.
func (sp *space) beginTakeoverLocked() {
	sp.dropPausedLocked("the user took over", nil)
	sp.guard.EndPass()
	c := sp.takeover
	c.takeoverState = takeoverState{agentLogs: map[*tab]*logs{}}
	if sp.browser != nil {
		c.cookiesBefore = sp.askForCookiesLocked()
	}
	for _, t := range sp.tabs {
		c.agentLogs[t], t.logs = new(t.logs), logs{}
		for _, s := range t.sessions {
			s.interceptChoosersLocked()
			sendInternal(s, input.SetInterceptDrags, input.SetInterceptDragsParams{})
		}
	}
	sp.listenAfterInputLocked(c)
	sp.showControlLocked()
}

// allLogsLocked returns a tab's logs, including those that are set aside while the user has control.
func (t *tab) allLogsLocked() []*logs {
	if c := t.space.takeover; c != nil && c.agentLogs[t] != nil {
		return []*logs{&t.logs, c.agentLogs[t]}
	}
	return []*logs{&t.logs}
}

// sentInputLocked remembers an input command until the browser replies, which can take long for a gesture.
func (sp *space) sentInputLocked(sent *cdp.Pending) {
	sp.input = append(slices.DeleteFunc(sp.input, (*cdp.Pending).IsDone), sent)
}

func (sp *space) listenAfterInputLocked(c *takeover) {
	inFlight := slices.DeleteFunc(slices.Clone(sp.input), (*cdp.Pending).IsDone)
	if c.listening = len(inFlight) == 0; c.listening {
		return
	}
	go func() {
		for _, sent := range inFlight {
			<-sent.Done()
		}
		// The page's report of the input may arrive just after the browser's reply.
		time.Sleep(200 * time.Millisecond)
		defer sp.sandbox.lock()()
		c.listening = true
	}()
}

func (s *session) interceptChoosersLocked() {
	sendInternal(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: s.tab.space.takeover == nil})
}

// showControlLocked updates the window and each page to show who has control of the space.
func (sp *space) showControlLocked() {
	sp.showControlInPlaceLocked()
	sp.arrangeWindowLocked(false)
}

// showControlInPlaceLocked is like showControlLocked, but does not change which tab is in front.
func (sp *space) showControlInPlaceLocked() {
	sp.window.controlTab.renderLocked("")
	for _, t := range sp.tabs {
		for _, f := range t.frames {
			f.showControlLocked()
		}
	}
}

func (f *frame) showControlLocked() {
	if f.document == nil {
		return
	}
	code := "globalThis.showTakeover?.(null)"
	if sp := f.tab.space; sp.takeover != nil {
		view, _ := cdp.Marshal(sp.takeoverViewLocked())
		code = fmt.Sprintf("%s\nshowTakeover(%s)", ownScript("takeover.js"), view)
	}
	sendInternal(f.document.session, runtime.Evaluate, runtime.EvaluateParams{Expression: code, UniqueContextID: f.document.uniqueID})
}

// cautionLocked returns a warning for a user who is about to type in the space, or "".
func (sp *space) cautionLocked() string {
	if sp.takeover == nil || !sp.logins.Scripted() {
		return ""
	}
	return "The agent has run its own code in this space. That code could see what you type here."
}

// handleTakeoverReportLocked handles a report from the takeover's page script, and returns false for any other report.
func (t *tab) handleTakeoverReportLocked(report string) bool {
	what, ours := strings.CutPrefix(report, "person:")
	c, site := t.space.takeover, weburl.Site(t.main.url)
	switch {
	case !ours || c == nil:
	case what == "shown":
		c.activity.Shown(string(t.id), site)
	case what == "controltab":
		t.space.arrangeWindowLocked(true)
	case c.listening:
		c.present = true
		c.activity.Input(string(t.id), site, what == "typed")
	}
	return ours
}

// userPresentLocked reports whether the user is working in the space. Having control is not enough, because a script
// could otherwise lift its own limits by handing the space to nobody.
func (sp *space) userPresentLocked() bool { return sp.takeover != nil && sp.takeover.present }

// revealsUserActivity reports whether a kind of notice would tell the agent what the user is doing.
func revealsUserActivity(kind string) bool {
	return slices.Contains([]string{"dialog", "popup", "http", "ask"}, kind)
}

func (s *Sandbox) userControlsFolderLocked(folder string) bool {
	return slices.ContainsFunc(s.spaces, func(sp *space) bool { return sp.takeover != nil && sp.folder == folder })
}

func (sp *space) askForCookiesLocked() *cdp.Pending {
	return sp.browser.conn.Send("", storage.CommandGetCookies, storage.GetCookiesParams{BrowserContextID: sp.context})
}

// cookiesDuring returns the space's cookies at the start of a takeover and now.
func (sp *space) cookiesDuring(c *takeover) activity.Cookies {
	ctx, cancel := context.WithTimeout(context.Background(), windowTimeout)
	defer cancel()
	unlock := sp.sandbox.lock()
	if sp.browser == nil {
		unlock()
		return activity.Cookies{}
	}
	asked := sp.askForCookiesLocked()
	unlock()
	var before, after struct {
		Cookies []activity.Cookie `json:"cookies"`
	}
	if c.cookiesBefore != nil {
		// If this fails, every cookie counts as new.
		_ = c.cookiesBefore.Wait(ctx, &before)
	}
	err := asked.Wait(ctx, &after)
	return activity.Cookies{Before: before.Cookies, After: after.Cookies, Unknown: err != nil}
}

// markSignInsLocked binds the space to each site that the user may have signed in to.
func (sp *space) markSignInsLocked(c *takeover, cookies activity.Cookies) {
	// A page that is frozen or behind a dialog has not reported itself.
	for _, t := range sp.tabs {
		c.activity.Shown(string(t.id), weburl.Site(t.main.url))
	}
	current := ""
	if sp.current != nil {
		current = string(sp.current.id)
	}
	for _, site := range c.activity.SignIns(current, cookies) {
		sp.bindLoginLocked(site)
		sp.recordLoginLocked(site, "used by the person")
	}
	for _, t := range sp.tabs {
		if sp.logins.Of(weburl.Site(t.main.url)) != nil {
			t.noteUserPageHostsLocked()
		}
	}
}

// noteUserPageHostsLocked trusts the hosts of a page that was loaded during the takeover, and so is covered by the
// takeover's logs. Any earlier code of a script ended with its own page, and should not cut the site off from the hosts
// that it needs.
func (t *tab) noteUserPageHostsLocked() {
	if t.scriptsEachPage || t.logs.Request(string(t.main.navigation.Loader)).URL == "" {
		return
	}
	loaders := map[proto.LoaderID]bool{}
	for _, f := range t.frames {
		loaders[f.navigation.Loader] = f.navigation.Loader != ""
	}
	for _, entry := range t.logs.Requests() {
		if u, err := policy.ParseURL(entry.URL); err == nil && loaders[entry.Loader] {
			t.space.logins.TrustHost(u.Hostname())
		}
	}
}

// endTakeoverLocked returns the pages to the agent, with no record of what the user did in them.
func (sp *space) endTakeoverLocked(c *takeover) {
	for _, t := range sp.tabs {
		if isBrowserPage(t.main.url) {
			sp.browser.closeTarget(t.id)
		}
		t.live.challenges.CancelAll()
		t.logs, t.events = logs{}, actionEvents{}
		if earlier, found := c.agentLogs[t]; found {
			t.logs = *earlier
			clear(t.logs.InFlight())
		}
		for _, s := range t.sessions {
			// The browser also keeps response bodies and console messages.
			sendInternal(s, network.Disable, proto.Empty{})
			s.enableNetworkLocked()
			sendInternal(s, runtime.DiscardConsoleEntries, proto.Empty{})
			sendInternal(s, log.Clear, proto.Empty{})
			s.interceptChoosersLocked()
		}
	}
	sp.showControlLocked()
}

// isBrowserPage reports whether an address is one of the browser's own pages, which the user can open but no script may
// use.
func isBrowserPage(address string) bool {
	scheme, _, _ := strings.Cut(address, ":")
	return !slices.Contains([]string{"", "http", "https", "about", "data", "blob", "file", "chrome-error"}, scheme)
}

func errBrowserPage() error {
	return wire.Errorf(wire.Denied, "the tab shows one of the browser's own pages").WithHint("Use closeTab(), or another tab.")
}
