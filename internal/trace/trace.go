// Package trace collects the steps of a run, and writes them as one HTML file that needs no script and no network.
package trace

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"run-browser/internal/wire"
)

// A long run keeps its newest steps and pictures, because the cause of a failure is usually near the end.
const (
	maxSteps        = 500
	maxPictureBytes = 15 << 20
	maxLines        = 1000
	// maxValue is how much of an argument, a result or a line of output is kept, and maxShown how much of that is
	// shown. A secret that the first cut divides is therefore never shown.
	maxValue = 16 << 10
	maxShown = 2000
)

// Step is one helper call.
type Step struct {
	Helper    string
	Line      int
	Arguments []json.RawMessage
	Started   time.Time
	Took      time.Duration
	Effect    wire.Effect
	Result    json.RawMessage
	Error     *wire.Error
	// Page is the tab after the call.
	Page Page
}

// Page is what a tab showed, and what it had logged since the previous step.
type Page struct {
	URL string
	// Picture is a JPEG or a PNG.
	Picture  []byte `json:"-"`
	Requests []Request
	Console  []Message
}

// Request is a request of the page. Its Time identifies it, and its Duration is in milliseconds.
type Request struct {
	Time               time.Time
	Method, URL, Error string
	Status             int
	Duration           float64
	Size               int64
}

// Message is an entry of the page's console. Its Time identifies it.
type Message struct {
	Time                    time.Time
	Level, Text, URL, Stack string
}

// step is a Step as it is kept.
type step struct {
	Step
	number            int
	arguments, result string
	requests          []*Request
	notices, output   []string
	// unchanged is set if the picture was the same as the previous one, and is left out.
	unchanged bool
	// repeats counts the later calls that added nothing to this one, and are left out.
	repeats int
}

// Trace is safe for concurrent use.
type Trace struct {
	script  wire.Script
	started time.Time

	mu    sync.Mutex
	steps []*step
	count int
	// end is the page when the script had ended.
	end *step
	// pending has the notices that belong to the next step, and the output from before the first.
	pending      step
	lines        int
	lastPicture  []byte
	pictureBytes int
	// finished has the times of the messages and requests that are complete, and open has the other requests.
	finished map[int64]bool
	open     map[int64]*Request
}

// New starts the trace of a script.
func New(script wire.Script) *Trace {
	return &Trace{script: script, started: time.Now(), finished: map[int64]bool{}, open: map[int64]*Request{}}
}

// Wants reports whether the message or request of that time belongs to the run, and is still missing or incomplete.
func (t *Trace) Wants(at time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return at.After(t.started) && !t.finished[at.UnixNano()]
}

// Repeats reports whether one of the last few steps called the same helper from the same line. A call without a line
// is the runtime's own, as when it polls for an assertion or for events, and repeats a call from any line.
func (t *Trace) Repeats(s Step) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.repeatedLocked(s) != nil
}

func (t *Trace) repeatedLocked(s Step) *step {
	const few = 3
	for _, earlier := range slices.Backward(t.steps[max(0, len(t.steps)-few):]) {
		if earlier.Effect != wire.None {
			break
		}
		if earlier.Helper == s.Helper && (earlier.Line == s.Line || s.Line == 0) {
			return earlier
		}
	}
	return nil
}

// addsNothingTo reports whether a step only read what an earlier one had, and nothing happened in between.
func (s *step) addsNothingTo(earlier *step) bool {
	return earlier != nil && s.Effect == wire.None && s.Error == nil && s.arguments == earlier.arguments && s.result == earlier.result &&
		len(s.requests)+len(s.Page.Console)+len(s.Page.Picture)+len(s.notices)+len(s.output) == 0
}

