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

// recorder collects what is needed to save a running script as a site tool. before, after and usedRef accept a nil
// receiver.
type recorder struct {
	mu sync.Mutex
	learnings.Recording
	// space is the space that the script used. It is empty until the script uses one.
	space string
	// hasPage is set once the script has opened a page or used one that was already open.
	hasPage bool
	// sawRefs is set once the script has taken a snapshot, so its refs may come from there.
	sawRefs bool
	// writtenRefs returns the refs that appear literally in the source.
	writtenRefs func() []int
	// locators are the pending results of converting those refs to stable locators.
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

// before records the page that the script starts on, if it doesn't open one itself.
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

// after records the space and the page that a successful call used.
func (r *recorder) after(c *call) {
	h := c.helper
	if r == nil || !h.opensPage && !h.worksOnPage() && !slices.Contains(h.classes, policy.Fetch) {
		return
	}
	space := c.run.SpaceName()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.space != "" && r.space != space {
		r.Flaw = wire.Errorf(wire.Usage, "the script used more than one space, but a tool runs only in its caller's space")
	}
	r.space, r.sawRefs = space, r.sawRefs || h.returnsRefs
	if c.tab != (sandbox.Tab{}) {
		c.tab.NoteReached()
	}
}

// usedRef requests a stable locator for a ref that appears in the source. It need not wait, because the page answers
// before it handles the call's next command.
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
		r.Flaw = wire.Errorf(wire.Usage, "the script used @%d, which is neither a string literal in its source nor from its own snapshot", ref).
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
