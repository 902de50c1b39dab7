package helpers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// A page that sets a timer in reaction to input may be about to make a request. Nothing shows the timer's delay, so an
// action waits this long for it.
const (
	timerWait = 150 * time.Millisecond
	// debounceWait applies after typing in a single-line field.
	debounceWait = 400 * time.Millisecond
	// explicitTimerWait applies if the script has passed { settle }.
	explicitTimerWait = time.Second
)

const (
	settleTimeout = 2
	maxMessages   = 10
	// maxResultText limits each message, error and URL of a result, in characters.
	maxResultText = 300
)

// reaction is what the page code has seen a document do since the input.
type reaction struct {
	Messages []string `json:"messages"`
	// Timers is set if the page has set a timer, and Typed if text was typed into a single-line field.
	Timers bool `json:"timers"`
	Typed  bool `json:"typed"`
	// Appearing is set if a message is still fading or sliding in.
	Appearing bool `json:"appearing"`
	// docs are the documents that are being watched.
	docs []sandbox.Document
}

func (r *reaction) add(other reaction) {
	r.Messages = append(r.Messages, other.Messages...)
	r.Timers, r.Typed = r.Timers || other.Timers, r.Typed || other.Typed
	r.Appearing = r.Appearing || other.Appearing
}

// consequences are the parts of an action's result that show whether the site accepted it.
type consequences struct {
	Failed   []causedRequest `json:"failed,omitempty"`
	Pending  []causedRequest `json:"pending,omitempty"`
	Messages []string        `json:"messages,omitempty"`
	Errors   []string        `json:"errors,omitempty"`
}

type causedRequest struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
}

// beforeInput discards what the page did while the action was still waiting for its target.
func (a *action) beforeInput() {
	if a.effect == wire.None {
		a.watch.BeginInput()
	}
}

// noteReaction records what the documents reported as their guards were removed, after the given number of reports.
func (a *action) noteReaction(docs []sandbox.Document, earlier int) {
	for _, doc := range docs {
		if !slices.Contains(a.reaction.docs, doc) {
			a.reaction.docs = append(a.reaction.docs, doc)
		}
	}
	a.reaction.Messages = nil
	reports := a.watch.Seen().Reports
	for _, report := range reports[min(earlier, len(reports)):] {
		var seen reaction
		if encoded, found := strings.CutPrefix(report, "reaction "); found && json.Unmarshal([]byte(encoded), &seen) == nil {
			a.reaction.add(seen)
		}
	}
}

// settle ends an action: it waits for the work that the input caused, and returns what came of it.
func (a *action) settle(ctx context.Context) (sandbox.Outcome, consequences, error) {
	outcome, newPage, err := a.followWork(ctx)
	if wire.HasCode(err, wire.ApprovalRequired) {
		return outcome, consequences{}, err
	}
	return outcome, a.consequences(ctx, newPage && err == nil), err
}

// awaitCausedWork waits for the work that the input has caused so far, for an action that then looks at the page again.
func (a *action) awaitCausedWork(ctx context.Context) error {
	_, _, err := a.followWork(ctx)
	a.reaction.Timers = false
	return err
}

// followWork waits for navigations, requests, the requests that follow from those, and the redraw. If the page started
// no request and set no timer, it neither waits nor calls the page.
func (a *action) followWork(ctx context.Context) (outcome sandbox.Outcome, newPage bool, err error) {
	c := a.call
	limit := c.Seconds("settle", settleTimeout)
	if limit == 0 {
		outcome, err = a.watch.Settle(ctx, 0)
		return outcome, false, err
	}
	if a.settleBy.IsZero() {
		a.settleBy = time.Now().Add(limit)
	}
	if c.Has("settle") {
		a.watch.AwaitBodies()
	}
	deadline, timeout := a.settleBy, c.Seconds("timeout", loadTimeout)
	for timers, done := a.timerWait(), false; ; {
		began := time.Now()
		outcome, err = a.watch.Settle(ctx, timeout)
		newPage = a.watch.Seen().NewPage
		if err != nil || done || newPage || c.tab.Blocked() != nil || time.Since(began) >= timeout {
			return outcome, newPage, err
		}
		progressed, err := a.watch.AwaitRequests(ctx, timers, deadline)
		if err != nil {
			return outcome, false, err
		}
		if !progressed && timers == 0 && !a.reaction.Appearing && !a.watch.Moving() && !a.watch.Seen().NewPage {
			return outcome, false, nil
		}
		a.readReaction(ctx, a.reaction.docs, false)
		a.reaction.Appearing = false
		// Timers that lead to no request are waited for only once, because a page may set them forever.
		if timers = 0; progressed {
			timers = a.timerWait()
		}
		done = time.Now().After(deadline)
	}
}

func (a *action) timerWait() time.Duration {
	switch {
	case !a.reaction.Timers:
		return 0
	case a.call.Has("settle"):
		return explicitTimerWait
	case a.reaction.Typed:
		return debounceWait
	}
	return timerWait
}

// readReaction lets the documents redraw, and reads their reaction again. It gives up on a page that is busy or leaving.
func (a *action) readReaction(ctx context.Context, docs []sandbox.Document, newPage bool) {
	if a.watch.Moving() || a.call.tab.Blocked() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, replyGrace)
	defer cancel()
	go func() {
		defer cancel()
		a.watch.Await(ctx, replyGrace, func(seen sandbox.Seen) bool { return seen.Navigating })
	}()
	var replies []dom.Reply
	for _, doc := range docs {
		replies = append(replies, dom.Send(ctx, doc, page.ReadReaction, newPage))
	}
	latest := reaction{docs: docs}
	for _, reply := range replies {
		var seen reaction
		if reply.Wait(ctx, &seen) == nil {
			latest.add(seen)
		} else if ctx.Err() != nil {
			latest.Messages = a.reaction.Messages
		}
	}
	a.reaction = latest
}

// consequences ends the watch, and sends a notice for each request that failed or is pending.
func (a *action) consequences(ctx context.Context, newPage bool) (result consequences) {
	c, report := a.call, a.watch.End()
	// The page that follows a form often says what became of it.
	if doc, ready := c.tab.MainFrame().ReadyDocument(); ready && newPage && report.Wrote {
		a.readReaction(ctx, []sandbox.Document{doc}, true)
	}
	result.Messages, result.Errors = a.cleanAll(a.reaction.Messages), a.cleanAll(report.Errors)
	for _, r := range slices.Concat(report.Failed, report.Pending) {
		request := causedRequest{a.clean(r.Method), a.clean(r.URL), r.Status, r.Error}
		list, what := &result.Failed, "failed with "+r.Error
		if r.Status != 0 {
			what = fmt.Sprint("answered ", r.Status)
		} else if r.Arriving {
			list, what = &result.Pending, "is still sending its response"
		} else if r.Error == "" {
			list, what = &result.Pending, "has not answered yet"
		}
		*list = append(*list, request)
		// A navigation has notices of its own.
		if !r.IsPage {
			c.run.Notify("request", "after %s, %s %s %s", c.helper.name, request.Method, request.URL, what)
		}
	}
	return result
}

// clean redacts page text before it cuts it, because half of a secret would not be recognized.
func (a *action) clean(text string) string {
	const shortestSecret = 4
	for _, secret := range a.secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return plain.Line(a.call.run.RedactText(text), maxResultText)
}

func (a *action) cleanAll(texts []string) (cleaned []string) {
	for _, text := range texts {
		if text = a.clean(text); text != "" && len(cleaned) < maxMessages && !slices.Contains(cleaned, text) {
			cleaned = append(cleaned, text)
		}
	}
	return cleaned
}
