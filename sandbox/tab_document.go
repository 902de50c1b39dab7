package sandbox

import (
	"context"
	"sync"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// ErrDocumentGone means that a document was replaced, or its frame was removed, before it answered. A call that only
// reads can be retried.
var ErrDocumentGone = cdp.ErrDocumentGone

// ErrInterrupted is an ErrDocumentGone for a command that may have started to run.
var ErrInterrupted = cdp.ErrInterrupted

type executionContext struct {
	session  *session
	id       runtime.ExecutionContextID
	uniqueID string
}

func (c executionContext) unchecked() cdp.World {
	return cdp.World{Session: c.session.unchecked(), UniqueID: c.uniqueID}
}

// document is one page in one frame, reached through our isolated world.
type document struct {
	executionContext
	frame *frame
	gone  bool
	// reading is the context of the document's readingWorld, once that has been created.
	reading executionContext
	// refs maps the page code's element numbers to the space's refs.
	refs map[int]int
	// memo is storage for the helpers.
	memo sync.Map
}

// element is the DOM element that a ref names.
type element struct {
	document *document
	number   int
}

func (s *session) contextCreatedLocked(event runtime.EventExecutionContextCreated) {
	var owner struct {
		FrameID   proto.FrameID `json:"frameId"`
		IsDefault bool          `json:"isDefault"`
	}
	if cdp.Unmarshal(event.Context.AuxData, &owner) != nil {
		return
	}
	f := s.tab.frames[owner.FrameID]
	if f == nil {
		return
	}
	created := executionContext{s, event.Context.ID, event.Context.UniqueID}
	switch {
	case owner.IsDefault:
		f.world = created
	case event.Context.Name == readingWorld && f.document != nil:
		f.document.reading = created
	case event.Context.Name == worldName && (f.document == nil || f.document.uniqueID != created.uniqueID):
		f.dropDocumentLocked()
		f.document = &document{executionContext: created, frame: f, refs: map[int]int{}}
		if s.tab.space.takeover != nil {
			f.showControlLocked()
		}
	}
}

func (s *session) contextDestroyedLocked(event runtime.EventExecutionContextDestroyed) {
	s.tab.dropContextsLocked(func(c executionContext) bool { return c.uniqueID == event.ExecutionContextUniqueID })
}

func (s *session) contextsClearedLocked(proto.Empty) {
	s.tab.dropContextsLocked(func(c executionContext) bool { return c.session == s })
}

func (t *tab) dropContextsLocked(matches func(executionContext) bool) {
	for _, f := range t.frames {
		if matches(f.world) {
			f.world = executionContext{}
		}
		if f.document != nil && matches(f.document.executionContext) {
			f.dropDocumentLocked()
		}
	}
}

func (f *frame) dropDocumentLocked() {
	if f.document == nil {
		return
	}
	for _, ref := range f.document.refs {
		delete(f.tab.space.refs, ref)
	}
	f.document.gone = true
	f.document = nil
}

// Document is a run's handle on one page in one frame. It implements cdproto's cdp.Session, on the process that renders
// the page.
type Document struct {
	Frame    Frame
	document *document
}

// Send sends a helper's command without waiting for its answer.
func (d Document) Send(ctx context.Context, method string, params any) Reply {
	return d.Frame.Tab.send(ctx, d.document.session, byHelper, method, params)
}

// Call sends a helper's command and decodes its answer.
func (d Document) Call(ctx context.Context, method string, params, result any) error {
	return d.Send(ctx, method, params).Wait(ctx, result)
}

// Isolated returns the id and unique id of our world, which the page can't reach.
func (d Document) Isolated() (runtime.ExecutionContextID, string) {
	return d.document.id, d.document.uniqueID
}

// Main returns the id and unique id of the page's own world. Both are zero if it has none.
func (d Document) Main() (runtime.ExecutionContextID, string) {
	defer d.Frame.Tab.run.lock()()
	if d.document.gone {
		return 0, ""
	}
	return d.document.frame.world.id, d.document.frame.world.uniqueID
}

// Gone reports whether the document has been replaced or removed.
func (d Document) Gone() bool {
	defer d.Frame.Tab.run.lock()()
	return d.document.gone
}

// Memo returns a map in which the helpers can store values for the lifetime of the document.
func (d Document) Memo() *sync.Map { return &d.document.memo }

// Ref returns the space's ref for the element with that number in the
// document. No ref is ever given to another element.
func (d Document) Ref(number int) int {
	defer d.Frame.Tab.run.lock()()
	ref, known := d.document.refs[number]
	if !known {
		sp := d.Frame.Tab.tab.space
		sp.lastRef++
		sp.reserveRefsLocked()
		ref = sp.lastRef
		d.document.refs[number] = ref
		if !d.document.gone {
			sp.refs[ref] = element{d.document, number}
		}
	}
	return ref
}

// Element returns the document and element number behind a ref of the run's space.
func (r *Run) Element(ctx context.Context, ref int) (Document, int, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return Document{}, 0, err
	}
	defer r.lock()()
	if found, live := sp.refs[ref]; live {
		f := found.document.frame
		return Document{Frame{Tab{r, f.tab}, f}, found.document}, found.number, nil
	}
	if ref < 1 || ref > sp.lastRef {
		return Document{}, 0, wire.Errorf(wire.NotFound, "no snapshot of space %q has shown @%d", sp.name, ref).
			WithHint("Take refs from snapshotText() in this space.")
	}
	return Document{}, 0, wire.Errorf(wire.StaleRef, "@%d was on a page that is gone", ref).WithHint("Take a new snapshotText() for new refs.")
}
