package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
)

type frame struct {
	id       proto.FrameID
	tab      *tab
	parent   *frame
	children []*frame
	// session is the session of the process that currently renders the frame.
	session *session
	url     string
	crashed bool

	navigation navigation
	// world is the page's own JavaScript context, and document is our isolated one.
	world    executionContext
	document *document
}

func (t *tab) ensureFrameLocked(id proto.FrameID, parent *frame) *frame {
	f := t.frames[id]
	if f == nil {
		f = &frame{id: id, tab: t, parent: parent}
		t.frames[id] = f
		if parent != nil {
			f.session = parent.session
			parent.children = append(parent.children, f)
		}
	}
	return f
}

func (t *tab) removeFrameLocked(f *frame) {
	t.removeChildrenLocked(f)
	f.dropDocumentLocked()
	f.navigation = navigation{}
	f.parent.children = without(f.parent.children, f)
	delete(t.frames, f.id)
}

func (t *tab) removeChildrenLocked(f *frame) {
	for _, child := range slices.Clone(f.children) {
		t.removeFrameLocked(child)
	}
}

func (sp *space) frameLocked(id proto.FrameID) *frame {
	for _, t := range sp.tabs {
		if f := t.frames[id]; f != nil {
			return f
		}
	}
	return nil
}

func (s *session) frameAttachedLocked(event page.EventFrameAttached) {
	if parent := s.tab.frames[event.ParentFrameID]; parent != nil {
		s.tab.ensureFrameLocked(event.FrameID, parent).session = s
	}
}

func (s *session) frameDetachedLocked(event page.EventFrameDetached) {
	// A swap only moves the frame to another process.
	if f := s.tab.frames[event.FrameID]; f != nil && f.parent != nil && event.Reason != page.FrameDetachedReasonSwap {
		s.tab.removeFrameLocked(f)
	}
}

// Frame is a run's handle on a tab's main frame or on an iframe.
type Frame struct {
	Tab   Tab
	frame *frame
}

// MainFrame returns the tab's top-level frame.
func (t Tab) MainFrame() Frame { return Frame{t, t.tab.main} }

// Frames returns all the tab's frames, each before its children.
func (t Tab) Frames() []Frame {
	defer t.run.lock()()
	var frames []Frame
	var add func(*frame)
	add = func(f *frame) {
		frames = append(frames, Frame{t, f})
		for _, child := range f.children {
			add(child)
		}
	}
	add(t.tab.main)
	return frames
}

// ID returns the frame's id. A main frame's is that of its tab.
func (f Frame) ID() proto.FrameID { return f.frame.id }

// URL returns the address of the frame's page, or "" before it has one.
func (f Frame) URL() string {
	defer f.Tab.run.lock()()
	return f.frame.url
}

// Parent returns the frame that contains this one, if there is one.
func (f Frame) Parent() (Frame, bool) { return Frame{f.Tab, f.frame.parent}, f.frame.parent != nil }

// Children returns the frames directly inside this one.
func (f Frame) Children() []Frame {
	defer f.Tab.run.lock()()
	children := make([]Frame, len(f.frame.children))
	for i, child := range f.frame.children {
		children[i] = Frame{f.Tab, child}
	}
	return children
}

// OwnProcess reports whether the frame is the outermost one of its process.
func (f Frame) OwnProcess() bool {
	defer f.Tab.run.lock()()
	return f.frame.session.root == f.frame
}

// Document returns the frame's current document, or ErrDocumentGone while the frame is between documents.
func (f Frame) Document(ctx context.Context) (Document, error) {
	d, s, err := f.currentDocument()
	if d == nil && err == nil {
		// A frame that has run no script has no isolated world yet.
		params := page.CreateIsolatedWorldParams{FrameID: f.frame.id, WorldName: worldName}
		err = f.Tab.send(ctx, s, byHelper, page.CommandCreateIsolatedWorld, params).Wait(ctx, nil)
		if err == nil {
			d, _, err = f.currentDocument()
		}
	}
	if err != nil {
		return Document{}, err
	}
	if d == nil {
		return Document{}, ErrDocumentGone
	}
	return Document{f, d}, nil
}

// ResponsiveDocument is like Document, but first checks that the page is not stuck in a script of its own. A script's
// code can't be taken back once it is sent, so the check lets it fail with no effect. A page that is only slow gets
// nearly all of the run's time. probe, unless it is nil, is a harmless round trip that the caller needs anyway.
func (f Frame) ResponsiveDocument(ctx context.Context, probe func(context.Context, Document) error) (Document, error) {
	const noticeAfter = 15 * time.Second
	r := f.Tab.run
	wait := r.TimeLeft()
	wait -= min(time.Second, wait/4)
	busy := wire.Errorf(wire.Timeout, "the page did not respond for %v, so the code was not run", wait.Round(time.Second/10)).
		WithHint("One of the page's own scripts may be in an endless loop. Try again, or use closeTab() and open the page again.")
	bounded, cancel := context.WithTimeoutCause(ctx, wait, busy)
	defer cancel()
	defer time.AfterFunc(noticeAfter, func() {
		r.Notify("timeout", "the page has not responded for %v; the code will run when it does", noticeAfter)
	}).Stop()
	doc, err := f.Document(bounded)
	if err == nil && probe != nil {
		err = probe(bounded, doc)
	} else if err == nil {
		err = doc.Call(bounded, runtime.CommandEvaluate, runtime.EvaluateParams{Expression: "0", UniqueContextID: doc.document.uniqueID}, nil)
	}
	unlock := f.Tab.run.lock()
	navigating := f.Tab.tab.main.navigation.InProgress()
	unlock()
	if errors.Is(err, busy) && navigating {
		// The browser holds commands back during a navigation, so the silence says nothing about the page.
		return f.Document(ctx)
	}
	return doc, err
}

// ReadyDocument returns the frame's document if it is available without waiting.
func (f Frame) ReadyDocument() (Document, bool) {
	d, _, err := f.currentDocument()
	return Document{f, d}, d != nil && err == nil
}

func (f Frame) currentDocument() (*document, *session, error) {
	defer f.Tab.run.lock()()
	if err := f.Tab.checkUsableLocked(); err != nil {
		return nil, nil, err
	}
	if f.Tab.tab.frames[f.frame.id] != f.frame || f.frame.session.root.crashed {
		return nil, nil, ErrDocumentGone
	}
	return f.frame.document, f.frame.session, nil
}
