package helpers

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/learnings"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

// recorder notes, while a script runs, what it would take to save it as a tool. Its methods take nil.
type recorder struct {
	mu sync.Mutex
	learnings.Recording
	// space is where the script has worked; it is empty until it has.
	space string
	// hasPage says that it has opened a page, or worked on one that it found open.
	hasPage bool
	// sawRefs says that it has taken a snapshot, and so may compute its refs.
	sawRefs bool
	// writtenRefs returns the refs that its source holds.
	writtenRefs func() []int
	// locators holds the answers to come for those refs.
	locators map[int]dom.Reply
}

func newRecorder(script wire.Script) *recorder {
	if script.Interactive || script.CheckOnly || script.Group != "" {
		return nil
	}
	return &recorder{
		Recording:   learnings.Recording{Source: script.Source, Args: script.Args},
		writtenRefs: sync.OnceValue(func() []int { return learnings.WrittenRefs(script.Source) }),
		locators:    map[int]dom.Reply{},
	}
}

func (h *helper) worksOnPage() bool {
	return h.onTab() || h.sendsRawCDP || slices.Contains(h.classes, policy.Script)
}

// before notes the page that a script starts on, if it doesn't open one.
func (r *recorder) before(ctx context.Context, c *call) {
	if r == nil || !c.helper.opensPage && !c.helper.worksOnPage() {
		return
	}
	r.mu.Lock()
	first := !r.hasPage
	r.hasPage = true
	r.mu.Unlock()
	if !first || c.helper.opensPage {
		return
	}
	if tab, err := c.run.Tab(ctx, ""); err == nil && strings.HasPrefix(tab.URL(), "http") {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.StartURL = tab.URL()
		tab.NoteReached()
	}
}

// after notes where a call that succeeded has worked.
func (r *recorder) after(c *call) {
	h := c.helper
	if r == nil || !h.opensPage && !h.worksOnPage() && !slices.Contains(h.classes, policy.Fetch) {
		return
	}
	space := c.run.SpaceName()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.space != "" && r.space != space {
		r.Flaw = wire.Errorf(wire.Usage, "the script worked in more than one space, and a tool works in its caller's")
	}
	r.space, r.sawRefs = space, r.sawRefs || h.returnsRefs
	if c.tab != (sandbox.Tab{}) {
		c.tab.NoteReached()
	}
}

// usedRef asks for the locator of a ref that the source holds. It waits for no
// answer: the page gives that before it does whatever the call sends next.
func (r *recorder) usedRef(ctx context.Context, ref int, found dom.Element) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, asked := r.locators[ref]
	switch {
	case asked:
	case slices.Contains(r.writtenRefs(), ref):
		r.locators[ref] = dom.Send(ctx, found.Doc, page.DurableLocator, found.ID)
	case !r.sawRefs:
		r.Flaw = wire.Errorf(wire.Usage, "the script used @%d, which it neither holds as a whole string nor took from a snapshot of its own", ref).
			WithHint("Write it as '@%d', run the script again, and save that.", ref)
	}
}

// finish returns the recording of a script whose calls have all ended.
func (r *recorder) finish(ctx context.Context, run *sandbox.Run) *recording {
	ctx, cancel := context.WithTimeout(ctx, replyGrace)
	defer cancel()
	r.Locators = map[int]string{}
	for _, ref := range slices.Sorted(maps.Keys(r.locators)) {
		locator := ""
		_ = r.locators[ref].Wait(ctx, &locator)
		r.Locators[ref] = locator
	}
	return &recording{Recording: r.Recording, space: r.space, origins: run.Reached(), run: run}
}
