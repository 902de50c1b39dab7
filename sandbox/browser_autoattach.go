package sandbox

import (
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/weburl"
)

// Only auto-attach can pause a popup until our rules apply to it. But it pauses every new tab of the browser, whoever
// opened it, and turning it off ends the sessions that it created. So in an attached browser it is on only while our
// pages may open a popup, and we attach to our own pages by target id.

// pauseDuration is longer than the five seconds after input during which a page may open a popup.
const pauseDuration = 7 * time.Second

// pendingAttach is an unanswered Target.attachToTarget command.
type pendingAttach struct {
	reply *cdp.Pending
	// sessions are all the sessions that have attached to the page since the command was sent, including ours.
	sessions []target.SessionID
	// paused is true if one of those sessions keeps the page from starting.
	paused bool
}

// attachToLocked attaches to a page, and calls setUp with the new session before the page resumes.
func (b *browser) attachToLocked(id target.ID, setUp func(target.SessionID)) *pendingAttach {
	c := &pendingAttach{}
	b.attachment.attaching[id] = c
	params := target.AttachToTargetParams{TargetID: id, Flatten: new(true)}
	c.reply = b.conn.SendThen("", target.CommandAttachToTarget, params, func(answer jsontext.Value) {
		defer b.sandbox.lock()()
		delete(b.attachment.attaching, id)
		var result target.AttachToTargetResult
		if cdp.Unmarshal(answer, &result) == nil {
			setUp(result.SessionID)
		}
		for _, other := range without(c.sessions, result.SessionID) {
			b.resumeAndDetachLocked(other)
		}
	})
	return c
}

// resumeAndDetachLocked lets a paused page run, and detaches from it.
func (b *browser) resumeAndDetachLocked(session target.SessionID) {
	b.conn.Send(string(session), runtime.CommandRunIfWaitingForDebugger, proto.Empty{})
	b.conn.Send("", target.CommandDetachFromTarget, target.DetachFromTargetParams{SessionID: session})
}

// routeAttachEventLocked handles the events of an attached browser that are not yet about one of our tabs.
func (b *browser) routeAttachEventLocked(event cdp.Event) (handled bool) {
	switch handle := b.attachment.hiddenPages[event.Session]; {
	case handle != nil:
		handle(event)
	case event.Session != "":
		return false
	case event.Method == "Target.targetCreated":
		on((*browser).onTargetCreatedLocked)(b, event)
	case event.Method == "Target.attachedToTarget":
		on((*browser).onAttachedToTargetLocked)(b, event)
	default:
		return false
	}
	return true
}

// onTargetCreatedLocked attaches to a new page or worker if it is in one of our contexts.
func (b *browser) onTargetCreatedLocked(event target.EventTargetCreated) {
	b.attachToSpaceLocked(b.spaces[event.TargetInfo.BrowserContextID], event.TargetInfo)
}

func (b *browser) attachToSpaceLocked(sp *space, info *target.Info) {
	if sp == nil || sp.tabLocked(info.TargetID) != nil || b.attachment.attaching[info.TargetID] != nil {
		return
	}
	// NewTab stops counting its tab as opening before the attach has finished.
	requested := sp.opening > 0 && info.Type == "page" && info.OpenerID == ""
	var c *pendingAttach
	c = b.attachToLocked(info.TargetID, func(session target.SessionID) {
		if requested {
			sp.opening++
			defer func() { sp.opening-- }()
		}
		b.attachedLocked(target.EventAttachedToTarget{SessionID: session, TargetInfo: info, WaitingForDebugger: requested || c.paused})
	})
}

// onAttachedToTargetLocked handles a session that auto-attach or attachToLocked has created.
func (b *browser) onAttachedToTargetLocked(event target.EventAttachedToTarget) {
	// A borrowed tab's popup is ours only if it is paused. The user opened any other.
	if event.WaitingForDebugger {
		b.attachToSpaceLocked(b.spaceOfLocked(event.TargetInfo), event.TargetInfo)
	}
	c := b.attachment.attaching[event.TargetInfo.TargetID]
	if c == nil {
		b.resumeAndDetachLocked(event.SessionID)
		return
	}
	c.sessions, c.paused = append(c.sessions, event.SessionID), c.paused || event.WaitingForDebugger
}

