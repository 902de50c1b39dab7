package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp/cdptest"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/vault"
	"run-browser/sandbox/policy"
)

const (
	shopPage     = `sT1 Page.frameNavigated {"frame":{"id":"T1","loaderId":"L1","url":"https://shop.test/account"}}`
	pageParsed   = `sT1 Page.domContentEventFired {}`
	secretCookie = `{"cookies":[{"domain":"shop.test","name":"sid","value":"0123456789abcdef0","httpOnly":true}]}`
)

// lend gives the space a loan of each site's login, with nothing left to install.
func (s *scripted) lend(sites ...string) {
	defer s.sandbox.lock()()
	sp := s.tab.tab.space
	for _, site := range sites {
		sp.addLoanLocked(logins.Login{Site: site}, false)
		sp.logins.Of(site).Pending = nil
	}
}

func (s *scripted) wantLogins(want ...string) {
	s.t.Helper()
	synctest.Wait()
	defer s.sandbox.lock()()
	if got := s.tab.tab.space.logins.Sites(); !slices.Equal(got, want) {
		s.t.Errorf("the space has the logins %q, want %q", got, want)
	}
}

func (s *scripted) reject(method string) {
	s.Handle(method, func(c cdptest.Command) { s.Reject(c, "Internal error") })
}

func (s *scripted) ignore(method string) { s.Handle(method, func(cdptest.Command) {}) }

// signIn acts as if a password had been filled in the tab, and then runs work.
func (s *scripted) signIn(ctx context.Context, work func() error) error {
	return s.tab.SignIn(ctx, func(_ context.Context, in *SignIn) error {
		in.entry.Site, in.password = "shop.test", vault.NewSecret("hunter2")
		return cmp.Or(in.beginExposure(&document{gone: true}, "https://shop.test"), work())
	})
}

func TestAPageThatCannotBeInspectedLosesThePassword(t *testing.T) {
	const snapshot = "DOMSnapshot.captureSnapshot"
	for name, row := range map[string]struct {
		happen func(*scripted)
		closed bool
	}{
		"nothing":          {func(*scripted) {}, false},
		"a crash":          {func(s *scripted) { s.play(`sT1 Inspector.targetCrashed {}`) }, true},
		"a dialog":         {func(s *scripted) { s.play(`sT1 Page.javascriptDialogOpening {"type":"confirm"}`) }, true},
		"a frozen page":    {func(s *scripted) { s.ignore(snapshot) }, true},
		"an error":         {func(s *scripted) { s.reject(snapshot) }, true},
		"a late response":  {func(s *scripted) { s.play(`sT1 Page.frameStartedNavigating {"frameId":"T1","loaderId":"L2"}`) }, true},
		"an unending page": {func(s *scripted) { s.play(shopPage) }, true},
		"a frozen frame": {func(s *scripted) {
			s.play(`sT1 Page.frameAttached {"frameId":"F","parentFrameId":"T1"}`,
				"sT1 Target.attachedToTarget "+attachedEvent("F", "C1", `"type":"iframe","parentFrameId":"T1"`),
				`sF Page.frameNavigated {"frame":{"id":"F","loaderId":"L3","url":"https://id.shop.test/"}}`, `sF Page.domContentEventFired {}`)
			s.Handle(snapshot, func(c cdptest.Command) {
				if c.Session != "sF" {
					s.Reply(c, "{}")
				}
			})
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			withScripted(t, func(t *testing.T, s *scripted) {
				s.play(shopPage, pageParsed)
				// The scripted browser never completes the reload, so a suspect tab ends up closed.
				wantCode(t, s.signIn(t.Context(), func() error { row.happen(s); return nil }), "")
				if tabs, err := s.run.Tabs(t.Context()); err != nil || (len(tabs) == 0) != row.closed {
					t.Errorf("%d tabs are left: %v", len(tabs), err)
				}
			})
		})
	}
}

