package helpers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func signInHelpers() []helper {
	return []helper{{
		name: "login", classes: sendsInput, kind: onTab, timeout: loadTimeout,
		options: []param{{"user", "string", "needed if the vault has several for the site"}},
		result:  "{ outcome: 'signed_in' | 'rejected' | 'needs_person'; reason?: string; url: string }",
		doc: "Signs in on the open page with a password from the user's vault, which the script never sees. It binds the space as useLogin does. " +
			"Don't retry after rejected; after needs_person (a code, passkey or captcha), call requestHelp.",
		errors:  []wire.Code{wire.NotFound, wire.Ambiguous, wire.ApprovalRequired, wire.Denied, wire.HTTPError},
		example: "cliLog(await login({ user: 'ada', timeout: 1 }).catch(error => error.hint))",
		run:     login,
	}}
}

// The outcomes of login, and the steps of a form.
const (
	signedIn    = "signed_in"
	rejected    = "rejected"
	needsPerson = "needs_person"

	userStep     = "user"
	passwordStep = "password"
)

type signInResult struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
	URL     string `json:"url"`
}

// signInState is what one document shows of signing in; see page/signin.js.
type signInState struct {
	Origin, Step, Action, Challenge, Failure string
	CanSignOut, SentHere, Blocked, Success   bool

	doc sandbox.Document
}

// signIn is one call of login.
type signIn struct {
	*call
	vault *sandbox.SignIn
	// sent is true once a form has been filled in.
	sent bool
}

func login(ctx context.Context, c *call) (any, error) {
	s := &signIn{call: c}
	var result signInResult
	err := c.tab.SignIn(ctx, func(ctx context.Context, vault *sandbox.SignIn) (err error) {
		s.vault = vault
		result, err = s.attempt(ctx)
		vault.Outcome = result.Outcome
		return err
	})
	if failure := explain(err); failure != nil {
		if s.sent {
			return nil, failure.WithEffect(wire.Committed)
		}
		return nil, failure.WithEffect(wire.None)
	}
	result.URL = c.tab.URL()
	return result, nil
}

func (s *signIn) attempt(ctx context.Context) (result signInResult, err error) {
	form, err := s.findForm(ctx)
	if err != nil || form.Challenge != "" {
		return challenged(form), err
	}
	before := s.tab
	if s.tab, err = s.vault.Begin(ctx, form.Origin, s.Text("user")); err != nil {
		s.tab = before
		return result, err
	}
	// A password manager may have waited for a person.
	s.startClock()
	if s.tab != before {
		if form, err = s.findForm(ctx); err != nil || form.Challenge != "" {
			return challenged(form), err
		}
	}
	for range 2 {
		if result, form, err = s.send(ctx, form); err != nil || result.Outcome != "" {
			break
		}
	}
	return result, err
}

func challenged(state signInState) signInResult {
	if state.Challenge == "" {
		return signInResult{}
	}
	return signInResult{Outcome: needsPerson, Reason: "the page asks for " + state.Challenge}
}

// states looks at each frame that shows a web page, the main one first.
func (s *signIn) states(ctx context.Context) (states []signInState, err error) {
	for i, frame := range s.tab.Frames() {
		var state signInState
		if state.doc, err = frame.Document(ctx); err == nil {
			_, err = revealClosedRoots(ctx, state.doc)
		}
		if err == nil {
			err = callPage(ctx, state.doc, page.SignInState, &state)
		}
		if err != nil && (i == 0 || !errors.Is(err, sandbox.ErrDocumentGone)) {
			return nil, err
		}
		if err == nil {
			states = append(states, state)
		}
	}
	return states, nil
}

