package sandbox

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/certificate"
	"run-browser/sandbox/internal/ctxsync"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/headers"
	"run-browser/sandbox/internal/mock"
	"run-browser/sandbox/internal/outbox"
	"run-browser/sandbox/internal/savedstate"
	"run-browser/sandbox/internal/spacestore"
	"run-browser/sandbox/policy"
)

const defaultSpace = "default"

// space is a task's own browser context, with its tabs and refs.
type space struct {
	sandbox *Sandbox
	id      int
	name    string
	// folder receives the space's downloads and screenshots, and remains after the space ends.
	folder string
	// throwaway is true if the space ends with the run that created it.
	throwaway bool
	ended     bool

	// leaseholder is the run that is using the space, and waiting are the runs queued for it.
	leaseholder *Run
	waiting     []*Run
	// takeover is set while the user has control of the space. There is no leaseholder then.
	takeover *takeover
	// input lists the input commands that the browser may not have answered yet.
	input    []*cdp.Pending
	lastUsed time.Time
	saved    spaceSaving
	// lost is set from when the space loses its browser until its tabs are restored.
	lost   *loss
	window window
	// policy is that of the last leaseholder. It stays in force because pages keep running between runs.
	policy    policy.Policy
	requester approval.Requester
	// limits are the --allow lists that apply to the space until it ends.
	limits       []policy.HostList
	network      spaceNetwork
	logins       spaceLogins
	guard        guardState
	mocks        mock.Set
	headers      headers.Set
	own          savedstate.Own
	certificates certificate.Decisions

	// exclusive is taken to change the space's logins, to sign in and to borrow a tab.
	exclusive ctxsync.Exclusive

	// creating is held while the context is created, which happens for the first tab.
	creating ctxsync.Mutex
	browser  *browser
	context  proto.BrowserContextID
	route    *egress.Route
	// sparePage, if set, is a blank page that came with the context, and will be its first tab.
	sparePage *target.EventAttachedToTarget

	tabs    []*tab
	current *tab
	// recent orders tabs by when they were last current.
	recent []*tab
	// opening counts the tabs that we have asked the browser for and not yet received.
	opening   int
	emulation Emulation
	refs      map[int]element
	lastRef   int
	downloads downloads
	// artifacts counts the space's screenshots and PDFs.
	artifacts int

	// notified contains the origins and topics that get only one notice and have had it.
	notified map[string]bool
	// notices are kept here for the next run while the space has no leaseholder.
	notices []outbox.Notice
	changed ctxsync.Cond
}

// addSpaceLocked creates a space for a run, unless there are too many.
func (s *Sandbox) addSpaceLocked(name string, throwaway bool) (*space, error) {
	if err := spacestore.CheckRoom(s.countNamedSpacesLocked(), len(s.spaces), throwaway); err != nil {
		return nil, err
	}
	return s.newSpaceLocked(name, throwaway)
}

func (s *Sandbox) countNamedSpacesLocked() (count int) {
	for _, sp := range s.spaces {
		if !sp.throwaway {
			count++
		}
	}
	return count
}

func (s *Sandbox) newSpaceLocked(name string, throwaway bool) (*space, error) {
	if err := spacestore.CheckName(name); err != nil {
		return nil, err
	}
	s.lastSpaceID++
	sp := &space{
		sandbox: s, id: s.lastSpaceID, name: name, folder: spacestore.Folder(s.options.Home, name), throwaway: throwaway,
		refs: map[int]element{}, network: newSpaceNetwork(),
	}
	sp.changed.L, sp.exclusive.Cond = &s.mu, &sp.changed
	s.spaces = append(s.spaces, sp)
	sp.initLocked()
	return sp, nil
}

// SpaceKey identifies a space. A Name that matches no space's name is also tried as an id.
type SpaceKey = spacestore.Key

func (s *Sandbox) findSpaceLocked(key SpaceKey) *space {
	for _, matches := range []func(*space) bool{
		func(sp *space) bool { return sp.name == key.Name },
		func(sp *space) bool { return sp.id == key.ID || fmt.Sprint(sp.id) == key.Name },
	} {
		if i := slices.IndexFunc(s.spaces, matches); i >= 0 && !s.spaces[i].throwaway {
			return s.spaces[i]
		}
	}
	return nil
}

// Spaces describes every space.
func (s *Sandbox) Spaces() []wire.Space {
	defer s.lock()()
	list := []wire.Space{}
	for _, sp := range s.spaces {
		info := sp.infoLocked()
		info.Busy, info.Help, info.Caution = sp.leaseholder != nil, sp.helpRequestLocked(), sp.cautionLocked()
		for _, t := range sp.tabs {
			info.Tabs = append(info.Tabs, plain.Line(sp.logins.Secrets().Text(t.main.url), 200))
		}
		for _, limit := range sp.limits {
			info.Allow = append(info.Allow, spacestore.LimitOf(limit).Hosts)
		}
		list = append(list, info)
	}
	return list
}

