package helpers

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	"run-browser/internal/pagetext"
	"run-browser/sandbox"
)

// lookRequest is the SnapshotRequest of page/look.js.
type lookRequest struct {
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

// sight is what the page code saw in one document. Its text holds marks: control
// codes around the number of a control, a heading or a frame.
type sight struct {
	doc      sandbox.Document
	Text     string        `json:"text"`
	Controls []seenControl `json:"controls"`
	Frames   []seenFrame   `json:"frames"`
	Modal    bool          `json:"modal"`
	Title    string        `json:"title"`
	URL      string        `json:"url"`
	Scroll   string        `json:"scroll"`
}

type seenControl struct {
	ID      int    `json:"id"`
	Role    string `json:"role"`
	Name    string `json:"name"`
	Box     *area  `json:"box"`
	Locator string `json:"locator"`
}

type seenFrame struct {
	ID       int             `json:"id"`
	Area     *area           `json:"area"`
	Backdrop json.RawMessage `json:"backdrop"`
	// inside is nil if the frame didn't answer.
	inside *sight
}

// The codes that open each kind of mark. The next code closes it.
const (
	refMark     = '\x01'
	frameMark   = '\x03'
	headingMark = '\x05'
)

// cutMark splits text around its first mark of a kind.
func cutMark(text string, kind rune) (before string, number int, after string, found bool) {
	before, marked, found := strings.Cut(text, string(kind))
	digits, after, _ := strings.Cut(marked, string(kind+1))
	number, _ = strconv.Atoi(digits)
	return before, number, after, found
}

// lookAtPage looks at the tab's page, or at what the option within names.
func (c *call) lookAtPage(ctx context.Context, entry string, request lookRequest) (*sight, error) {
	var scope element
	var err error
	if c.has("within") {
		scope, err = c.find(ctx, "within", search{hiddenToo: true})
	} else {
		scope.doc, err = c.tab.MainFrame().Document(ctx)
	}
	if err != nil {
		return nil, err
	}
	request.Within = scope.id
	return c.look(ctx, scope.doc, entry, request)
}

// look runs an entry point of the page code in a document, and in each frame that it sees.
func (c *call) look(ctx context.Context, doc sandbox.Document, entry string, request lookRequest) (*sight, error) {
	seen := &sight{doc: doc}
	if err := callRevealed(ctx, doc, entry, seen, request); err != nil {
		return nil, err
	}
	// A hung frame must not cost the page, unless it is what was asked for.
	patience := c.timeout() / 8
	if request.Within != 0 && len(seen.Frames) == 1 && seen.Frames[0].ID == request.Within {
		patience = c.timeout()
	}
	inFrames, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var looking sync.WaitGroup
	for i := range seen.Frames {
		frame := &seen.Frames[i]
		inner := request
		inner.Within, inner.Area, inner.Backdrop = 0, frame.Area, frame.Backdrop
		looking.Go(func() { frame.inside = c.lookInFrame(inFrames, element{doc, frame.ID}, entry, inner) })
	}
	looking.Wait()
	return seen, nil
}

func (c *call) lookInFrame(ctx context.Context, owner element, entry string, request lookRequest) *sight {
	frame, err := frameIn(ctx, owner)
	if err != nil {
		return nil
	}
	doc, err := frame.Document(ctx)
	if err != nil {
		return nil
	}
	seen, _ := c.look(ctx, doc, entry, request)
	return seen
}

// all returns the sight and those of its frames, each before its own frames.
func (s *sight) all() []*sight {
	sights := []*sight{s}
	for _, frame := range s.Frames {
		if frame.inside != nil {
			sights = append(sights, frame.inside.all()...)
		}
	}
	return sights
}

// inFrame returns what was seen in the frame that an element holds, or nil.
func (s *sight) inFrame(owner int) *sight {
	for _, frame := range s.Frames {
		if frame.ID == owner {
			return frame.inside
		}
	}
	return nil
}

// header says which page this is.
func (s *sight) header() string {
	header := strings.TrimSpace(s.Title + " (" + s.URL + ")")
	if s.Scroll != "" {
		header += ", scrolled " + s.Scroll
	}
	return pagetext.Disarm(header)
}

func (e element) ref() string { return "@" + strconv.Itoa(e.doc.Ref(e.id)) }
