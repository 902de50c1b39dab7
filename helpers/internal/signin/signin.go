// Package signin decides what a page's response to a sign-in form means.
package signin

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// The outcomes of a sign-in.
const (
	SignedIn    = "signed_in"
	Rejected    = "rejected"
	NeedsPerson = "needs_person"
)

// The steps of a form. The password step may ask for the user's name too.
const (
	UserStep     = "user"
	PasswordStep = "password"
)

// Result is an outcome with its reason. The zero value means that the sign-in continues.
type Result struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
}

// State is what one document shows of a sign-in, as the page code's signInState reports it.
type State struct {
	Origin, Step, Action, Challenge, Failure string
	CanSignOut, SentHere, Blocked, Success   bool
}

// Challenged returns the result for a document that asks for something that only the user can give, or the zero Result.
func (s State) Challenged() Result {
	if s.Challenge == "" {
		return Result{}
	}
	return Result{Outcome: NeedsPerson, Reason: "the page asks for " + s.Challenge}
}

// Exchange summarizes the requests that followed the submission of a form.
type Exchange struct {
	Made, Pending bool
	// Status is that of the last page, or else of the first request that is not a GET.
	Status int
}

// Add takes the next request from the network log. ended is true if it has a response or has failed.
func (e *Exchange) Add(resourceType, method string, status int, ended bool) {
	isPage := resourceType == "document"
	if !isPage && resourceType != "xhr" && resourceType != "fetch" {
		return
	}
	decides := isPage || method != http.MethodGet && e.Status == 0
	// Any other request after the first may be a long poll, so it is not waited for.
	if decides || !e.Made {
		e.Pending = !ended
	}
	if decides {
		e.Status = status
	}
	e.Made = true
}

// Answer is what the page appears to say: an outcome, the next step, or that the site is broken.
type Answer struct {
	Result
	// Next is the index of the state that has the next step. It applies if there is no outcome and Broken is false.
	Next   int
	Broken bool
	// Confirm is how long the answer must stay the same before it is believed.
	Confirm time.Duration
}

// Judge interprets the states of a tab's documents after a step was submitted. alert is the text of a dialog, if one appeared.
func Judge(step string, states []State, e Exchange, alert string) Answer {
	const sure, likely, unsure = 150 * time.Millisecond, time.Second, 3 * time.Second
	var form, all State
	formIndex := 0
	for i, state := range states {
		if state.Step == PasswordStep && form.Step != PasswordStep || form.Step == "" {
			form, formIndex = state, i
		}
		all.Challenge, all.Failure = cmp.Or(all.Challenge, state.Challenge), cmp.Or(all.Failure, state.Failure)
		all.CanSignOut, all.Success = all.CanSignOut || state.CanSignOut, all.Success || state.Success
	}
	if form.Step != "" {
		all.Failure = cmp.Or(all.Failure, alert)
	}
	answer := func(outcome, reason string, confirm time.Duration) Answer {
		return Answer{Result: Result{Outcome: outcome, Reason: reason}, Confirm: confirm}
	}
	refused := slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity}, e.Status)
	switch {
	case form.Blocked:
		return answer(NeedsPerson, "the form would put the password in a URL, so it was not sent", 0)
	case all.Challenge != "" && (all.Failure == "" || form.Step == ""):
		return answer(NeedsPerson, all.Challenged().Reason, sure)
	case step == UserStep && form.Step == PasswordStep:
		return Answer{Next: formIndex, Confirm: sure}
	case e.Status == http.StatusTooManyRequests:
		return answer(NeedsPerson, "the site says that there have been too many attempts", sure)
	case e.Status >= http.StatusBadRequest && !refused && !all.CanSignOut:
		return Answer{Broken: true, Confirm: likely}
	case all.Failure != "" && (e.Made || refused):
		return answer(Rejected, all.Failure, sure)
	case all.Failure != "" || refused && !all.CanSignOut:
		return answer(Rejected, cmp.Or(all.Failure, "the site answered "+http.StatusText(e.Status)), likely)
	case form.Step == "" && step == UserStep:
		return answer(NeedsPerson, "the site did not ask for a password", unsure)
	case all.CanSignOut && form.Step != PasswordStep:
		return answer(SignedIn, "", sure)
	case form.Step == "" || all.Success && step == PasswordStep:
		return answer(SignedIn, "", likely)
	case !form.SentHere:
		return answer(Rejected, "the sign-in form came back", likely)
	case e.Made:
		return answer(Rejected, "the sign-in form is still there", unsure)
	}
	return answer(NeedsPerson, "the page did nothing with the form", unsure)
}
