package sandbox

import (
	"maps"
	"slices"

	"run-browser/sandbox/internal/weburl"
)

// maxVisits limits the size of each set that firstTime adds to.
const maxVisits = 1000

// firstTime adds key to a set, creating the set if needed, and reports whether the key is new.
func firstTime(set *map[string]bool, key string) bool {
	if key == "" || (*set)[key] || len(*set) >= maxVisits {
		return false
	}
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[key] = true
	return true
}

func (r *Run) noteReachedLocked(address string) {
	if r != nil {
		firstTime(&r.reached, weburl.CutToOrigin(address))
	}
}

// NoteReached adds the origin of the tab's page to those that Reached returns.
func (t Tab) NoteReached() {
	defer t.run.lock()()
	t.run.noteReachedLocked(t.tab.main.url)
}

// Reached returns the origins that the run has opened, fetched or worked on.
func (r *Run) Reached() []string {
	defer r.lock()()
	return slices.Sorted(maps.Keys(r.reached))
}

// Arrival returns the current tab. fresh is set if no earlier call in this space has seen the tab's origin.
func (r *Run) Arrival() (tab Tab, fresh bool) {
	defer r.lock()()
	sp := r.leasedSpaceLocked()
	if sp == nil || sp.current == nil {
		return Tab{}, false
	}
	main := sp.current.main
	if !main.navigation.Parsed || main.navigation.ErrorPage {
		return Tab{}, false
	}
	return Tab{r, sp.current}, firstTime(&sp.notified, weburl.CutToOrigin(main.url))
}

// Once reports whether this is the first call for a topic in the run's space.
func (r *Run) Once(topic string) bool {
	defer r.lock()()
	sp := r.leasedSpaceLocked()
	return sp == nil || firstTime(&sp.notified, topic)
}

// SpaceName returns the name of the space that the run works in, or "" for a throwaway one.
func (r *Run) SpaceName() string {
	defer r.lock()()
	if r.next == nil {
		return ""
	}
	return r.next.Name
}
