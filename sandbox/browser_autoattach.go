package sandbox

import (
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/targets"
	"run-browser/sandbox/internal/weburl"
)

// OwnsContextLocked implements targets.Owner.
func (b *browser) OwnsContextLocked(id proto.BrowserContextID) bool { return b.spaces[id] != nil }

// NeedsPausingLocked implements targets.Owner. In a remote browser nothing else checks a popup, and the popup blocker
// may be off.
func (b *browser) NeedsPausingLocked() bool { return b.attachment.remote && len(b.sessions) > 0 }

// routeAttachEventLocked handles the events of an attached browser that are not yet about one of our tabs.
func (b *browser) routeAttachEventLocked(event cdp.Event) (handled bool) {
	switch {
	case b.attachment.DeliverLocked(event):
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
	if sp == nil || sp.tabLocked(info.TargetID) != nil || b.attachment.IsAttachingLocked(info.TargetID) {
		return
	}
	// NewTab stops counting its tab as opening before the attach has finished.
	requested := sp.opening > 0 && info.Type == "page" && info.OpenerID == ""
	b.attachment.AttachLocked(info.TargetID, func(session target.SessionID, paused bool) {
		if requested {
			sp.opening++
			defer func() { sp.opening-- }()
		}
		b.attachedLocked(target.EventAttachedToTarget{SessionID: session, TargetInfo: info, WaitingForDebugger: requested || paused})
	})
}

// onAttachedToTargetLocked handles a session that auto-attach or AttachLocked has created.
func (b *browser) onAttachedToTargetLocked(event target.EventAttachedToTarget) {
	// A borrowed tab's popup is ours only if it is paused. The user opened any other.
	if event.WaitingForDebugger {
		b.attachToSpaceLocked(b.spaceOfLocked(event.TargetInfo), event.TargetInfo)
	}
	b.attachment.AttachedLocked(event)
}

// pauseNewTabsLocked must be called before any command that could let a page open a popup.
func (b *browser) pauseNewTabsLocked() {
	if b.attachment != nil {
		b.attachment.PauseNewPagesLocked()
	}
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
		sendInternal(s, target.SetAutoAttach, targets.AutoAttachChildren())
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
