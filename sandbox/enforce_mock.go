package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/mock"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// checkSpaceCode applies the rules for page-changing code to something that may change any page of the space.
func (r *Run) checkSpaceCode(ctx context.Context, sp *space, subject Subject) error {
	unlock := r.lock()
	tabs, bound, inTool := slices.Clone(sp.tabs), len(r.bound) > 0, r.toolScope.Active()
	remembered := slices.ContainsFunc(tabs, sp.logins.knowsPasswordLocked)
	unlock()
	switch {
	case inTool:
		return r.deny(ctx, "a site tool may not set "+subject.Role+" for the whole space", "Do it in the script that calls the tool.")
	case remembered:
		return r.deny(ctx, "a page's scripts have seen the password, so no other code may run beside them", "Call reload() first.")
	case bound:
		for _, t := range tabs {
			if err := (Tab{r, t}).checkForeignPage(ctx); err != nil {
				return err
			}
		}
	}
	if err := r.DecideOn(ctx, r.Policy().Act(policy.ChangePage), subject); err != nil {
		return err
	}
	return r.WillAct(ctx)
}

// changeSpace runs check, and then change under the mutex. It checks again if a login may have arrived in between.
func (r *Run) changeSpace(ctx context.Context, check, change func(*space) error) error {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return err
	}
	defer sp.applyPolicy(ctx)
	return sp.exclusive.CheckAndChange(ctx, func() error { return check(sp) }, func() error {
		if sp.leaseholder != r {
			return errLeft(sp)
		}
		return change(sp)
	})
}

// AddMock adds a mock to the run's space, and returns its id. A faked reply counts as the script's code.
func (r *Run) AddMock(ctx context.Context, given wire.Mock) (id int, err error) {
	rule, err := mock.NewRule(given, r.id)
	if err != nil {
		return 0, err
	}
	err = r.changeSpace(ctx, func(sp *space) error {
		err := r.checkSpaceCode(ctx, sp, Subject{Role: "mocks", Name: rule.String(), Code: mock.Describe(given.Reply)})
		if err == nil {
			sp.willRunScriptCode()
		}
		return err
	}, func(sp *space) error { return sp.mocks.Add(rule) })
	return rule.ID, err
}

// RemoveMocks removes the mock with that id, or all of them if id is zero, and returns how many it removed.
func (r *Run) RemoveMocks(ctx context.Context, id int) (int, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return 0, err
	}
	defer sp.applyPolicy(ctx)
	defer r.lock()()
	sp.broadcastLocked()
	return sp.mocks.Remove(func(rule *mock.Rule) bool { return id == 0 || rule.ID == id }), nil
}

// NextRoutedRequest waits for a request that the script must answer. It returns nil once the mock is gone.
func (r *Run) NextRoutedRequest(ctx context.Context, mockID int) (request *wire.RoutedRequest, err error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return nil, err
	}
	err = sp.await(ctx, func() (done bool) {
		request, done = sp.mocks.Take(r.id, mockID)
		return done || sp.leaseholder != r
	})
	return request, err
}

// AnswerRoutedRequest answers a request from NextRoutedRequest, and reports whether it was still waiting.
func (r *Run) AnswerRoutedRequest(ctx context.Context, id int, answer wire.RouteAnswer) (waited bool, err error) {
	code, err := mock.CheckAnswer(answer)
	unlock := r.lock()
	var w *mock.Waiting
	sp := r.leasedSpaceLocked()
	if sp != nil {
		w = sp.mocks.Unanswered(r.id, id)
	}
	unlock()
	if err == nil && w != nil && code != "" {
		err = r.checkSpaceCode(ctx, sp, Subject{Role: "mocks", Name: w.Rule.String(), Code: code, URL: w.URL})
	}
	if err != nil || w == nil {
		return false, err
	}
	defer r.lock()()
	w.Answer = &answer
	sp.broadcastLocked()
	return true, nil
}