// findForm returns the best form that the vault has a password for, or else a challenge.
func (s *signIn) findForm(ctx context.Context) (found signInState, err error) {
	deadline := s.deadline
	if !s.Has("timeout") {
		deadline = time.Now().Add(findTimeout * time.Second)
	}
	err = s.retry(ctx, deadline, func(ctx context.Context) error {
		if _, err := s.tab.AwaitParsed(ctx, time.Until(deadline)); err != nil {
			return err
		}
		states, err := s.states(ctx)
		if err != nil {
			return err
		}
		var refusal error
		for _, step := range []string{passwordStep, userStep} {
			for _, state := range states {
				if state.Step != step {
					continue
				}
				if err = s.vault.Check(state.Origin, state.Action, s.Text("user")); err == nil {
					found = state
					return nil
				}
				refusal = cmp.Or(refusal, err)
			}
		}
		switch main := states[0]; {
		case refusal != nil:
			return retryableBriefly(func(context.Context) *wire.Error { return explain(refusal) })
		case main.Challenge != "":
			found = main
			return nil
		case main.CanSignOut:
			return retryableBriefly(func(context.Context) *wire.Error {
				return wire.Errorf(wire.NotFound, "the page has no sign-in form, and offers to sign out").WithHint("The space seems to be signed in already.")
			})
		}
		return retryableError(wire.Errorf(wire.NotFound, "the page shows no sign-in form").WithHint("Open the site's sign-in page first."))
	})
	return found, err
}

// send fills and sends one step. Without an outcome, it returns the next step.
func (s *signIn) send(ctx context.Context, form signInState) (result signInResult, next signInState, err error) {
	watch, earlier := s.tab.Watch(), s.tab.Network(false)
	bounded, cancel := s.withDeadline(ctx)
	defer cancel()
	// Reading the form's state has loaded the page code that Fill calls.
	reply, err := s.vault.Fill(bounded, form.doc, sandbox.SignInForm{Origin: form.Origin, Action: form.Action, HasPassword: form.Step == passwordStep})
	if err != nil {
		return result, next, err
	}
	s.sent = true
	var how string
	err = pageReply{form.doc, reply}.wait(bounded, &how)
	switch {
	case wire.HasCode(err, wire.DialogOpen):
		return signInResult{Outcome: needsPerson, Reason: explain(err).Message}, next, nil
	case err != nil && !errors.Is(err, sandbox.ErrDocumentGone):
		return result, next, err
	case how == "changed":
		return result, next, wire.Errorf(wire.PageError, "the sign-in form changed before it was filled").WithHint("Call login() again.")
	case how == "incomplete":
		return signInResult{Outcome: needsPerson, Reason: "the form wants more than a user and a password"}, next, nil
	case how == "enter":
		for _, event := range []input.DispatchKeyEventParams{{Type: "keyDown", Text: "\r"}, {Type: "keyUp"}} {
			event.Key, event.Code, event.WindowsVirtualKeyCode = "Enter", "Enter", '\r'
			if err := s.tab.Call(bounded, input.CommandDispatchKeyEvent, event, nil); err != nil {
				return result, next, err
			}
		}
	}
	return s.awaitAnswer(bounded, watch, form, earlier)
}

// awaitAnswer watches the page until it has shown one answer for long enough to be believed.
func (s *signIn) awaitAnswer(ctx context.Context, watch *sandbox.Watch, form signInState, earlier []sandbox.NetworkEntry) (signInResult, signInState, error) {
	var last signInAnswer
	var since time.Time
	for {
		outcome, err := watch.Settle(ctx, time.Until(s.deadline))
		if err != nil {
			return signInResult{}, form, err
		}
		if err := s.tab.Blocked(); err != nil {
			return signInResult{Outcome: needsPerson, Reason: explain(err).Message}, form, nil
		}
		states, err := s.states(ctx)
		if err != nil && !errors.Is(err, sandbox.ErrDocumentGone) && !wire.HasCode(err, wire.DialogOpen) {
			return signInResult{}, form, err
		}
		if err == nil {
			states = slices.DeleteFunc(states, func(state signInState) bool {
				_, framed := state.doc.Frame.Parent()
				return framed && state.Challenge == "" && !s.vault.Covers(state.Origin)
			})
			exchange := exchangeOf(s.tab.Network(false), earlier)
			answer := judgeSignIn(form.Step, states, exchange, outcome.Dialog)
			if answer.signInResult != last.signInResult || answer.next.doc != last.next.doc || exchange.pending || since.IsZero() {
				since = time.Now()
			}
			if last = answer; time.Since(since) >= answer.patience {
				if exchange.status >= http.StatusInternalServerError && answer.Outcome != signedIn || answer.broken {
					return signInResult{}, form, errSignInStatus(exchange.status)
				}
				return answer.signInResult, answer.next, nil
			}
		}
		if time.Now().After(s.deadline) {
			return signInResult{}, form, wire.Errorf(wire.Timeout, "the form was sent, but the site gave no answer within %v", s.timeout()).
				WithHint("Look at the page before you try again.")
		}
		if err := pause(ctx, pollInterval/2, nil); err != nil {
			return signInResult{}, form, err
		}
	}
}

