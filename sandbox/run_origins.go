package sandbox

import (
	"maps"
	"slices"

	"run-browser/sandbox/internal/weburl"
)

// maxVisits bounds what a run or a space remembers of where it has been.
const maxVisits = 1000

// firstTime adds key to a set, which it makes if need be, and reports whether it was new.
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

// NoteReached counts the tab's page among those that the run has worked on.
func (t Tab) NoteReached() {
	defer t.run.lock()()
	t.run.noteReachedLocked(t.tab.main.url)
}

// Reached returns the origins that the run has opened, fetched or worked on.
func (r *Run) Reached() []string {
	defer r.lock()()
	return slices.Sorted(maps.Keys(r.reached))
}

// Arrival returns the current tab if it shows an origin that no earlier Arrival in the space has seen.
func (r *Run) Arrival() (tab Tab, fresh bool) {
	defer r.lock()()
	sp := r.leasedSpaceLocked()
	if sp == nil || sp.current == nil {
		return Tab{}, false
	}
	main := sp.current.main
	if !main.navigation.parsed || main.navigation.errorPage {
		return Tab{}, false
	}
	return Tab{r, sp.current}, firstTime(&sp.notified, weburl.CutToOrigin(main.url))
}

// Once reports whether this is the first time that the run's space hears of a topic.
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
