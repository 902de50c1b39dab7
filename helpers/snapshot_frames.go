package helpers

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/pagetext"
	"run-browser/sandbox"
)

// snapshotRequest is the SnapshotRequest of the page code.
type snapshotRequest struct {
	Within      int             `json:"within,omitempty"`
	Viewport    bool            `json:"viewport,omitempty"`
	Area        *area           `json:"area,omitempty"`
	Backdrop    json.RawMessage `json:"backdrop,omitempty"`
	Interactive bool            `json:"interactive,omitempty"`
	Plain       bool            `json:"plain,omitempty"`
	URLs        bool            `json:"urls,omitempty"`
	Locators    bool            `json:"locators,omitempty"`
	Listed      bool            `json:"listed,omitempty"`
	Boxes       bool            `json:"boxes,omitempty"`
}

// area is a rectangle in CSS pixels.
type area struct {
	Left   float64 `json:"left"`
	Top    float64 `json:"top"`
	Right  float64 `json:"right"`
	Bottom float64 `json:"bottom"`
}

// frameSnapshot is the snapshot of one document. Its text contains markers: control characters around the number of a
// control, a heading or a frame.
type frameSnapshot struct {
	doc      sandbox.Document
	Text     string            `json:"text"`
	Controls []snapshotControl `json:"controls"`
	Frames   []childFrame      `json:"frames"`
	Modal    bool              `json:"modal"`
	Title    string            `json:"title"`
	URL      string            `json:"url"`
	Scroll   string            `json:"scroll"`
}

type snapshotControl struct {
	ID      int    `json:"id"`
	Role    string `json:"role"`
	Name    string `json:"name"`
	Box     *area  `json:"box"`
	Locator string `json:"locator"`
}

type childFrame struct {
	ID       int             `json:"id"`
	Area     *area           `json:"area"`
	Backdrop json.RawMessage `json:"backdrop"`
	// inside is nil if the frame didn't respond.
	inside *frameSnapshot
}

// These characters open each kind of marker. The next character code closes it.
const (
	refMark     = '\x01'
	frameMark   = '\x03'
	headingMark = '\x05'
)

// cutMark splits text around its first marker of the given kind.
func cutMark(text string, kind rune) (before string, number int, after string, found bool) {
	before, marked, found := strings.Cut(text, string(kind))
	digits, after, _ := strings.Cut(marked, string(kind+1))
	number, _ = strconv.Atoi(digits)
	return before, number, after, found
}

// snapshotPage takes a snapshot of the tab's page, or of the element named by { within }.
func (c *call) snapshotPage(ctx context.Context, entry page.EntryPoint, request snapshotRequest) (*frameSnapshot, error) {
	var scope dom.Element
	var err error
	if c.Has("within") {
		scope, err = c.find(ctx, "within", matchOptions{includeHidden: true})
	} else {
		scope.Doc, err = c.tab.MainFrame().Document(ctx)
	}
	if err != nil {
		return nil, err
	}
	request.Within = scope.ID
	return c.snapshotDocument(ctx, scope.Doc, entry, request)
}

// snapshotDocument calls an entry point of the page code in a document, and then in each frame that it reports.
func (c *call) snapshotDocument(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, request snapshotRequest) (*frameSnapshot, error) {
	seen := &frameSnapshot{doc: doc}
	if err := dom.CallRevealed(ctx, dom.Element{Doc: doc, ID: request.Within}, entry, seen, request); err != nil {
		return nil, err
	}
	if !request.Interactive {
		if err := seen.addPDFText(ctx, entry == page.ReadHTML); err != nil {
			return nil, err
		}
	}
	// A hung frame gets only part of the timeout, unless it is the element that the script asked for.
	timeout := c.timeout() / 8
	if request.Within != 0 && len(seen.Frames) == 1 && seen.Frames[0].ID == request.Within {
		timeout = c.timeout()
	}
	framesCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var pending sync.WaitGroup
	for i := range seen.Frames {
		frame := &seen.Frames[i]
		inner := request
		inner.Within, inner.Area, inner.Backdrop = 0, frame.Area, frame.Backdrop
		pending.Go(func() {
			frame.inside = c.snapshotChildFrame(framesCtx, dom.Element{Doc: doc, ID: frame.ID}, entry, inner)
		})
	}
	pending.Wait()
	if time.Until(c.deadline) > c.timeout()*3/4 && seen.awaitsPDFViewer(ctx) && pause(ctx, pollInterval, nil) == nil {
		return c.snapshotDocument(ctx, doc, entry, request)
	}
	return seen, nil
}

func (c *call) snapshotChildFrame(ctx context.Context, owner dom.Element, entry page.EntryPoint, request snapshotRequest) *frameSnapshot {
	frame, err := dom.FrameIn(ctx, owner)
	if err != nil {
		return nil
	}
	doc, err := frame.Document(ctx)
	if err != nil {
		return nil
	}
	seen, _ := c.snapshotDocument(ctx, doc, entry, request)
	return seen
}

// all returns this snapshot and those of all its descendant frames, parents first.
func (s *frameSnapshot) all() []*frameSnapshot {
	snapshots := []*frameSnapshot{s}
	for _, frame := range s.Frames {
		if frame.inside != nil {
			snapshots = append(snapshots, frame.inside.all()...)
		}
	}
	return snapshots
}

// inFrame returns the snapshot of the frame inside an iframe element, or nil.
func (s *frameSnapshot) inFrame(owner int) *frameSnapshot {
	for _, frame := range s.Frames {
		if frame.ID == owner {
			return frame.inside
		}
	}
	return nil
}

// header returns the page's title, URL and scroll position.
func (s *frameSnapshot) header() string {
	header := strings.TrimSpace(s.Title + " (" + s.URL + ")")
	if s.Scroll != "" {
		header += ", scrolled " + s.Scroll
	}
	return pagetext.Disarm(header)
}
