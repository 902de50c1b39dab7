package helpers

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	cdppage "github.com/chromedp/cdproto/page"

	"run-browser/internal/trace"
	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

// tracer adds each helper call of a script to its trace.
type tracer struct {
	trace *trace.Trace
	// pictures maps a call to the picture that it has made, which is shown instead of the page.
	pictures sync.Map
}

// Trace applies a script's flags for evidence to the session. into is nil if no trace is wanted.
func (s *Session) Trace(script wire.Script, into *trace.Trace) {
	s.hasColumns = len(script.Columns) > 0
	if into != nil {
		s.tracer = &tracer{trace: into}
	}
}

// TraceEnd adds the last state of the page to the trace. It is brief, because the run may be out of time.
func (s *Session) TraceEnd(ctx context.Context) {
	timeout := max(s.run.TimeLeft(), 500*time.Millisecond)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	s.tracer.trace.End(s.observe(ctx, sandbox.Tab{}, true))
}

func (s *Session) showInTrace(c *call, png []byte) {
	if s.tracer != nil {
		s.tracer.pictures.Store(c, png)
	}
}

// step runs a call. The receiver may be nil.
func (t *tracer) step(ctx context.Context, c *call, line int) wire.Reply {
	if t == nil {
		return c.run.Call(ctx, c)
	}
	step := trace.Step{Helper: c.helper.name, Line: line, Started: time.Now()}
	reply := c.run.Call(ctx, c)
	step.Took, step.Error, step.Effect = time.Since(step.Started), reply.Error, c.outcome
	step.Arguments = c.given
	if !reply.Binary {
		step.Result = reply.Value
	}
	// Nothing is recorded of the page around a sign-in or a takeover, and a loop of reads needs only one picture.
	if c.UsesSpace() && c.helper.group != "User" && c.helper.group != "Spaces" {
		repeated := step.Effect == wire.None && step.Error == nil && t.trace.Repeats(step)
		step.Page = c.session.observe(ctx, c.tab, !repeated && (c.tab != sandbox.Tab{} || c.helper.opensPage || c.helper.worksOnPage()))
	}
	if own, found := t.pictures.LoadAndDelete(c); found {
		step.Page.Picture, _ = own.([]byte)
	}
	t.trace.Add(step)
	return reply
}

// observe returns what a tab shows and has logged, or the current tab for the zero Tab. It works as a helper call does,
// so that it ends at a takeover and its text is redacted.
func (s *Session) observe(ctx context.Context, tab sandbox.Tab, withPicture bool) (seen trace.Page) {
	found := true
	if tab == (sandbox.Tab{}) {
		tab, found = s.run.ShownTab()
	}
	if !found || s.hasColumns {
		return seen
	}
	var picture []byte
	observer := &helper{name: "trace", run: func(ctx context.Context, c *call) (any, error) {
		if withPicture && c.mayUse("captureScreenshot") {
			picture = c.tracePicture(ctx)
		}
		return c.traceLogs(ctx, s.tracer.trace)
	}}
	reply := s.run.Call(ctx, &call{helper: observer, session: s, run: s.run, tab: tab})
	if reply.Error == nil && json.Unmarshal(reply.Value, &seen) == nil {
		seen.Picture = picture
	}
	return seen
}

// mayUse reports whether [tools] allows a reading helper without an approval.
func (c *call) mayUse(name string) bool { return c.run.Policy().Tool(name, policy.Read).Allowed() }

// tracePicture returns nil if the page can't be drawn soon, as during a navigation or behind a dialog.
func (c *call) tracePicture(ctx context.Context) []byte {
	const quality, timeout = 60, 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var shot cdppage.CaptureScreenshotResult
	params := cdppage.CaptureScreenshotParams{Format: cdppage.CaptureScreenshotFormatJpeg, Quality: new(int64(quality))}
	if c.tab.Call(ctx, cdppage.CommandCaptureScreenshot, params, &shot) != nil {
		return nil
	}
	return shot.Data
}

// traceLogs returns the log entries that the trace lacks, and the requests that had not ended when it got them.
func (c *call) traceLogs(ctx context.Context, into *trace.Trace) (trace.Page, error) {
	console, requests, err := c.tab.History(ctx)
	seen := trace.Page{URL: c.tab.URL()}
	console = slices.DeleteFunc(console, func(entry sandbox.ConsoleEntry) bool {
		return !c.mayUse("consoleLogs") || !into.Wants(entry.Origin.Time)
	})
	c.resolveConsole(ctx, console, requests, true)
	for _, entry := range console {
		seen.Console = append(seen.Console, trace.Message{
			Time: entry.Origin.Time, Level: entry.Level, Text: entry.Text, URL: entry.URL, Stack: entry.Stack,
		})
	}
	for _, entry := range requests {
		if into.Wants(entry.Exchange.Started) && c.mayUse("networkLog") {
			seen.Requests = append(seen.Requests, trace.Request{
				Time: entry.Exchange.Started, Method: entry.Method, URL: entry.URL, Status: entry.Status, Error: entry.Error,
				Duration: entry.Duration, Size: entry.Size,
			})
		}
	}
	return seen, err
}
