package targets

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/cdp/cdptest"
)

type owner struct{ needsPausing bool }

func (owner) OwnsContextLocked(id proto.BrowserContextID) bool { return id == "ours" }
func (o owner) NeedsPausingLocked() bool                       { return o.needsPausing }

func newAttacher(t *testing.T, o owner) (*cdptest.Browser, *Attacher) {
	b, conn := cdptest.Connect(t, func(cdp.Event) {})
	return b, NewAttacher(&sync.Mutex{}, conn, o)
}

func TestOnlyOurOwnSessionStaysAttached(t *testing.T) {
	type arrival struct {
		page, session string
		paused        bool
	}
	for name, test := range map[string]struct {
		arrivals []arrival
		paused   bool
		detached string
	}{
		"a running page":  {[]arrival{{"P", "ours", false}}, false, ""},
		"a paused popup":  {[]arrival{{"P", "auto", true}, {"P", "ours", false}}, true, "auto"},
		"the user's page": {[]arrival{{"U", "theirs", true}, {"P", "ours", false}}, false, "theirs"},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, a := newAttacher(t, owner{})
			b.Answer("Target.attachToTarget", `{"sessionId":"ours"}`)
			got := ""
			a.mu.Lock()
			a.AttachLocked("P", func(session target.SessionID, paused bool) { got = fmt.Sprint(session, paused) })
			for _, e := range test.arrivals {
				a.AttachedLocked(target.EventAttachedToTarget{
					SessionID: target.SessionID(e.session), TargetInfo: &target.Info{TargetID: target.ID(e.page)}, WaitingForDebugger: e.paused,
				})
			}
			a.mu.Unlock()
			synctest.Wait()
			if detached := b.Fields("Target.detachFromTarget", "sessionId"); got != fmt.Sprint("ours", test.paused) || detached != test.detached {
				t.Errorf("%s: set up %q, and detached from %q", name, got, detached)
			}
		})
	}
}

func TestHowLongNewPagesArePaused(t *testing.T) {
	for _, test := range []struct {
		owner  owner
		after  time.Duration
		pauses bool
	}{{owner{}, 6 * time.Second, true}, {owner{}, 8 * time.Second, false}, {owner{needsPausing: true}, time.Minute, true}} {
		synctest.Test(t, func(t *testing.T) {
			_, a := newAttacher(t, test.owner)
			a.mu.Lock()
			a.PauseNewPagesLocked()
			a.mu.Unlock()
			time.Sleep(test.after)
			a.mu.Lock()
			defer a.mu.Unlock()
			if a.StopLocked(); a.PausesLocked() != test.pauses {
				t.Errorf("%+v: got the opposite", test)
			}
		})
	}
}

func TestWhichPagesAreTheUsers(t *testing.T) {
	for fields, want := range map[string]int{
		`"type":"page","url":"https://a.test/"`:                                 1,
		`"type":"page","url":"https://a.test/","browserContextId":"ours"`:       0,
		`"type":"page","url":"https://a.test/","subtype":"prerender"`:           0,
		`"type":"page","url":"https://a.test/","title":"(1) run-browser panel"`: 0,
		`"type":"page","url":"chrome://settings/"`:                              0,
		`"type":"iframe","url":"https://a.test/"`:                               0,
	} {
		b, a := newAttacher(t, owner{})
		b.Answer("Target.getTargets", `{"targetInfos":[{`+fields+`}]}`)
		if pages, err := a.UserPages(t.Context()); len(pages) != want || err != nil {
			t.Errorf("%s: got %d pages, %v", fields, len(pages), err)
		}
	}
}

func TestClosingIsRepeatedUntilTheTargetIsGone(t *testing.T) {
	for goneAfter, want := range map[int]int{0: 1, 2: 3, 1000: 21} {
		synctest.Test(t, func(t *testing.T) {
			b, browser := cdptest.Open(t)
			b.Handle("Target.closeTarget", func(c cdptest.Command) {
				if len(b.Received(c.Method)) > goneAfter {
					b.Reject(c, "No target with given id found")
				} else {
					b.Reply(c, "{}")
				}
			})
			done := make(chan struct{})
			CloseThen(browser, "P", func() { close(done) })
			if <-done; len(b.Received("Target.closeTarget")) != want {
				t.Errorf("a target that is gone after %d commands got %d", goneAfter, len(b.Received("Target.closeTarget")))
			}
		})
	}
}
