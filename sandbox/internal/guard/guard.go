// Package guard decides which of a login's inputs and requests need approval, and keeps the requests that wait for it.
// Package risk guesses what each one does, and package policy says what follows from that. Nothing here has a lock.
package guard

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"run-browser/sandbox/policy"
)

var allow = policy.Decision{Verdict: policy.Allow}

// State is what the guard knows about a space. The zero value is that of a new one.
type State struct {
	// acted is set once a script has sent input or code to the space's pages in a login.
	acted bool
	// choices has the user's choice for each site's loan. It is replaced, never modified, as policies share it.
	choices map[string]string
	pass    pass
	// frames are the frames and workers that the space has had in a login, and cleared are the requests that may leave.
	// CheckReleased needs both.
	frames, cleared map[string]bool
}

// ApplyTo adds what the guard knows to a policy.
func (s *State) ApplyTo(p *policy.Policy) { p.LoanChoices, p.Acted = s.choices, s.acted }

// NoteActing records that a script is about to send input or code, and reports whether that is the first time.
func (s *State) NoteActing() (first bool) {
	first, s.acted = !s.acted, true
	return first
}

// LimitLoan records the limit that the user chose for a site's loan, which is empty if they chose none.
func (s *State) LimitLoan(site, choice string) {
	choices := map[string]string{}
	maps.Copy(choices, s.choices)
	choices[site] = choice
	s.choices = choices
}

// ForgetContext records that the space's browser context has ended.
func (s *State) ForgetContext() { *s = State{choices: s.choices} }

// Digest returns a short text that differs whenever the parts do.
func Digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}
