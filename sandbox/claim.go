package sandbox

import (
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
)

// Only auto-attach can hold a popup until it is under our rules. But it holds
// every new tab of the browser, whoever opened it, and switching it off ends
// the sessions that it made. So in an attached browser it is on only while our
// pages may open a popup, and we attach to our pages by name.

// holdTime outlasts the five seconds for which input lets a page open a popup.
const holdTime = 7 * time.Second

// claim is our attaching to one page.
type claim struct {
	attaching *cdp.Pending
	// sessions are all that have been attached to it meanwhile, ours among them.
	sessions []target.SessionID
	// held says that one of them keeps the page from starting.
	held bool
}

// claim attaches to a page, and has take set the session up before the page goes on.
func (b *browser) claim(id target.ID, take func(target.SessionID)) *claim {
	c := &claim{}
	b.attachment.claims[id] = c
	params := target.AttachToTargetParams{TargetID: id, Flatten: new(true)}
	c.attaching = b.conn.SendThen("", target.CommandAttachToTarget, params, func(answer jsontext.Value) {
		defer b.sandbox.lock()()
		delete(b.attachment.claims, id)
		var result target.AttachToTargetResult
		if cdp.Unmarshal(answer, &result) == nil {
			take(result.SessionID)
		}
		for _, other := range without(c.sessions, result.SessionID) {
			b.release(other)
		}
	})
	return c
}

// release lets a page go on without us.
func (b *browser) release(session target.SessionID) {
	b.conn.Send(string(session), runtime.CommandRunIfWaitingForDebugger, proto.Empty{})
	b.conn.Send("", target.CommandDetachFromTarget, target.DetachFromTargetParams{SessionID: session})
}

// intercede takes the events of an attached browser that are about no tab of ours yet.
func (b *browser) intercede(event cdp.Event) (taken bool) {
	switch handle := b.attachment.scratch[event.Session]; {
	case handle != nil:
		handle(event)
	case event.Session != "":
		return false
	case event.Method == "Target.targetCreated":
		on((*browser).discovered)(b, event)
	case event.Method == "Target.attachedToTarget":
		on((*browser).offered)(b, event)
	default:
		return false
	}
	return true
}

// discovered claims a new page or worker of one of our contexts.
func (b *browser) discovered(event target.EventTargetCreated) {
	b.claimFor(b.spaces[event.TargetInfo.BrowserContextID], event.TargetInfo)
}

func (b *browser) claimFor(sp *space, info *target.Info) {
	if sp == nil || sp.tab(info.TargetID) != nil || b.attachment.claims[info.TargetID] != nil {
		return
	}
	// NewTab stops counting its tab before the claim is through.
	asked := sp.opening > 0 && info.Type == "page" && info.OpenerID == ""
	var c *claim
	c = b.claim(info.TargetID, func(session target.SessionID) {
		if asked {
			sp.opening++
			defer func() { sp.opening-- }()
		}
		b.attached(target.EventAttachedToTarget{SessionID: session, TargetInfo: info, WaitingForDebugger: asked || c.held})
	})
}

// offered deals with a session that auto-attach or a claim has made.
func (b *browser) offered(event target.EventAttachedToTarget) {
	// A borrowed tab's popup is ours only if it is held: any other, the user has opened.
	if event.WaitingForDebugger {
		b.claimFor(b.spaceOf(event.TargetInfo), event.TargetInfo)
	}
	c := b.attachment.claims[event.TargetInfo.TargetID]
	if c == nil {
		b.release(event.SessionID)
		return
	}
	c.sessions, c.held = append(c.sessions, event.SessionID), c.held || event.WaitingForDebugger
}

// holdPopups comes before any command that could let a page open a popup.
func (b *browser) holdPopups() {
	a := b.attachment
	if a == nil {
		return
	}
	if a.holdUntil.IsZero() {
		b.conn.Send("", target.CommandSetAutoAttach, autoAttach("page"))
		time.AfterFunc(holdTime, b.stopHolding)
	}
	a.holdUntil = time.Now().Add(holdTime)
}

func (b *browser) stopHolding() {
	defer b.sandbox.lock()()
	a := b.attachment
	// Nothing else stands in the way of a remote browser's popups, and its popup blocker may be off.
	if time.Now().Before(a.holdUntil) || len(a.claims) > 0 || a.remote && len(b.sessions) > 0 {
		if b.spaces != nil {
			time.AfterFunc(max(time.Until(a.holdUntil), time.Second), b.stopHolding)
		}
		return
	}
	a.holdUntil = time.Time{}
	b.conn.Send("", target.CommandSetAutoAttach, target.SetAutoAttachParams{Flatten: new(true)})
}

// start sets a session up. A page that is running already has frames that no event will tell of.
func (s *session) start(fresh bool) {
	if s.browser.attachment == nil {
		s.enable()
		return
	}
	if s.browser.isRemote() {
		s.browser.holdPopups()
	}
	if s.root == s.tab.main {
		// A prerendered page would load unseen, and then take the tab's place.
		command(s, page.SetPrerenderingAllowed, page.SetPrerenderingAllowedParams{})
		defer s.tab.updateScreencast()
	}
	if fresh {
		s.enable()
		return
	}
	s.intercept()
	s.setUp = command(s, page.Enable, page.EnableParams{})
	s.learnFrames(s.enable)
}

// restored catches up with a page that has come out of the back-forward cache, frames and all.
func (s *session) restored() {
	s.learnFrames(func() {
		command(s, runtime.Disable, proto.Empty{})
		command(s, runtime.Enable, proto.Empty{})
		// Disabling has made the page forget this.
		command(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: worldName})
		command(s, target.SetAutoAttach, target.SetAutoAttachParams{})
		command(s, target.SetAutoAttach, autoAttachChildren())
	})
}

func (s *session) learnFrames(then func()) {
	s.browser.conn.SendThen(s.id, page.CommandGetFrameTree, nil, func(answer jsontext.Value) {
		defer s.browser.sandbox.lock()()
		if s.dead {
			return
		}
		var result page.GetFrameTreeResult
		if cdp.Unmarshal(answer, &result) == nil {
			s.learn(result.FrameTree, s.root)
		}
		then()
		s.tab.space.announce()
	})
}

func (s *session) learn(tree *page.FrameTree, f *frame) {
	f.session = s
	if tree.Frame.URL != "" && tree.Frame.URL != ":" && !f.navigation.errorPage {
		f.url = s.tab.space.shownURL(tree.Frame.URL + tree.Frame.URLFragment)
	}
	if f == s.tab.main {
		s.tab.place = max(s.tab.place, placeOf(tree.Frame.URL))
	}
	for _, child := range tree.ChildFrames {
		s.learn(child, s.tab.ensureFrame(child.Frame.ID, f))
	}
}