func errSignInStatus(status int) error {
	failure := wire.Errorf(wire.HTTPError, "the site answered the sign-in form with %d %s", status, http.StatusText(status))
	failure.Status = status
	return failure.WithHint("That says nothing of the password. Look at the page.")
}

// exchange sums up the requests that followed a form.
type exchange struct {
	made, pending bool
	// status is that of the last page, or else of the first writing request.
	status int
}

func exchangeOf(log, earlier []sandbox.NetworkEntry) (e exchange) {
	known := map[string]bool{}
	for _, entry := range earlier {
		known[entry.ID] = true
	}
	for _, entry := range log {
		isPage, writes := entry.Type == "document", entry.Method != http.MethodGet
		if known[entry.ID] || !isPage && entry.Type != "xhr" && entry.Type != "fetch" {
			continue
		}
		// A later request may be a long poll.
		if isPage || !e.made || writes && e.status == 0 {
			e.pending = entry.Status == 0 && entry.Error == ""
		}
		if isPage || writes && e.status == 0 {
			e.status = entry.Status
		}
		e.made = true
	}
	return e
}

// signInAnswer is what the page seems to say of a form: an outcome, the next step, or that the site is broken.
type signInAnswer struct {
	signInResult
	next   signInState
	broken bool
	// patience is how long it must stay so.
	patience time.Duration
}

func judgeSignIn(step string, states []signInState, e exchange, alert *sandbox.Dialog) signInAnswer {
	const sure, likely, unsure = 150 * time.Millisecond, time.Second, 3 * time.Second
	var form, all signInState
	for _, state := range states {
		if state.Step == passwordStep && form.Step != passwordStep || form.Step == "" {
			form = state
		}
		all.Challenge, all.Failure = cmp.Or(all.Challenge, state.Challenge), cmp.Or(all.Failure, state.Failure)
		all.CanSignOut, all.Success = all.CanSignOut || state.CanSignOut, all.Success || state.Success
	}
	if alert != nil && form.Step != "" {
		all.Failure = cmp.Or(all.Failure, alert.Message)
	}
	answer := func(outcome, reason string, patience time.Duration) signInAnswer {
		return signInAnswer{signInResult: signInResult{Outcome: outcome, Reason: reason}, patience: patience}
	}
	refused := slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity}, e.status)
	switch {
	case form.Blocked:
		return answer(needsPerson, "the form would put the password in a URL, so it was not sent", 0)
	case all.Challenge != "" && (all.Failure == "" || form.Step == ""):
		return answer(needsPerson, challenged(all).Reason, sure)
	case step == userStep && form.Step == passwordStep:
		return signInAnswer{next: form, patience: sure}
	case e.status == http.StatusTooManyRequests:
		return answer(needsPerson, "the site says that there have been too many attempts", sure)
	case e.status >= http.StatusBadRequest && !refused && !all.CanSignOut:
		return signInAnswer{broken: true, patience: likely}
	case all.Failure != "" && (e.made || refused):
		return answer(rejected, all.Failure, sure)
	case all.Failure != "" || refused && !all.CanSignOut:
		return answer(rejected, cmp.Or(all.Failure, "the site answered "+http.StatusText(e.status)), likely)
	case form.Step == "" && step == userStep:
		return answer(needsPerson, "the site did not ask for a password", unsure)
	case all.CanSignOut && form.Step != passwordStep:
		return answer(signedIn, "", sure)
	case form.Step == "" || all.Success && step == passwordStep:
		return answer(signedIn, "", likely)
	case !form.SentHere:
		return answer(rejected, "the sign-in form came back", likely)
	case e.made:
		return answer(rejected, "the sign-in form is still there", unsure)
	}
	return answer(needsPerson, "the page did nothing with the form", unsure)
}
