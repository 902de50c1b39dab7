package sandbox

import (
	"fmt"
	"os"
	"slices"
	"time"

	"run-browser/internal/endpoint"
	"run-browser/internal/privatefile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

const (
	savedVersion = 1
	// refReserve is how many refs a space may give out before it must be saved again.
	refReserve = 1000
	// usedPrecision is how far a saved space's time of last use may lag.
	usedPrecision = time.Minute
)

// savedSpaces is spaces.json: what brings spaces back after the daemon has gone without being stopped.
type savedSpaces struct {
	Version int          `json:"version"`
	LastID  int          `json:"lastId"`
	Spaces  []savedSpace `json:"spaces"`
}

type savedSpace struct {
	ID        int          `json:"id"`
	Name      string       `json:"name"`
	Ownership string       `json:"ownership"`
	Limits    []savedLimit `json:"limits,omitempty"`
	Tabs      []savedTab   `json:"tabs,omitempty"`
	// Logins names the sites of the logins that a restart loses.
	Logins []string `json:"logins,omitempty"`
	// LastRef is at least the highest ref given out.
	LastRef int       `json:"lastRef"`
	Used    time.Time `json:"used"`
}

type savedLimit struct {
	Label string   `json:"label"`
	Hosts []string `json:"hosts"`
}

type savedTab struct {
	URL     string `json:"url"`
	Current bool   `json:"current,omitempty"`
}

// saving is the state of the goroutine that writes spaces.json. Each change starts a round.
type saving struct {
	wanted, done int
	// wrote is set while the goroutine runs, and closed after each write.
	wrote chan struct{}
	// stopped says that no space is to come back, and frozen that the file is final.
	stopped, frozen bool
}

// spaceSaving is what a space knows of its saved form.
type spaceSaving struct {
	tabs    []savedTab
	logins  int
	lastRef int
	used    time.Time
	// beforeClosing holds its tabs as they were at closingBegan, when they began to close by themselves.
	beforeClosing []savedTab
	closingBegan  time.Time
	// needed is the round that must be on disk before a script hears more of the space.
	needed int
}

// loadSpaces fails rather than forget who holds a space, or its limits.
func (s *Sandbox) loadSpaces() error {
	var saved savedSpaces
	path := endpoint.SavedSpaces(s.options.Home)
	if err := privatefile.ReadJSON(path, savedVersion, &saved); err != nil {
		return err
	}
	defer s.lock()()
	s.saving.frozen = true
	for _, entry := range saved.Spaces {
		if err := s.loadSpaceLocked(entry); err != nil {
			return wire.Errorf(wire.Usage, "%s is damaged: %s", path, wire.AsError(err, wire.Usage).Message).WithHint("Move it away to start afresh.")
		}
		saved.LastID = max(saved.LastID, entry.ID)
	}
	s.lastSpaceID, s.saving.frozen = saved.LastID, false
	return nil
}

func (s *Sandbox) loadSpaceLocked(entry savedSpace) error {
	sp, err := s.newSpaceLocked(entry.Name, false)
	if err != nil {
		return err
	}
	sp.id, sp.lastRef, sp.lastUsed = entry.ID, entry.LastRef, entry.Used.Add(usedPrecision)
	sp.saved.lastRef = entry.LastRef
	sp.lost = &loss{cause: "the daemon was restarted", tabs: entry.Tabs, logins: entry.Logins}
	for _, limit := range entry.Limits {
		list, err := policy.ParseHostList(limit.Label, limit.Hosts)
		if err != nil {
			return err
		}
		sp.limits = append(sp.limits, list)
	}
	switch entry.Ownership {
	case wire.AgentOwned:
	case wire.Delegated, wire.UserOwned:
		sp.handToUserLocked(&takeover{ownership: entry.Ownership})
	default:
		return fmt.Errorf("space %d has no known owner", entry.ID)
	}
	return nil
}

func (s *Sandbox) snapshotLocked() savedSpaces {
	saved := savedSpaces{Version: savedVersion, LastID: s.lastSpaceID, Spaces: []savedSpace{}}
	for _, sp := range s.spaces {
		if sp.throwaway || s.saving.stopped {
			continue
		}
		entry := savedSpace{
			ID: sp.id, Name: sp.name, Ownership: sp.ownershipLocked(), Tabs: sp.savedTabsLocked(nil),
			Logins: sp.logins.sitesLocked(), LastRef: sp.saved.lastRef, Used: sp.lastUsed.UTC().Truncate(time.Second),
		}
		if sp.lost != nil {
			entry.Logins = append(entry.Logins, sp.lost.logins...)
		}
		for _, limit := range sp.limits {
			entry.Limits = append(entry.Limits, savedLimit{limit.Label, hostsOf(limit)})
		}
		saved.Spaces = append(saved.Spaces, entry)
	}
	return saved
}

func hostsOf(limit policy.HostList) (hosts []string) {
	for _, pattern := range limit.Patterns {
		hosts = append(hosts, pattern.String())
	}
	return hosts
}

// savedTabsLocked appends the tabs that a GET can bring back.
func (sp *space) savedTabsLocked(tabs []savedTab) []savedTab {
	if sp.lost != nil {
		tabs = append(tabs, sp.lost.tabs...)
	}
	for _, t := range sp.tabs {
		if !t.stub && t.loan == nil && canReopen(t.main.url) {
			tabs = append(tabs, savedTab{t.main.url, t == sp.current})
		}
	}
	return tabs
}

// saveIfChangedLocked runs at each event, and costs a comparison unless a tab has moved.
func (sp *space) saveIfChangedLocked() {
	if sp.throwaway {
		return
	}
	var few [8]savedTab
	if tabs := sp.savedTabsLocked(few[:0]); !slices.Equal(tabs, sp.saved.tabs) || len(sp.logins.bySite) != sp.saved.logins {
		sp.saved.tabs, sp.saved.logins = append(sp.saved.tabs[:0], tabs...), len(sp.logins.bySite)
		sp.sandbox.saveSoonLocked()
	}
}

// reserveRefsLocked keeps the saved ref ahead of those given out, so that none is given again after a crash.
func (sp *space) reserveRefsLocked() {
	if sp.lastRef >= sp.saved.lastRef {
		sp.saved.lastRef = sp.lastRef + refReserve
		sp.saveBeforeReplyLocked()
	}
}

// saveBeforeReplyLocked is for what no crash may undo: an id, an owner, a limit, an end.
func (sp *space) saveBeforeReplyLocked() {
	if !sp.throwaway {
		sp.saved.needed = sp.sandbox.saveSoonLocked()
	}
}

// awaitSaved returns when what saveBeforeReply asked for is on disk, or has failed.
func (sp *space) awaitSaved() {
	unlock := sp.sandbox.lock()
	round := sp.saved.needed
	unlock()
	sp.sandbox.awaitRound(round)
}

// AwaitSaved comes before each reply to a script. It seldom has anything to wait for.
func (r *Run) AwaitSaved() {
	unlock := r.lock()
	sp := r.space
	unlock()
	if sp != nil {
		sp.awaitSaved()
	}
}

func (s *Sandbox) awaitRound(round int) {
	for {
		unlock := s.lock()
		done, wrote := s.saving.done, s.saving.wrote
		unlock()
		if done >= round {
			return
		}
		<-wrote
	}
}

// saveSoonLocked has the spaces written in the background, and returns the round that will hold them as they are now.
func (s *Sandbox) saveSoonLocked() (round int) {
	if s.saving.frozen {
		return 0
	}
	s.saving.wanted++
	if s.saving.wrote == nil {
		s.saving.wrote = make(chan struct{})
		go s.keepSaving()
	}
	return s.saving.wanted
}

func (s *Sandbox) keepSaving() {
	for more := true; more; {
		unlock := s.lock()
		round, saved := s.saving.wanted, s.snapshotLocked()
		unlock()
		// The daemon's lock keeps other writers away.
		err := privatefile.WriteJSON(endpoint.SavedSpaces(s.options.Home), saved)

		unlock = s.lock()
		if err != nil {
			s.saveFailedLocked(err)
		}
		close(s.saving.wrote)
		s.saving.done, s.saving.wrote = round, nil
		if more = s.saving.wanted > round; more {
			s.saving.wrote = make(chan struct{})
		}
		unlock()
	}
}

func (s *Sandbox) saveFailedLocked(err error) {
	message := wire.AsError(err, wire.Usage).Message
	fmt.Fprintln(os.Stderr, message)
	for _, sp := range s.spaces {
		if sp.saved.needed > s.saving.done {
			sp.notifyLocked("save", "a crash would lose the owner and limits of space %q: %s", sp.name, message)
		}
	}
}

// freezeSaved keeps the spaces on disk as they are now, whatever the browser's end does to them.
func (s *Sandbox) freezeSaved() {
	unlock := s.lock()
	round := s.saving.wanted
	s.saving.frozen = true
	unlock()
	s.awaitRound(round)
}
