package approval

import (
	"fmt"
	"strings"
	"time"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// This file is about the approval requests for which the browser has paused a page's request. Approval sends that
// request, so it leaves no one-use grant behind.

func isPaused(key string) bool { return strings.HasPrefix(key, "request:") }

func pausedHint(r *request) string {
	hint := fmt.Sprintf("The request is paused, unsent. Don't repeat the call or leave the page. Ask the user to run `browserctl approve %s`, "+
		"which sends it; then waitForApproval('%[1]s'), and go on.", r.ID)
	if r.scope.Space == "" {
		hint += " Wait in this same script, or use a named space: this one ends with the run."
	}
	return hint
}

// Approved reports whether the user has approved a request.
func (s *Store) Approved(id string) bool {
	return s.find(func(r *request) bool { return r.ID == id && r.approved }) != nil
}

// HasStandingGrant reports whether the user has allowed this kind of request for the space.
func (s *Store) HasStandingGrant(by Requester, d policy.Decision) bool {
	return s.findGrant(by, d, Subject{}, func(*request) bool { return false }) != nil
}

// Close ends an open request whose paused request has gone, so that it can no longer be answered. why completes the
// sentence "It was dropped, because", and is empty if a standing grant has let the request go.
func (s *Store) Close(id, why string) {
	if r := s.findOpen(id); r != nil {
		r.state, r.approved, r.dropped, r.Expires = used, why == "", why, time.Now().Add(answerLifetime)
		s.broadcast()
	}
}

func (r *request) errDropped() error {
	return wire.Errorf(wire.NotFound, "the paused request of %s was dropped unsent, because %s", r.ID, r.dropped).
		WithHint("Do the step again if it is still wanted, and then stay on the page.")
}

// SetTitle adds the title of a request's page, which arrives after the request was raised.
func (s *Store) SetTitle(id, title string) {
	if r := s.findOpen(id); r != nil {
		r.review.Title = plain.Line(title, 200)
		s.broadcast()
	}
}