func (sp *space) infoLocked() wire.Space {
	return wire.Space{ID: sp.id, Name: sp.name, Ownership: sp.ownershipLocked(), Logins: sp.logins.Info()}
}

// browserContext returns the space's context, and creates it if necessary.
func (r *Run) browserContext(ctx context.Context, sp *space) (*browser, proto.BrowserContextID, error) {
	if err := sp.creating.Acquire(ctx); err != nil {
		return nil, "", err
	}
	defer sp.creating.Release()
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return nil, "", err
	}
	unlock := r.lock()
	id, exists := sp.context, sp.browser == b
	unlock()
	if exists {
		return b, id, nil
	}

	created, err := b.contexts.Take(ctx)
	if err != nil {
		return nil, "", cdp.Translate(err)
	}
	id = created.ID
	b.conn.Send("", protobrowser.CommandSetDownloadBehavior, protobrowser.SetDownloadBehaviorParams{
		Behavior: b.downloadBehavior(), BrowserContextID: id,
		DownloadPath: b.incomingFolder(sp), EventsEnabled: new(true),
	})
	defer r.lock()()
	if b.spaces == nil {
		return nil, "", cdp.BrowserLost()
	}
	if sp.ended {
		b.dispose(id)
		return nil, "", errSpaceEnded(sp)
	}
	sp.browser, sp.context, sp.sparePage, b.spaces[id] = b, id, created.Page, sp
	sp.route = r.sandbox.proxy.NewRoute(pageGate{sp})
	if sp.emulation.Locates() || sp.emulation.Permissions != nil {
		sp.grantPermissionsLocked()
	}
	return b, id, nil
}

// dropContextLocked forgets the space's context and tabs, and disconnects the context from the network.
func (sp *space) dropContextLocked(cause error) {
	if sp.browser == nil {
		return
	}
	for _, t := range slices.Clone(sp.tabs) {
		t.closeLocked(cause)
	}
	sp.browser.dropDownloadsLocked(sp, cause)
	delete(sp.browser.spaces, sp.context)
	// Closing the route waits for requests, which may themselves be waiting for the lock.
	sp.sandbox.background.Go(sp.route.Close)
	sp.browser, sp.context, sp.route, sp.sparePage = nil, "", nil, nil
	sp.network.authenticated = false
	sp.own.Reset()
	sp.forgetGuardedContextLocked()
	sp.broadcastLocked()
}

// endLocked removes the space, and returns a function that waits until its pages are gone.
func (sp *space) endLocked() (wait func(context.Context)) {
	b, id := sp.browser, sp.context
	lastSync := sp.detachLoginsLocked()
	sp.ended, sp.leaseholder = true, nil
	sp.sandbox.spaces = without(sp.sandbox.spaces, sp)
	sp.saveBeforeReplyLocked()
	sp.dropContextLocked(errSpaceEnded(sp))
	sp.dropAsksLocked()
	sp.broadcastLocked()
	return func(ctx context.Context) {
		lastSync(ctx)
		if b != nil {
			// If this fails, the context has gone with the browser, or will go when the browser responds again.
			ctx, cancel := sp.sandbox.whileResponsive(ctx)
			defer cancel()
			_ = b.dispose(id).Wait(ctx, nil)
		}
		sp.downloads.storing.Wait()
		_ = os.RemoveAll(b.incomingFolder(sp))
		_ = os.RemoveAll(b.uploadFolder(sp))
		// This leaves the folder in place if it contains downloads or screenshots.
		_ = os.Remove(sp.folder)
	}
}

func errSpaceEnded(sp *space) error {
	return wire.Errorf(wire.NotFound, "space %q has ended", sp.name).WithHint("Choose one with useOrCreateTaskSpace(name).")
}

// broadcastLocked wakes everything that is waiting for a change in the space.
func (sp *space) broadcastLocked() { sp.changed.BroadcastLocked() }

// await returns once done returns true. It calls done under the lock, at once and after each broadcast.
func (sp *space) await(ctx context.Context, done func() bool) error {
	return sp.changed.Await(ctx, done)
}

// awaitFor is like await, but has a timeout. It reports whether done returned true in time.
func (sp *space) awaitFor(ctx context.Context, timeout time.Duration, done func() bool) (bool, error) {
	return sp.changed.AwaitFor(ctx, timeout, done)
}
