package sandbox

import (
	"fmt"
	"os"
	"slices"
	"time"

	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/spacestore"
	"run-browser/sandbox/policy"
)

const (
	// refReserve is how many refs a space may give out before it must be saved again.
	refReserve = 1000
	// usedPrecision is how far a saved space's time of last use may lag.
	usedPrecision = time.Minute
)

// saving keeps spaces.json up to date.
type saving struct {
	spacestore.Writer
	// stopped is true once the daemon has been told to stop, after which no space is restored.
	stopped bool
}

// spaceSaving is what a space remembers about its saved form.
type spaceSaving struct {
	tabs    []spacestore.Tab
	logins  int
	lastRef int
	used    time.Time
	// beforeClosing lists the tabs as they were at closingBegan, when they began to close without being asked to.
	beforeClosing []spacestore.Tab
	closingBegan  time.Time
	// needed is the number of the write that must finish before a script gets another reply about the space.
	needed int
}

// loadSpaces restores the saved spaces, and starts to save changes.
func (s *Sandbox) loadSpaces() error {
	path := endpoint.SavedSpaces(s.options.Home)
	lastID, err := spacestore.Load(path, s.loadSpace)
	if err != nil {
		return err
	}
	defer s.lock()()
	s.lastSpaceID = lastID
	s.saving.Start(path, s.snapshot, s.saveFailed)
	return nil
}

func (s *Sandbox) loadSpace(entry spacestore.Space, limits []policy.HostList) error {
	defer s.lock()()
	sp, err := s.newSpaceLocked(entry.Name, false)
	if err != nil {
		return err
	}
	sp.id, sp.lastRef, sp.lastUsed, sp.limits = entry.ID, entry.LastRef, entry.Used.Add(usedPrecision), limits
	sp.saved.lastRef = entry.LastRef
	sp.lost = &loss{Loss: spacestore.Loss{Cause: "the daemon was restarted", Tabs: entry.Tabs, Logins: entry.Logins}}
	if entry.Ownership != wire.AgentOwned {
		sp.handToUserLocked(&takeover{ownership: entry.Ownership})
	}
	return nil
}

func (s *Sandbox) snapshot() spacestore.File {
	defer s.lock()()
	saved := spacestore.File{LastID: s.lastSpaceID, Spaces: []spacestore.Space{}}
	for _, sp := range s.spaces {
		if sp.throwaway || s.saving.stopped {
			continue
		}
		entry := spacestore.Space{
			ID: sp.id, Name: sp.name, Ownership: sp.ownershipLocked(), Tabs: sp.savedTabsLocked(nil),
			Logins: sp.logins.Sites(), LastRef: sp.saved.lastRef, Used: sp.lastUsed.UTC().Truncate(time.Second),
		}
		if sp.lost != nil {
			entry.Logins = append(entry.Logins, sp.lost.Logins...)
		}
		for _, limit := range sp.limits {
			entry.Limits = append(entry.Limits, spacestore.LimitOf(limit))
		}
		saved.Spaces = append(saved.Spaces, entry)
	}
	return saved
}

// savedTabsLocked appends the tabs that a GET request can bring back.
func (sp *space) savedTabsLocked(tabs []spacestore.Tab) []spacestore.Tab {
	if sp.lost != nil {
		tabs = append(tabs, sp.lost.Tabs...)
	}
	for _, t := range sp.tabs {
		if !t.stub && t.loan == nil && spacestore.CanReopen(t.main.url) {
			tabs = append(tabs, spacestore.Tab{URL: t.main.url, Current: t == sp.current})
		}
	}
	return tabs
}

// saveIfChangedLocked runs at each event. It costs only a comparison unless the tabs or logins have changed.
func (sp *space) saveIfChangedLocked() {
	if sp.throwaway {
		return
	}
	var few [8]spacestore.Tab
	if tabs := sp.savedTabsLocked(few[:0]); !slices.Equal(tabs, sp.saved.tabs) || sp.logins.Count() != sp.saved.logins {
		sp.saved.tabs, sp.saved.logins = append(sp.saved.tabs[:0], tabs...), sp.logins.Count()
		sp.sandbox.saving.Request()
	}
}

// reserveRefsLocked keeps the saved ref number ahead of those given out, so that no ref is reused after a crash.
func (sp *space) reserveRefsLocked() {
	if sp.lastRef >= sp.saved.lastRef {
		sp.saved.lastRef = sp.lastRef + refReserve
		sp.saveBeforeReplyLocked()
	}
}

// saveBeforeReplyLocked saves a change that a crash must not undo: a space's id, owner, limits or end.
func (sp *space) saveBeforeReplyLocked() {
	if !sp.throwaway {
		sp.saved.needed = sp.sandbox.saving.Request()
	}
}

// awaitSaved returns when the write that saveBeforeReplyLocked requested has finished or failed.
func (sp *space) awaitSaved() {
	unlock := sp.sandbox.lock()
	write := sp.saved.needed
	unlock()
	sp.sandbox.saving.Await(write)
}

// AwaitSaved is called before each reply to a script. It rarely has to wait.
func (r *Run) AwaitSaved() {
	unlock := r.lock()
	sp := r.space
	unlock()
	if sp != nil {
		sp.awaitSaved()
	}
}

func (s *Sandbox) saveFailed(err error, written int) {
	message := wire.AsError(err, wire.Usage).Message
	fmt.Fprintln(os.Stderr, message)
	defer s.lock()()
	for _, sp := range s.spaces {
		if sp.saved.needed > written {
			sp.notifyLocked("save", "a crash would lose the owner and limits of space %q: %s", sp.name, message)
		}
	}
}
