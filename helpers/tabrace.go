package helpers

import (
	"context"
	"slices"
	"sync"

	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// tabRace notices a script that makes several tabs current at the same time, and then uses "the current tab" as if
// each of its branches had its own. Which tab that is depends on timing.
type tabRace struct {
	mu sync.Mutex
	// latest is nil until a call selects a tab.
	latest *tabSelection
	// loading has the tab of each gotoAndWait that has not returned.
	loading []sandbox.Tab
	// reportedLoads is set once overlapping loads have been reported.
	reportedLoads bool
}

// tabSelection is a set of overlapping calls that each make a tab the current one.
type tabSelection struct {
	// turn is the wire.Call.Turn of the last of the calls, and pending counts those that have not returned.
	turn, pending int
	tabs          []sandbox.Tab
	reported      bool
}

// begin must be called in the script's order. It returns the function to call when c has ended.
func (r *tabRace) begin(c *call, request wire.Call) (end func(context.Context)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	selection := r.latest
	if !c.helper.selectsTab {
		return func(ctx context.Context) {
			if c.usedCurrentTab && selection != nil {
				r.report(ctx, c, selection)
			}
		}
	}
	if selection == nil || selection.pending == 0 && selection.turn != request.Turn {
		selection = &tabSelection{}
	}
	r.latest, selection.turn = selection, request.Turn
	selection.pending++
	return func(context.Context) {
		r.mu.Lock()
		defer r.mu.Unlock()
		selection.pending--
		if c.tab != (sandbox.Tab{}) && !slices.Contains(selection.tabs, c.tab) {
			selection.tabs = append(selection.tabs, c.tab)
		}
	}
}

// forget is for a script that loads a new page in the current tab, after which it doesn't matter which tab that is.
func (r *tabRace) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest != nil && r.latest.pending == 0 {
		r.latest = nil
	}
}

// beginLoad gives a notice, once, if another call is still waiting for a page in c's tab. It returns the function to
// call when c has ended.
func (r *tabRace) beginLoad(c *call) (end func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.reportedLoads && slices.Contains(r.loading, c.tab) {
		r.reportedLoads = true
		c.run.Notify("tabs", "several gotoAndWait calls are loading in one tab, where each page replaces the last; await each one, "+
			"or open a tab for each and pass { tab }, as in openOrReuseTab(url).then(tab => getText('h1', { tab }))")
	}
	r.loading = append(r.loading, c.tab)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		i := slices.Index(r.loading, c.tab)
		r.loading = slices.Delete(r.loading, i, i+1)
	}
}

// report gives the notice, once, if c could just as well have used another tab of the selection.
func (r *tabRace) report(ctx context.Context, c *call, selection *tabSelection) {
	r.mu.Lock()
	others := slices.DeleteFunc(slices.Clone(selection.tabs), func(tab sandbox.Tab) bool { return tab == c.tab })
	involved := !selection.reported && (len(others) < len(selection.tabs) || selection.pending > 0 && len(selection.tabs) > 0)
	r.mu.Unlock()
	if !involved || len(others) == 0 {
		return
	}
	open, _ := c.run.Tabs(ctx) // A space that has ended has no tabs to confuse.
	r.mu.Lock()
	defer r.mu.Unlock()
	if !selection.reported && slices.ContainsFunc(open, func(tab sandbox.Tab) bool { return slices.Contains(others, tab) }) {
		selection.reported = true
		c.run.Notify("tabs", "several tabs were selected at once, but only one is current, so every call like this %s uses that one page; "+
			"pass { tab }, as in openOrReuseTab(url).then(tab => getText('h1', { tab }))", c.helper.name)
	}
}
