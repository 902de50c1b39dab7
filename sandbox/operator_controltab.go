package sandbox

import (
	"embed"
	"fmt"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

//go:embed page/controltab.js page/takeover.js page/popups.js
var ownScripts embed.FS

func ownScript(name string) string {
	source, err := ownScripts.ReadFile("page/" + name)
	if err != nil {
		panic(err)
	}
	return string(source)
}

// controlTab is our own tab in a space's window, with the buttons that take control and give it back. It is not one of
// the space's tabs, so no script can send it input. No page has opened it, and no page can load in it.
type controlTab struct {
	// The session's tab is nil.
	*session
	space   *space
	context proto.BrowserContextID
	id      target.ID
	world   runtime.ExecutionContextID
}

// takeoverView is what the control tab and a page's banner show.
type takeoverView struct {
	Name      string `json:"name"`
	Ownership string `json:"ownership"`
	Prompt    string `json:"prompt"`
	Caution   string `json:"caution"`
	// Title, if set, replaces the control tab's title.
	Title string `json:"title,omitempty"`
	// Banner is true if each page should show the view, because the user is not working in the panel.
	Banner bool `json:"banner"`
}

func (sp *space) takeoverViewLocked() takeoverView {
	view := takeoverView{Name: sp.name, Ownership: sp.ownershipLocked(), Caution: sp.cautionLocked(), Banner: sp.onDesktopLocked()}
	if help := sp.helpRequestLocked(); help != nil {
		view.Prompt = help.Prompt
	}
	return view
}

// adoptControlTabLocked adopts a new page if it is the expected control tab, and reports whether it was.
func (sp *space) adoptControlTabLocked(s *session, info *target.Info) bool {
	if !sp.window.expectsControlTab || sp.window.controlTab != nil || info.OpenerID != "" {
		return false
	}
	sp.window.controlTab = &controlTab{session: s, space: sp, context: sp.context, id: info.TargetID}
	sendInternal(s, fetch.Enable, fetch.EnableParams{})
	sendInternal(s, page.Enable, page.EnableParams{})
	sendInternal(s, runtime.Enable, proto.Empty{})
	sendInternal(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: worldName})
	sendInternal(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: ownScript("controltab.js"), WorldName: worldName, RunImmediately: new(true),
	})
	sendInternal(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
	return true
}

func (b *browser) controlTabOfLocked(sessionID string) *controlTab {
	for _, sp := range b.spaces {
		if d := sp.window.controlTab; d != nil && d.session.id == sessionID {
			return d
		}
	}
	return nil
}

func (d *controlTab) handleEventLocked(event cdp.Event) {
	if d != nil && event.Method == "Runtime.bindingCalled" {
		on((*controlTab).pressedLocked)(d, event)
	}
}

func (d *controlTab) pressedLocked(event runtime.EventBindingCalled) {
	var press struct {
		Button string `json:"button"`
		Note   string `json:"note"`
	}
	s, key := d.space.sandbox, SpaceKey{ID: d.space.id}
	if cdp.Unmarshal([]byte(event.Payload), &press) != nil || s.closed {
		return
	}
	if press.Button == "" {
		d.world = event.ExecutionContextID
		d.renderLocked("")
		d.space.broadcastLocked()
		return
	}
	// These calls fail only if the space is gone, and then so is its control tab.
	s.background.Go(func() {
		switch press.Button {
		case "take":
			_ = s.Take(key)
		case "giveBack":
			_ = s.GiveBack(key, press.Note)
		case "cancel":
			_ = s.CancelHelp(key, press.Note)
		case "end":
			_ = s.EndSpace(key)
		}
	})
}

func (d *controlTab) renderLocked(title string) {
	if d == nil || d.world == 0 {
		return
	}
	view := d.space.takeoverViewLocked()
	view.Title = title
	encoded, _ := cdp.Marshal(view)
	sendInternal(d.session, runtime.Evaluate, runtime.EvaluateParams{Expression: fmt.Sprintf("render(%s)", encoded), ContextID: d.world})
}

// closedLocked ends a space that was left to the user, once they have closed its whole window.
func (d *controlTab) closedLocked() {
	if d == nil {
		return
	}
	sp, s := d.space, d.space.sandbox
	sp.window.controlTab = nil
	// After this delay the window's other tabs have closed too, or the whole browser has exited.
	time.AfterFunc(time.Second, func() {
		unlock := s.lock()
		done := sp.ownershipLocked() == wire.UserOwned && sp.browser == d.browser && sp.context == d.context && len(sp.tabs) == 0
		unlock()
		if done {
			_ = s.EndSpace(SpaceKey{ID: sp.id})
		}
	})
}
