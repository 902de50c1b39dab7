package targets

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/weburl"
)

// Only auto-attach can pause a popup until our rules apply to it. But it pauses every new page of the browser, whoever
// opened it, and turning it off ends the sessions that it created. So in a browser that we share with the user it is on
// only while our pages may open a popup, and we attach to our own pages by target id.

// pauseDuration is longer than the five seconds after input during which a page may open a popup.
const pauseDuration = 7 * time.Second

// Owner is what an Attacher needs to know about the code that uses it.
type Owner interface {
	// OwnsContextLocked reports whether a browser context is ours, and not the user's.
	OwnsContextLocked(proto.BrowserContextID) bool
	// NeedsPausingLocked reports whether new pages must be paused even though none of ours has had input lately.
	NeedsPausingLocked() bool
}

// Attacher attaches to chosen pages of a browser that we share with the user.
type Attacher struct {
	// mu is the lock under which the owner handles the browser's events.
	mu      sync.Locker
	sender  cdp.Sender
	browser cdp.Session
	owner   Owner

	attaching map[target.ID]*pendingAttach
	// listeners maps the session of each hidden page to its event handler.
	listeners map[string]func(cdp.Event)
	// pauseUntil, unless it is zero, is the time until which new pages are paused so that we can see whose they are.
	pauseUntil time.Time
	stopped    bool
}

// pendingAttach is an unanswered Target.attachToTarget command.
type pendingAttach struct {
	// sessions are all the sessions that have attached to the page since the command was sent, including ours.
	sessions []target.SessionID
	// paused is true if one of those sessions keeps the page from starting.
	paused bool
}

// NewAttacher returns an Attacher whose Locked methods need mu.
func NewAttacher(mu sync.Locker, sender cdp.Sender, owner Owner) *Attacher {
	return &Attacher{
		mu: mu, sender: sender, browser: cdp.SessionOf(sender, ""), owner: owner,
		attaching: map[target.ID]*pendingAttach{}, listeners: map[string]func(cdp.Event){},
	}
}

// AttachLocked attaches to a page, and calls setUp with the new session, under the lock and before the page resumes.
func (a *Attacher) AttachLocked(id target.ID, setUp func(session target.SessionID, paused bool)) *cdp.Pending {
	pending := &pendingAttach{}
	a.attaching[id] = pending
	return a.browser.SendThen(target.CommandAttachToTarget, target.AttachToTargetParams{TargetID: id, Flatten: new(true)}, func(answer jsontext.Value) {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.attaching, id)
		var result target.AttachToTargetResult
		if cdp.Unmarshal(answer, &result) == nil {
			setUp(result.SessionID, pending.paused)
		}
		for _, other := range pending.sessions {
			if other != result.SessionID {
				ResumeAndDetach(a.sender, other)
			}
		}
	})
}

// IsAttachingLocked reports whether AttachLocked is waiting for that page.
func (a *Attacher) IsAttachingLocked(id target.ID) bool { return a.attaching[id] != nil }

// AttachedLocked takes a session that auto-attach or AttachLocked has created. It releases a page that we don't want.
func (a *Attacher) AttachedLocked(event target.EventAttachedToTarget) {
	pending := a.attaching[event.TargetInfo.TargetID]
	if pending == nil {
		ResumeAndDetach(a.sender, event.SessionID)
		return
	}
	pending.sessions, pending.paused = append(pending.sessions, event.SessionID), pending.paused || event.WaitingForDebugger
}

// PauseNewPagesLocked must be called before any command that could let a page open a popup.
func (a *Attacher) PauseNewPagesLocked() {
	if a.pauseUntil.IsZero() {
		a.browser.Send(target.CommandSetAutoAttach, autoAttach("page"))
		time.AfterFunc(pauseDuration, a.stopPausing)
	}
	a.pauseUntil = time.Now().Add(pauseDuration)
}

// PausesLocked reports whether new pages are being paused.
func (a *Attacher) PausesLocked() bool { return !a.pauseUntil.IsZero() }

// StopLocked ends the Attacher's timer, because the connection is ending.
func (a *Attacher) StopLocked() { a.stopped = true }

func (a *Attacher) stopPausing() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().Before(a.pauseUntil) || len(a.attaching) > 0 || a.owner.NeedsPausingLocked() {
		if !a.stopped {
			time.AfterFunc(max(time.Until(a.pauseUntil), time.Second), a.stopPausing)
		}
		return
	}
	a.pauseUntil = time.Time{}
	a.browser.Send(target.CommandSetAutoAttach, target.SetAutoAttachParams{Flatten: new(true)})
}

// Browser returns the browser's own session.
func (a *Attacher) Browser() cdp.Session { return a.browser }

// UserPages describes the web pages that are in none of our contexts. It leaves out any panel.
func (a *Attacher) UserPages(ctx context.Context) ([]*target.Info, error) {
	all, err := cdp.Call(ctx, a.browser, target.GetTargets, target.GetTargetsParams{})
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(all.TargetInfos, func(info *target.Info) bool {
		origin, _ := weburl.OriginAndSite(info.URL)
		return info.Type != "page" || info.Subtype != "" || origin == "" || a.owner.OwnsContextLocked(info.BrowserContextID) || isPanel(info)
	}), err
}

// isPanel recognizes a panel by its title, because a panel behind a tunnel or of another daemon can have any port. A
// page that fakes the title only hides itself.
func isPanel(info *target.Info) bool { return strings.HasSuffix(info.Title, "run-browser panel") }
