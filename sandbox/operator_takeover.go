package sandbox

import (
	"context"
	"fmt"
	"net/url"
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

// takeoverState is what a space's pages go through while a person holds it.
type takeoverState struct {
	// listening says that the last of the agent's input has arrived, so that any more is the person's.
	listening bool
	// agentLogs are put back afterwards, in the place of what the person's work has logged.
	agentLogs map[*tab]*logs
	// cookiesBefore is nil for a space that had no context.
	cookiesBefore *cdp.Pending
	activity      activity.Log
}

// beginTakeoverLocked readies the pages for the person who has just got the space.
func (sp *space) beginTakeoverLocked() {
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

// sentInputLocked remembers an input command until it is answered. A gesture may go on for long.
func (sp *space) sentInputLocked(sent *cdp.Pending) {
	sp.input = append(slices.DeleteFunc(sp.input, isDone), sent)
}

func (sp *space) listenAfterInputLocked(c *takeover) {
	underWay := slices.DeleteFunc(slices.Clone(sp.input), isDone)
	if c.listening = len(underWay) == 0; c.listening {
		return
	}
	go func() {
		for _, sent := range underWay {
			<-sent.Done()
		}
		// The page's report of the input may come just after the browser's answer.
		time.Sleep(200 * time.Millisecond)
		defer sp.sandbox.lock()()
		c.listening = true
	}()
}

func (s *session) interceptChoosersLocked() {
	sendInternal(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: s.tab.space.takeover == nil})
}

// showControlLocked brings the window and each page in line with who has the space.
func (sp *space) showControlLocked() {
	sp.showControlInPlaceLocked()
	sp.arrangeWindowLocked(false)
}

// showControlInPlaceLocked leaves the tab in front that is.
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
	code := "globalThis.showHeld?.(null)"
	if sp := f.tab.space; sp.takeover != nil {
		view, _ := cdp.Marshal(sp.takeoverViewLocked())
		code = fmt.Sprintf("%s\nshowHeld(%s)", ownScript("held.js"), view)
	}
	sendInternal(f.document.session, runtime.Evaluate, runtime.EvaluateParams{Expression: code, UniqueContextID: f.document.uniqueID})
}

// cautionLocked is for a person who is about to type in the space.
func (sp *space) cautionLocked() string {
	if sp.takeover == nil || !sp.logins.Scripted() {
		return ""
	}
	return "The agent has run its own code in this space. That code could see what you type here."
}

// handleTakeoverReportLocked takes a report of held.js, and says whether it was one.
func (t *tab) handleTakeoverReportLocked(report string) bool {
	what, ours := strings.CutPrefix(report, "person:")
	c, site := t.space.takeover, weburl.Site(t.main.url)
	switch {
	case !ours || c == nil:
	case what == "shown":
		c.activity.Shown(string(t.id), site)
	case what == "desk":
		t.space.arrangeWindowLocked(true)
	case c.listening:
		c.present = true
		c.activity.Input(string(t.id), site, what == "typed")
	}
	return ours
}

// userPresentLocked says that a person is at work in the space. Holding it is not
// enough: a script could else lift its own limits by handing off to nobody.
func (sp *space) userPresentLocked() bool { return sp.takeover != nil && sp.takeover.present }

// waiveAskLocked lets a person who is at work in the space go where they would be asked about.
func (sp *space) waiveAskLocked(decision policy.Decision) policy.Decision {
	if decision.Verdict == policy.Ask && sp.userPresentLocked() {
		return allow
	}
	return decision
}

// decideMethodLocked keeps read-only mode, which is a limit on the agent, from stopping a person's sign-in.
func (sp *space) decideMethodLocked(method string, u *url.URL) policy.Decision {
	if sp.userPresentLocked() {
		return allow
	}
	return sp.policy.Request(method, u)
}

// revealsUserActivity reports whether a kind of notice would tell the agent what a person is doing.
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

// noteUserPageHostsLocked counts as seen the hosts of a page that began during a person's visit, which its logs
// cover. A script's code of before has gone with its own page, and isn't to cut the site off from its parts.
func (t *tab) noteUserPageHostsLocked() {
	if t.scriptsEachPage || t.logs.Request(string(t.main.navigation.loader)).URL == "" {
		return
	}
	loaders := map[proto.LoaderID]bool{}
	for _, f := range t.frames {
		loaders[f.navigation.loader] = f.navigation.loader != ""
	}
	for _, entry := range t.logs.Requests() {
		if u, err := policy.ParseURL(entry.URL); err == nil && loaders[entry.Loader] {
			t.space.logins.TrustHost(u.Hostname())
		}
	}
}

// endTakeoverLocked makes the pages the agent's again, with no record of what the person did in them.
func (sp *space) endTakeoverLocked(c *takeover) {
	for _, t := range sp.tabs {
		if isBrowserPage(t.main.url) {
			sp.browser.closeTarget(t.id)
		}
		t.logs, t.events = logs{}, actionEvents{}
		if earlier, found := c.agentLogs[t]; found {
			t.logs = *earlier
			clear(t.logs.InFlight())
		}
		for _, s := range t.sessions {
			// The browser keeps bodies and messages too.
			sendInternal(s, network.Disable, proto.Empty{})
			s.enableNetworkLocked()
			sendInternal(s, runtime.DiscardConsoleEntries, proto.Empty{})
			sendInternal(s, log.Clear, proto.Empty{})
			s.interceptChoosersLocked()
		}
	}
	sp.showControlLocked()
}

// isBrowserPage reports whether a person has opened one of the browser's own pages, which no script may use.
func isBrowserPage(address string) bool {
	scheme, _, _ := strings.Cut(address, ":")
	return !slices.Contains([]string{"", "http", "https", "about", "data", "blob", "file", "chrome-error"}, scheme)
}

func errBrowserPage() error {
	return wire.Errorf(wire.Denied, "the tab shows one of the browser's own pages").WithHint("Use closeTab(), or another tab.")
}