// dropMocksLocked removes every mock, because the space's logins have changed since they were allowed.
func (sp *space) dropMocksLocked() {
	if sp.mocks.Remove(mock.All) > 0 {
		sp.notifyLocked("mock", "the mocks of space %q were cleared, because its logins changed", sp.name)
	}
}

func (r *Run) announceMocksLocked(sp *space) {
	if left := sp.mocks.Inherited(r.id); left != nil {
		sp.notifyLocked("mock", "clearMocks() ends the faked replies that an earlier run left in this space: %s", strings.Join(left, ", "))
	}
}

// dropRoutesLocked removes the mocks that only the run's script could answer.
func (r *Run) dropRoutesLocked() {
	for _, sp := range r.sandbox.spaces {
		if sp.mocks.Remove(func(rule *mock.Rule) bool { return rule.Reply == nil && rule.Run == r.id }) > 0 {
			sp.updateInterceptionLocked()
		}
	}
}

// changesRequestsLocked reports whether every request must be paused, because a script may want to change it.
func (sp *space) changesRequestsLocked() bool { return sp.mocks.Active() || sp.headers.Active() }

// updateCacheLocked turns the cache off while there are mocks, because a request that it serves is not paused.
func (s *session) updateCacheLocked() {
	if wanted := s.tab.space.mocks.Active(); wanted != s.uncached {
		s.uncached = wanted
		sendInternal(s, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: wanted && s.tab.loan == nil})
	}
}

// applyMockLocked offers the mocks a request that the host and method rules have allowed.
func (r *pausedRequest) applyMockLocked() requestAction {
	sp := r.space
	if !sp.mocks.Active() {
		return undecided
	}
	request := wire.RoutedRequest{
		URL: sp.shownURLLocked(r.Request.URL), Method: r.Request.Method, Headers: r.Request.Headers,
		PostData: r.Request.PostData, ResourceType: strings.ToLower(string(r.Type)),
	}
	if r.tab != nil {
		request.Tab = string(r.tab.id)
	}
	u, err := policy.ParseURL(r.Request.URL)
	writes := err != nil || !sp.policy.IsRead(r.Request.Method, u)
	sp.mocks.HandleLocked(&mock.Request{RoutedRequest: request, Writes: writes, Changed: &sp.changed, Situation: r.situationLocked, Done: r.finishMockLocked})
	return waiting
}

func (r *pausedRequest) situationLocked() (now mock.Situation) {
	if r.space.leaseholder != nil {
		now.Run = r.space.leaseholder.id
	}
	now.ForUser, now.TabClosed = r.space.takeover != nil || r.tab != nil && r.tab.loan != nil, r.tab != nil && r.tab.closed != nil
	return now
}

func (r *pausedRequest) finishMockLocked(mocked *mock.Request, verdict mock.Verdict) {
	r.reply, r.addedHeaders = mocked.Reply, mocked.Added
	switch verdict {
	case mock.Pass:
		r.answerLocked(r.decideLocked())
	case mock.Fake:
		r.noteFakedLocked(mocked.Rule)
		r.answerLocked(fulfillMock)
	case mock.Abort:
		r.answerLocked(abort)
	default:
		r.answerLocked(block)
	}
}

func (r *pausedRequest) noteFakedLocked(rule *mock.Rule) {
	sp := r.space
	// The browser may have been replaced since the mock was added.
	sp.logins.MarkScripted()
	if u, ok := weburl.Parse(r.Request.URL); ok && sp.logins.Count() > 0 {
		sp.notifyLocked("mock", "faked the reply to %s %s%s in a space with a login", r.Request.Method, weburl.Host(u), u.EscapedPath())
		if firstTime(&sp.network.refused, "mock "+rule.String()) {
			sp.recordLocked(audit.Entry{Kind: audit.KindLogin, Target: weburl.Host(u), Detail: "a reply was faked"})
		}
	}
}
