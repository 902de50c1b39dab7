package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	protobrowser "github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/outbox"
	"run-browser/sandbox/internal/spacestore"
	"run-browser/sandbox/policy"
)

const (
	defaultSpace = "default"
	maxSpaces    = 64
	// maxAllSpaces stops only throwaway spaces, and leaves room for a batch when the named ones are at their cap.
	maxAllSpaces = 2 * maxSpaces
	maxSpaceName = 200
)

// space is a task's own browser context, with its tabs and refs.
type space struct {
	sandbox *Sandbox
	id      int
	name    string
	// folder takes its downloads and screenshots, and outlives it.
	folder string
	// throwaway says that it ends with the run that made it.
	throwaway bool
	ended     bool

	// lessee is the run that works in it; waiting are those that queue for it.
	lessee  *Run
	waiting []*Run
	// takeover is set while a person holds it, and no run does then.
	takeover *takeover
	// input holds the input commands that the browser may not have answered yet.
	input    []*cdp.Pending
	lastUsed time.Time
	saved    spaceSaving
	// lost is set until it has come back from the loss of its browser.
	lost   *loss
	window window
	// policy is that of its last holder, as its pages go on between runs.
	policy    policy.Policy
	requester approval.Requester
	// limits are the --allow lists that stay on it.
	limits  []policy.HostList
	network spaceNetwork
	logins  spaceLogins

	exclusive exclusiveAccess

	// creating is held while its context is made, which is at its first tab.
	creating ctxMutex
	browser  *browser
	context  proto.BrowserContextID
	route    *egress.Route

	tabs    []*tab
	current *tab
	// recent orders tabs by when they were last current.
	recent []*tab
	// opening counts the tabs that we have asked for and not yet got.
	opening   int
	emulation Emulation
	refs      map[int]element
	lastRef   int
	downloads downloads
	// artifacts counts its screenshots and PDFs.
	artifacts int

	// notified holds the origins and topics that have had their one notice.
	notified map[string]bool
	// notices wait here while no run holds it.
	notices []outbox.Notice
	changed chan struct{}
}

// addSpaceLocked makes a space for a run, within the caps.
func (s *Sandbox) addSpaceLocked(name string, throwaway bool) (*space, error) {
	count, most := len(s.spaces), maxAllSpaces
	if !throwaway {
		count, most = s.countNamedSpacesLocked(), maxSpaces
	}
	if count >= most {
		return nil, wire.Errorf(wire.Limit, "there are %d spaces already, which is the most", count).
			WithHint("End one with completeTaskSpace(name, { keep: false }); see listTaskSpaces().")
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
	if name == "" || name != plain.Line(name, maxSpaceName) {
		return nil, wire.Errorf(wire.BadArgument, "a space's name is one line of 1 to %d characters, with no spaces around it", maxSpaceName)
	}
	s.lastSpaceID++
	sp := &space{
		sandbox: s, id: s.lastSpaceID, name: name, folder: s.spaceFolder(name), throwaway: throwaway,
		creating: newCtxMutex(), refs: map[int]element{}, network: newSpaceNetwork(),
	}
	s.spaces = append(s.spaces, sp)
	sp.initLocked()
	return sp, nil
}

// spaceFolder is readable, and differs for any two names.
func (s *Sandbox) spaceFolder(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slug := strings.Join(append(words, ""), "-")
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(s.options.Home, "spaces", fmt.Sprintf("%s%x", slug[:min(len(slug), 32)], sum[:6]))
}

// SpaceKey names a space. A name that no space has may still be one's id.
type SpaceKey struct {
	Name string
	ID   int
}

func (k SpaceKey) String() string {
	if k.Name == "" && k.ID != 0 {
		return fmt.Sprint(k.ID)
	}
	return fmt.Sprintf("%q", plain.Line(k.Name, 60))
}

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
		info.Busy, info.Help, info.Caution = sp.lessee != nil, sp.helpRequestLocked(), sp.cautionLocked()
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

// browserContext returns the space's context, and makes it if need be.
func (r *Run) browserContext(ctx context.Context, sp *space) (*browser, proto.BrowserContextID, error) {
	if err := sp.creating.acquire(ctx); err != nil {
		return nil, "", err
	}
	defer sp.creating.release()
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return nil, "", err
	}
	unlock := r.lock()
	id, made := sp.context, sp.browser == b
	unlock()
	if made {
		return b, id, nil
	}

	id, err = b.createContext(ctx)
	if err != nil {
		return nil, "", err
	}
	b.conn.Send("", protobrowser.CommandSetDownloadBehavior, protobrowser.SetDownloadBehaviorParams{
		Behavior: b.downloadBehavior(), BrowserContextID: id,
		DownloadPath: b.incomingFolder(sp), EventsEnabled: new(true),
	})
	defer r.lock()()
	if b.spaces == nil {
		return nil, "", errBrowserLost()
	}
	if sp.ended {
		b.dispose(id)
		return nil, "", errSpaceEnded(sp)
	}
	sp.browser, sp.context, b.spaces[id] = b, id, sp
	sp.route = r.sandbox.proxy.NewRoute(pageGate{sp})
	return b, id, nil
}

