package guard

import (
	"fmt"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/policy"
)

// maxPaused limits the requests of a space that wait for approval. One more drops the oldest.
const maxPaused = 20

// Paused is a request that stays paused in the browser until the user answers. A Queue sends or drops it exactly once.
type Paused interface {
	// AbandonedLocked reports whether the request's page has gone, or has given up on it.
	AbandonedLocked() bool
	SendLocked()
	// DropLocked fails the request. The notice is for the script, and is empty if it has another way to find out.
	DropLocked(notice string)
}

type entry[R Paused] struct {
	request  R
	decision policy.Decision
	refusal  *wire.Error
	// number is the queue's count when the page last made the request, and reported is set once the script knows of it.
	number   int
	reported bool
}

// Queue has the paused requests of a space. Only ReviewLocked sends one. The sandbox's mutex guards it. The zero value is empty.
type Queue[R Paused] struct {
	waiting []*entry[R]
	// sent is the latest request that an approval has sent.
	sent  *entry[R]
	count int
	next  chan struct{}
}

// Count returns how many requests have been added so far.
func (q *Queue[R]) Count() int { return q.count }

// Next returns a channel that is closed when a request is next added.
func (q *Queue[R]) Next() <-chan struct{} {
	if q.next == nil {
		q.next = make(chan struct{})
	}
	return q.next
}

// AddLocked keeps a request until the approval request of its refusal is answered. It reports false if the same request is
// already waiting. The caller must then fail this one, as an approval sends only one.
func (q *Queue[R]) AddLocked(store *approval.Store, request R, decision policy.Decision, refusal *wire.Error) bool {
	if q.count++; q.next != nil {
		close(q.next)
		q.next = nil
	}
	if i := slices.IndexFunc(q.waiting, func(e *entry[R]) bool { return e.refusal.Ask == refusal.Ask }); i >= 0 {
		q.waiting[i].number = q.count
		return false
	}
	if q.waiting = append(q.waiting, &entry[R]{request: request, decision: decision, refusal: refusal, number: q.count}); len(q.waiting) > maxPaused {
		q.dropLocked(store, "too many were waiting", q.waiting[0])
	}
	return true
}

// ReviewLocked sends the requests that the user has approved, and drops those that can no longer be.
func (q *Queue[R]) ReviewLocked(store *approval.Store, by approval.Requester) {
	for _, e := range slices.Clone(q.waiting) {
		switch id := e.refusal.Ask; {
		case e.request.AbandonedLocked():
			q.dropLocked(store, "its page was left, or gave up on it", e)
		case store.Approved(id) || store.IsOpen(id) && store.HasStandingGrant(by, e.decision):
			store.Close(id, "")
			q.remove(e)
			q.sent = e
			e.request.SendLocked()
		case !store.IsOpen(id):
			q.dropLocked(store, "it was denied or has expired", e)
		}
	}
}

// DropLocked fails the requests that match, or all of them if matches is nil. why completes "It was dropped, because".
func (q *Queue[R]) DropLocked(store *approval.Store, why string, matches func(R) bool) {
	for _, e := range slices.Clone(q.waiting) {
		if matches == nil || matches(e.request) {
			q.dropLocked(store, why, e)
		}
	}
}

func (q *Queue[R]) dropLocked(store *approval.Store, why string, e *entry[R]) {
	notice := ""
	if store.IsOpen(e.refusal.Ask) {
		notice = fmt.Sprintf("the paused request of %s was dropped unsent, because %s", e.refusal.Ask, why)
	}
	q.remove(e)
	store.Close(e.refusal.Ask, why)
	e.request.DropLocked(notice)
}

func (q *Queue[R]) remove(e *entry[R]) {
	q.waiting = slices.DeleteFunc(q.waiting, func(other *entry[R]) bool { return other == e })
}

// Since returns the error for the first request that a page has made since the queue had that count, or nil.
func (q *Queue[R]) Since(count int) *wire.Error {
	return q.report(func(e *entry[R]) bool { return e.number > count })
}

// Find returns the error for the first request that matches, or nil.
func (q *Queue[R]) Find(matches func(R) bool) *wire.Error {
	return q.report(func(e *entry[R]) bool { return matches(e.request) })
}

func (q *Queue[R]) report(matches func(*entry[R]) bool) *wire.Error {
	i := slices.IndexFunc(q.waiting, matches)
	if i < 0 {
		return nil
	}
	q.waiting[i].reported = true
	return q.waiting[i].refusal
}

// TakeNotices returns a notice for each request that has had neither a notice nor an error.
func (q *Queue[R]) TakeNotices() (notices []string) {
	for _, e := range q.waiting {
		if !e.reported {
			e.reported = true
			notices = append(notices, fmt.Sprintf("%s; it is paused until `browserctl approve %s`", e.decision.Reason, e.refusal.Ask))
		}
	}
	return notices
}

// Sent returns the request that the answer to an approval request has sent, unless another has been sent since.
func (q *Queue[R]) Sent(id string) (request R, found bool) {
	if q.sent == nil || q.sent.refusal.Ask != id {
		return request, false
	}
	return q.sent.request, true
}
