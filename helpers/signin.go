package helpers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/input"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/signin"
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

// signInResult is the result of login().
type signInResult struct {
	signin.Result
	URL string `json:"url"`
}

// signInState is the sign-in state of one document.
type signInState struct {
	signin.State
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
		result.Result, err = s.attempt(ctx)
		vault.Outcome = result.Outcome
		return err
	})
	if failure := toWireError(err); failure != nil {
		if s.sent {
			return nil, failure.WithEffect(wire.Committed)
		}
		return nil, failure.WithEffect(wire.None)
	}
	result.URL = c.tab.URL()
	return result, nil
}

func (s *signIn) attempt(ctx context.Context) (result signin.Result, err error) {
	form, err := s.findForm(ctx)
	if err != nil || form.Challenge != "" {
		return form.Challenged(), err
	}
	before := s.tab
	if s.tab, err = s.vault.Begin(ctx, form.Origin, s.Text("user")); err != nil {
		s.tab = before
		return result, err
	}
	// Restart the timeout, because a password manager may have waited for the user.
	s.startClock()
	if s.tab != before {
		if form, err = s.findForm(ctx); err != nil || form.Challenge != "" {
			return form.Challenged(), err
		}
	}
	for range 2 {
		if result, form, err = s.send(ctx, form); err != nil || result.Outcome != "" {
			break
		}
	}
	return result, err
}

// states returns the sign-in state of each frame that shows a web page, the main frame first.
func (s *signIn) states(ctx context.Context) (states []signInState, err error) {
	for i, frame := range s.tab.Frames() {
		var state signInState
		if state.doc, err = frame.Document(ctx); err == nil {
			_, err = dom.RevealClosedRoots(ctx, state.doc)
		}
		if err == nil {
			err = dom.Call(ctx, state.doc, page.SignInState, &state.State)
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

// findForm returns the best form that the vault has a password for, or else a page that shows a challenge.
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
		for _, step := range []string{signin.PasswordStep, signin.UserStep} {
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
			return retryableBriefly(func(context.Context) *wire.Error { return toWireError(refusal) })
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

// send fills in and submits one step. If that gives no outcome, it returns the next step.
func (s *signIn) send(ctx context.Context, form signInState) (result signin.Result, next signInState, err error) {
	watch, earlier := s.tab.Watch(), s.tab.Network(false)
	bounded, cancel := s.withDeadline(ctx)
	defer cancel()
	// Reading the form's state has loaded the page code that Fill calls.
	reply, err := s.vault.Fill(bounded, form.doc, sandbox.SignInForm{Origin: form.Origin, Action: form.Action, HasPassword: form.Step == signin.PasswordStep})
	if err != nil {
		return result, next, err
	}
	s.sent = true
	var how string
	err = dom.NewReply(form.doc, reply).Wait(bounded, &how)
	switch {
	case wire.HasCode(err, wire.DialogOpen):
		return signin.Result{Outcome: signin.NeedsPerson, Reason: toWireError(err).Message}, next, nil
	case err != nil && !errors.Is(err, sandbox.ErrDocumentGone):
		return result, next, err
	case how == "changed":
		return result, next, wire.Errorf(wire.PageError, "the sign-in form changed before it was filled").WithHint("Call login() again.")
	case how == "incomplete":
		return signin.Result{Outcome: signin.NeedsPerson, Reason: "the form needs more than a user name and a password"}, next, nil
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

// awaitAnswer watches the page until it has shown the same answer for long enough to be believed.
func (s *signIn) awaitAnswer(ctx context.Context, watch *sandbox.Watch, form signInState, earlier []sandbox.NetworkEntry) (signin.Result, signInState, error) {
	var last signin.Result
	var lastNext signInState
	var since time.Time
	for {
		outcome, err := watch.Settle(ctx, time.Until(s.deadline))
		if err != nil {
			return signin.Result{}, form, err
		}
		if err := s.tab.Blocked(); err != nil {
			return signin.Result{Outcome: signin.NeedsPerson, Reason: toWireError(err).Message}, form, nil
		}
		states, err := s.states(ctx)
		if err != nil && !errors.Is(err, sandbox.ErrDocumentGone) && !wire.HasCode(err, wire.DialogOpen) {
			return signin.Result{}, form, err
		}
		if err == nil {
			exchange := exchangeSince(earlier, s.tab.Network(false))
			answer, next := s.judge(form.Step, states, exchange, outcome.Dialog)
			if answer.Result != last || next.doc != lastNext.doc || exchange.Pending || since.IsZero() {
				since = time.Now()
			}
			if last, lastNext = answer.Result, next; time.Since(since) >= answer.Confirm {
				if exchange.Status >= http.StatusInternalServerError && answer.Outcome != signin.SignedIn || answer.Broken {
					return signin.Result{}, form, errSignInStatus(exchange.Status)
				}
				return answer.Result, next, nil
			}
		}
		if time.Now().After(s.deadline) {
			return signin.Result{}, form, wire.Errorf(wire.Timeout, "the form was submitted, but the site did not respond within %v", s.timeout()).
				WithHint("Look at the page before you try again.")
		}
		if err := pause(ctx, pollInterval/2, nil); err != nil {
			return signin.Result{}, form, err
		}
	}
}

func errSignInStatus(status int) error {
	failure := wire.Errorf(wire.HTTPError, "the site answered the sign-in form with %d %s", status, http.StatusText(status))
	failure.Status = status
	return failure.WithHint("This does not show whether the password is right. Look at the page.")
}

// judge interprets the tab's documents, and returns the form of the next step if there is no outcome yet.
// A frame of another site counts only if it shows a challenge.
func (s *signIn) judge(step string, states []signInState, exchange signin.Exchange, dialog *sandbox.Dialog) (answer signin.Answer, next signInState) {
	states = slices.DeleteFunc(states, func(state signInState) bool {
		_, framed := state.doc.Frame.Parent()
		return framed && state.Challenge == "" && !s.vault.Covers(state.Origin)
	})
	shown := make([]signin.State, len(states))
	for i, state := range states {
		shown[i] = state.State
	}
	alert := ""
	if dialog != nil {
		alert = dialog.Message
	}
	if answer = signin.Judge(step, shown, exchange, alert); answer.Outcome == "" && !answer.Broken {
		next = states[answer.Next]
	}
	return answer, next
}

// exchangeSince summarizes the requests in log that are not in earlier.
func exchangeSince(earlier, log []sandbox.NetworkEntry) (exchange signin.Exchange) {
	known := map[string]bool{}
	for _, entry := range earlier {
		known[entry.ID] = true
	}
	for _, entry := range log {
		if !known[entry.ID] {
			exchange.Add(entry.Type, entry.Method, entry.Status, entry.Status != 0 || entry.Error != "")
		}
	}
	return exchange
}