// createContext creates a browser context. If ctx ends first, the context is disposed of when it arrives.
func (b *browser) createContext(ctx context.Context) (proto.BrowserContextID, error) {
	reply := b.conn.Send("", target.CommandCreateBrowserContext, b.contextParams())
	var created target.CreateBrowserContextResult
	if err := reply.Wait(ctx, &created); err != nil {
		go func() {
			if reply.Wait(context.WithoutCancel(ctx), &created) == nil {
				b.dispose(created.BrowserContextID)
			}
		}()
		return "", translateError(err)
	}
	return created.BrowserContextID, nil
}

// dropContextLocked forgets the space's context, with its tabs, and cuts it off from the network.
func (sp *space) dropContextLocked(cause error) {
	if sp.browser == nil {
		return
	}
	for _, t := range slices.Clone(sp.tabs) {
		t.closeLocked(cause)
	}
	sp.browser.dropDownloadsLocked(sp, cause)
	delete(sp.browser.spaces, sp.context)
	// Closing waits for requests that may be waiting for the lock that we hold.
	sp.sandbox.background.Go(sp.route.Close)
	sp.browser, sp.context, sp.route = nil, "", nil
	sp.network.authenticated = false
	sp.broadcastLocked()
}

// endLocked removes the space, and returns what waits until its pages are gone.
func (sp *space) endLocked() (wait func(context.Context)) {
	b, id := sp.browser, sp.context
	lastSync := sp.detachLoginsLocked()
	sp.ended, sp.lessee = true, nil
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
		// This spares a folder that holds downloads or screenshots.
		_ = os.Remove(sp.folder)
	}
}

func errSpaceEnded(sp *space) error {
	return wire.Errorf(wire.NotFound, "space %q has ended", sp.name).WithHint("Choose one with useOrCreateTaskSpace(name).")
}

// broadcastLocked wakes all that wait for a change in the space.
func (sp *space) broadcastLocked() {
	sp.saveIfChangedLocked()
	if sp.changed != nil {
		close(sp.changed)
		sp.changed = nil
	}
}

// broadcastAfterLocked serves conditions that time alone can make true.
func (sp *space) broadcastAfterLocked(delay time.Duration) {
	time.AfterFunc(delay, func() {
		defer sp.sandbox.lock()()
		sp.broadcastLocked()
	})
}

func (sp *space) nextChangeLocked() <-chan struct{} {
	if sp.changed == nil {
		sp.changed = make(chan struct{})
	}
	return sp.changed
}

// await returns once done, which runs under the lock, holds.
func (sp *space) await(ctx context.Context, done func() bool) error {
	for {
		unlock := sp.sandbox.lock()
		if done() {
			unlock()
			return nil
		}
		changed := sp.nextChangeLocked()
		unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitFor is await with a timeout, and reports whether done came to hold.
func (sp *space) awaitFor(ctx context.Context, timeout time.Duration, done func() bool) (bool, error) {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if sp.await(bounded, done) == nil {
		return true, nil
	}
	return false, context.Cause(ctx)
}