// pauseNewTabsLocked must be called before any command that could let a page open a popup.
func (b *browser) pauseNewTabsLocked() {
	a := b.attachment
	if a == nil {
		return
	}
	if a.pauseUntil.IsZero() {
		b.conn.Send("", target.CommandSetAutoAttach, autoAttach("page"))
		time.AfterFunc(pauseDuration, b.stopPausingNewTabs)
	}
	a.pauseUntil = time.Now().Add(pauseDuration)
}

func (b *browser) stopPausingNewTabs() {
	defer b.sandbox.lock()()
	a := b.attachment
	// In a remote browser nothing else checks a popup, and the popup blocker may be off, so pausing stays on.
	if time.Now().Before(a.pauseUntil) || len(a.attaching) > 0 || a.remote && len(b.sessions) > 0 {
		if b.spaces != nil {
			time.AfterFunc(max(time.Until(a.pauseUntil), time.Second), b.stopPausingNewTabs)
		}
		return
	}
	a.pauseUntil = time.Time{}
	b.conn.Send("", target.CommandSetAutoAttach, target.SetAutoAttachParams{Flatten: new(true)})
}

// startLocked sets up a session. If the page is already running, it asks for the frames, because no event reports them.
func (s *session) startLocked(fresh bool) {
	if s.browser.attachment == nil {
		s.enableLocked()
		return
	}
	if s.browser.isRemote() {
		s.browser.pauseNewTabsLocked()
	}
	if s.root == s.tab.main {
		// A prerendered page would load without our checks, and then replace the tab's page.
		sendInternal(s, page.SetPrerenderingAllowed, page.SetPrerenderingAllowedParams{})
		defer s.tab.updateScreencastLocked()
	}
	if fresh {
		s.enableLocked()
		return
	}
	s.interceptLocked()
	s.setUp = sendInternal(s, page.Enable, page.EnableParams{})
	s.loadFrameTreeLocked(s.enableLocked)
}

// onCacheRestoreLocked reloads the frames and contexts of a page that was restored from the back-forward cache.
func (s *session) onCacheRestoreLocked() {
	s.loadFrameTreeLocked(func() {
		sendInternal(s, runtime.Disable, proto.Empty{})
		sendInternal(s, runtime.Enable, proto.Empty{})
		// Runtime.disable has removed the binding.
		sendInternal(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: worldName})
		sendInternal(s, target.SetAutoAttach, target.SetAutoAttachParams{})
		sendInternal(s, target.SetAutoAttach, autoAttachChildren())
	})
}

func (s *session) loadFrameTreeLocked(then func()) {
	s.browser.conn.SendThen(s.id, page.CommandGetFrameTree, nil, func(answer jsontext.Value) {
		defer s.browser.sandbox.lock()()
		if s.dead {
			return
		}
		var result page.GetFrameTreeResult
		if cdp.Unmarshal(answer, &result) == nil {
			s.addFrameTreeLocked(result.FrameTree, s.root)
		}
		then()
		s.tab.space.saveIfChangedLocked()
		s.tab.space.broadcastLocked()
	})
}

func (s *session) addFrameTreeLocked(tree *page.FrameTree, f *frame) {
	f.session = s
	if tree.Frame.URL != "" && tree.Frame.URL != ":" && !f.navigation.ErrorPage {
		f.url = s.tab.space.shownURLLocked(tree.Frame.URL + tree.Frame.URLFragment)
	}
	if f == s.tab.main {
		s.tab.zone = max(s.tab.zone, weburl.ZoneOf(tree.Frame.URL))
	}
	for _, child := range tree.ChildFrames {
		s.addFrameTreeLocked(child, s.tab.ensureFrameLocked(child.Frame.ID, f))
	}
}