// AddEvent adds a notice or a line of output. The receiver may be nil.
func (t *Trace) AddEvent(event wire.Event) {
	if t == nil || event.Notice == "" && event.Output == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines++; t.lines > maxLines {
		return
	}
	switch {
	case event.Notice != "":
		t.pending.notices = append(t.pending.notices, keep([]byte(event.Notice)))
	case len(t.steps) == 0:
		t.pending.output = append(t.pending.output, keep([]byte(event.Output)))
	default:
		last := t.steps[len(t.steps)-1]
		last.output = append(last.output, keep([]byte(event.Output)))
	}
}

// Add appends a step. With --columns, it keeps only what can't contain a page's text.
func (t *Trace) Add(s Step) {
	if len(t.script.Columns) > 0 {
		s.Arguments, s.Result, s.Page = nil, nil, Page{}
		if s.Error != nil {
			s.Error = wire.Errorf(s.Error.Code, "the message is withheld by --columns")
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := t.newStep(s)
	if earlier := t.repeatedLocked(s); kept.addsNothingTo(earlier) {
		earlier.repeats++
		return
	}
	t.count++
	kept.number = t.count
	if t.steps = append(t.steps, kept); len(t.steps) > maxSteps {
		t.pictureBytes -= len(t.steps[0].Page.Picture)
		t.steps = slices.Delete(t.steps, 0, 1)
	}
	for _, old := range t.steps {
		if t.pictureBytes > maxPictureBytes {
			t.pictureBytes -= len(old.Page.Picture)
			old.Page.Picture = nil
		}
	}
}

// End sets the last state of the page.
func (t *Trace) End(page Page) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastPicture = nil
	t.end = t.newStep(Step{Page: page})
}

func (t *Trace) newStep(s Step) *step {
	kept := &step{Step: s, arguments: describeArguments(s.Arguments), result: describeResult(s.Result)}
	kept.notices, kept.output, t.pending = t.pending.notices, t.pending.output, step{}
	kept.Arguments, kept.Result, kept.Page.Requests, kept.Page.Console = nil, nil, nil, nil
	if picture := s.Page.Picture; picture != nil {
		if kept.unchanged = bytes.Equal(picture, t.lastPicture); kept.unchanged {
			kept.Page.Picture = nil
		}
		t.lastPicture, t.pictureBytes = picture, t.pictureBytes+len(kept.Page.Picture)
	}
	for _, message := range s.Page.Console {
		t.finished[message.Time.UnixNano()] = true
		kept.Page.Console = append(kept.Page.Console, message)
	}
	for _, request := range s.Page.Requests {
		at := request.Time.UnixNano()
		earlier := t.open[at]
		if earlier != nil {
			*earlier = request
		} else {
			earlier = &request
			kept.requests = append(kept.requests, earlier)
		}
		if delete(t.open, at); request.Duration == 0 {
			t.open[at] = earlier
		} else {
			t.finished[at] = true
		}
	}
	return kept
}

func keep(text []byte) string { return string(text[:min(len(text), maxValue)]) }

// describeArguments writes arguments much as a script would.
func describeArguments(arguments []json.RawMessage) string {
	parts := make([][]byte, len(arguments))
	for i, argument := range arguments {
		var special wire.Special
		_ = json.Unmarshal(argument, &special) // Any other value leaves it empty.
		var locator struct {
			Description string
			Steps       []any
		}
		switch {
		case json.Unmarshal(argument, &locator) == nil && locator.Steps != nil:
			parts[i] = []byte(locator.Description)
		case special.Function != "":
			parts[i] = []byte(special.Function)
		case special.RegExp != "":
			parts[i] = []byte("/" + special.RegExp + "/" + special.Flags)
		case special.Bytes != nil:
			parts[i] = []byte("Buffer")
		default:
			parts[i] = argument
		}
	}
	return keep(bytes.Join(parts, []byte(", ")))
}

// describeResult returns a string as its text, so that a snapshot keeps its lines, and any other value as JSON.
func describeResult(result json.RawMessage) string {
	var text string
	if json.Unmarshal(result, &text) == nil && text != "" {
		return keep([]byte(text))
	}
	return keep(result)
}