func TestACancelledSignInKeepsCallsOutUntilThePageIsGone(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.play(shopPage, pageParsed)
		s.ignore("DOMSnapshot.captureSnapshot")
		s.ignore("Target.closeTarget")
		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		if err := s.signIn(ctx, func() error { cancel(); return ctx.Err() }); err == nil || time.Since(start) > 0 {
			t.Errorf("the call ended with %v after %v", err, time.Since(start))
		}
		if tabs, err := s.run.Tabs(t.Context()); err != nil || len(tabs) > 0 {
			t.Errorf("the next call found %d tabs: %v", len(tabs), err)
		}
		s.wantSent("Target.disposeBrowserContext", "browserContextId", "C1")
		s.wantNotice("did not close")
	})
}

// replyingCall is a helper call that has an effect and returns what the function returns.
type replyingCall func() wire.Reply

func (replyingCall) Name() string                             { return "test" }
func (replyingCall) Target() string                           { return "" }
func (replyingCall) UsesSpace() bool                          { return true }
func (replyingCall) Bind() error                              { return nil }
func (replyingCall) Classes() ([]policy.Class, bool)          { return nil, true }
func (replyingCall) Subject(context.Context) (Subject, error) { return Subject{}, nil }
func (c replyingCall) Perform(context.Context) (any, error)   { return c(), nil }
func (replyingCall) Encode(value any, err error) wire.Reply {
	if err != nil {
		return wire.Reply{Error: wire.AsError(err, wire.PageError)}
	}
	return value.(wire.Reply)
}
func (replyingCall) Outcome(bool, *wire.Error) (audit.Entry, bool) {
	return audit.Entry{Effect: wire.Committed}, false
}

func TestAReplyThatCannotBeRedactedIsWithheld(t *testing.T) {
	const secret = "0123456789abcdef0"
	for name, row := range map[string]struct {
		happen func(*scripted)
		want   string
	}{
		"the cookies arrive":       {func(*scripted) {}, "[redacted]"},
		"the run leaves the space": {func(s *scripted) { s.run.Yield() }, "[redacted]"},
		"an error":                 {func(s *scripted) { s.reject("Storage.getCookies") }, "withheld"},
		"no answer":                {func(s *scripted) { s.ignore("Storage.getCookies") }, "withheld"},
	} {
		for _, reply := range []wire.Reply{{Value: []byte(`"` + secret + `"`)}, {Error: wire.Errorf(wire.PageError, secret)}} {
			t.Run(name, func(t *testing.T) {
				withScripted(t, func(t *testing.T, s *scripted) {
					s.lend("shop.test")
					s.Handle("Storage.getCookies", func(c cdptest.Command) { s.Reply(c, secretCookie) })
					got := s.run.Call(t.Context(), replyingCall(func() wire.Reply { row.happen(s); return reply }))
					text := fmt.Sprintf("%s %v", got.Value, got.Error)
					if strings.Contains(text, secret) || !strings.Contains(text, row.want) || got.Error != nil && got.Error.Effect != wire.Committed {
						t.Errorf("got %s", text)
					}
				})
			})
		}
	}
}

func TestALoginEndsEvenIfTheBrowserFails(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.lend("shop.test", "mail.test")
		s.reject("Storage.getCookies")
		s.reject("Target.disposeBrowserContext")
		_, err := s.run.ReturnLogin(t.Context(), "shop.test")
		wantCode(t, err, "")
		s.wantLogins("mail.test")
		s.wantSent("Target.closeTarget", "targetId", "T1")
		s.wantNotice("the cookies of mail.test were lost")
		s.wantNotice("did not confirm")
	})
}

func TestARecallOutlastsItsCaller(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		// The loan is still being made when the recall begins, and its caller gives up.
		_ = s.tab.tab.space.exclusive.Do(t.Context(), func(context.Context) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if s.sandbox.RecallLogin(ctx, "shop.test") == nil {
				t.Error("the recall did not wait for the space")
			}
			s.lend("shop.test")
			return nil
		})
		s.wantLogins()
	})
}

func TestASignInOnAPageThatCannotReportStillBinds(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		key := SpaceKey{Name: "main"}
		wantCode(t, s.sandbox.Take(key), "")
		s.play(shopPage, `sT1 Page.javascriptDialogOpening {"type":"confirm"}`)
		s.Handle("Storage.getCookies", func(c cdptest.Command) { s.Reply(c, secretCookie) })
		wantCode(t, s.sandbox.GiveBack(key, ""), "")
		s.wantLogins("shop.test")
	})
}
