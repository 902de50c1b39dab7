package batch

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// maxListed limits how many failures are shown, and how many row numbers a list contains.
const maxListed = 10

// Summary counts a shard's rows, including those that finished before a resume.
type Summary struct {
	Total, OK, Failed int
	// Earlier is how many of them had finished before a resume.
	Earlier int

	out string
	// retryable lists the rows that failed without sending input, and acted those that failed after it. unsure lists
	// the rows that succeeded with an unknown effect.
	retryable, acted, unsure rowList
	// blocker is the error of the first blocked row.
	blocker *wire.Error
}

type rowList struct {
	count int
	first []int
}

func (l *rowList) add(row int) {
	l.count++
	l.first = append(l.first, row)
	slices.Sort(l.first)
	l.first = l.first[:min(len(l.first), maxListed)]
}

func (l *rowList) String() string {
	var numbers []string
	for _, row := range l.first {
		numbers = append(numbers, strconv.Itoa(row))
	}
	switch text := strings.Join(numbers, ", "); {
	case l.count == 1:
		return "Row " + text
	case l.count > maxListed:
		return fmt.Sprintf("Rows %s and %d more", text, l.count-maxListed)
	default:
		return "Rows " + text
	}
}

func (s *Summary) add(r result) {
	if r.OK {
		s.OK++
	} else {
		s.Failed++
	}
	switch status := r.status(); {
	case status == succeeded && r.Effect == wire.Unknown:
		s.unsure.add(r.Row)
	case status == failed:
		s.retryable.add(r.Row)
	case status == failedActing:
		s.acted.add(r.Row)
	case status == blocked && s.blocker == nil:
		s.blocker = r.Error
	}
}

// Left is how many rows have no result.
func (s *Summary) Left() int { return s.Total - s.OK - s.Failed }

// Exit returns 0 if every row succeeded. Otherwise it returns the exit status of the first blocked row, or 1 if none
// was blocked.
func (s *Summary) Exit() int {
	switch {
	case s.blocker != nil:
		return s.blocker.Code.Exit()
	case s.OK < s.Total:
		return 1
	}
	return 0
}

// String gives the counts, then a line for each thing left to do.
func (s *Summary) String() string {
	var out strings.Builder
	noun := "rows"
	if s.Total == 1 {
		noun = "row"
	}
	fmt.Fprintf(&out, "%d %s: %d ok, %d failed", s.Total, noun, s.OK, s.Failed)
	if s.Left() > 0 {
		fmt.Fprintf(&out, ", %d not run", s.Left())
	}
	if s.Earlier > 0 {
		fmt.Fprintf(&out, " (%d from before the resume)", s.Earlier)
	}
	out.WriteString(".")
	// Only a batch with a results file can be resumed.
	advise := func(advice string) {
		if s.out != "" {
			out.WriteString(" " + advice)
		}
	}
	advise("Results are in " + s.out + ".")
	if s.retryable.count > 0 {
		fmt.Fprintf(&out, "\n%s failed with nothing sent.", &s.retryable)
		advise("To try again: --resume --retry-failed.")
	}
	if s.acted.count > 0 {
		fmt.Fprintf(&out, "\n%s failed and may have acted: check on the site.", &s.acted)
		advise("To run again anyway: --resume --retry-acted.")
	}
	if s.unsure.count > 0 {
		fmt.Fprintf(&out, "\n%s succeeded, but with an action whose effect is unknown.", &s.unsure)
	}
	if s.blocker != nil && s.blocker.Ask != "" {
		fmt.Fprintf(&out, "\n%v\nAsk the user to run `browserctl approve %s`; with --for-space the approval covers every row.", s.blocker, s.blocker.Ask)
	} else if s.blocker != nil {
		out.WriteString(strings.TrimRight("\n"+s.blocker.Error()+" "+s.blocker.Hint, " "))
	}
	if s.blocker != nil || s.Left() > 0 {
		advise("To continue: --resume.")
	}
	return out.String()
}

// Report writes messages for the user. On a terminal it keeps a progress bar below them. It is safe for concurrent use.
type Report struct {
	mu  sync.Mutex
	out io.Writer
	// width is the terminal's width, or 0 if no bar is drawn.
	width    int
	bar      string
	started  time.Time
	failures int
}

// NewReport returns a Report that writes to out. width is the terminal's width, or 0 if out isn't a terminal.
func NewReport(out io.Writer, width int) *Report { return &Report{out: out, width: width} }

// Note writes a line.
func (r *Report) Note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draw(fmt.Sprintf(format, args...)+"\n", r.bar)
}

func (r *Report) failure(failed result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.failures++; {
	case r.failures <= maxListed:
		r.draw(fmt.Sprintf("row %d: %v\n", failed.Row, failed.Error), r.bar)
	case r.failures == maxListed+1:
		r.draw("More rows failed; their errors are in the results.\n", r.bar)
	}
}

func (r *Report) progress(s Summary) {
	if r.width == 0 || s.Total == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.started.IsZero() {
		r.started = time.Now()
	}
	done := s.OK + s.Failed
	text := fmt.Sprintf(" %d/%d", done, s.Total)
	if s.Failed > 0 {
		text += fmt.Sprintf(", %d failed", s.Failed)
	}
	if now := done - s.Earlier; now > 0 && s.Left() > 0 {
		text += fmt.Sprintf(", %s left", (time.Since(r.started) / time.Duration(now) * time.Duration(s.Left())).Round(time.Second))
	}
	// A line that wraps can't be drawn over.
	text = text[:min(len(text), r.width-1)]
	cells := min(30, r.width-1-len(text))
	full := cells * done / s.Total
	r.draw("", strings.Repeat("█", full)+strings.Repeat("░", cells-full)+text)
}

func (r *Report) endProgress() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draw("", "")
}

// draw writes text in the old bar's place, and the new bar after it.
func (r *Report) draw(text, bar string) {
	text = plain.ForTerminal(text)
	if r.bar != "" {
		text = "\r\x1b[K" + text
	}
	r.bar = bar
	fmt.Fprint(r.out, text+bar)
}
