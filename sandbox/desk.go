package sandbox

import (
	"embed"
	"fmt"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

//go:embed page/desk.js page/held.js page/popups.js
var ownScripts embed.FS

func ownScript(name string) string {
	source, err := ownScripts.ReadFile("page/" + name)
	if err != nil {
		panic(err)
	}
	return string(source)
}

// desk is our own tab in a space's window, with the buttons that take and give
// back. It is none of the space's tabs, so no script can send it input, and no
// page has opened it or can load in it.
type desk struct {
	// session has no tab.
	session
	space   *space
	context proto.BrowserContextID
	id      target.ID
	world   runtime.ExecutionContextID
}

// personView is what the desk and a page's banner show.
type personView struct {
	Name      string `json:"name"`
	Ownership string `json:"ownership"`
	Prompt    string `json:"prompt"`
	Caution   string `json:"caution"`
	// Title, if set, is the desk's.
	Title string `json:"title,omitempty"`
	// Banner says that a page is to show the view, as no panel does.
	Banner bool `json:"banner"`
}

func (sp *space) personView() personView {
	view := personView{Name: sp.name, Ownership: sp.ownership(), Caution: sp.caution(), Banner: sp.onDesktop()}
	if help := sp.helpRequest(); help != nil {
		view.Prompt = help.Prompt
	}
	return view
}

// adoptDesk takes a new page as the desk, if that is what it is.
func (sp *space) adoptDesk(s *session, info *target.Info) bool {
	if !sp.window.awaitsDesk || sp.window.desk != nil || info.OpenerID != "" {
		return false
	}
	sp.window.desk = &desk{session: *s, space: sp, context: sp.context, id: info.TargetID}
	command(s, fetch.Enable, fetch.EnableParams{})
	command(s, page.Enable, page.EnableParams{})
	command(s, runtime.Enable, proto.Empty{})
	command(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: worldName})
	command(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: ownScript("desk.js"), WorldName: worldName, RunImmediately: new(true),
	})
	command(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
	return true
}

func (b *browser) deskOf(sessionID string) *desk {
	for _, sp := range b.spaces {
		if d := sp.window.desk; d != nil && d.session.id == sessionID {
			return d
		}
	}
	return nil
}

func (d *desk) handleEvent(event cdp.Event) {
	switch {
	case d == nil:
	case event.Method == "Runtime.bindingCalled":
		on((*desk).pressed)(d, event)
	case event.Method == "Fetch.requestPaused":
		on(func(d *desk, paused pausedRequest) {
			command(&d.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
		})(d, event)
	}
}

func (d *desk) pressed(event runtime.EventBindingCalled) {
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
		d.render("")
		d.space.announce()
		return
	}
	// These fail only for a space that is gone, and its desk with it.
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

func (d *desk) render(title string) {
	if d == nil || d.world == 0 {
		return
	}
	view := d.space.personView()
	view.Title = title
	encoded, _ := cdp.Marshal(view)
	command(&d.session, runtime.Evaluate, runtime.EvaluateParams{Expression: fmt.Sprintf("render(%s)", encoded), ContextID: d.world})
}

// closed ends a space that was left to the person, once they have closed its whole window.
func (d *desk) closed() {
	if d == nil {
		return
	}
	sp, s := d.space, d.space.sandbox
	sp.window.desk = nil
	// By then the window's other tabs have gone too, or the whole browser has.
	time.AfterFunc(time.Second, func() {
		unlock := s.lock()
		done := sp.ownership() == wire.UserOwned && sp.browser == d.browser && sp.context == d.context && len(sp.tabs) == 0
		unlock()
		if done {
			_ = s.EndSpace(SpaceKey{ID: sp.id})
		}
	})
}
