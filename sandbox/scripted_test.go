package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/cdp/cdptest"
)

// scripted is a sandbox on a scripted browser, with a run in the space "main" and one tab.
// The first context is C1. The first tab and its main frame are T1, and the session of any target X is sX.
type scripted struct {
	*cdptest.Browser
	t       *testing.T
	sandbox *Sandbox
	run     *Run
	tab     Tab

	mu      sync.Mutex
	notices []string
}

// withScripted runs a test on a fake clock, on which a timeout passes as soon as everything waits for it.
func withScripted(t *testing.T, test func(*testing.T, *scripted)) {
	synctest.Test(t, func(t *testing.T) {
		box, err := New(Options{Home: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		// The fake clock stands still while a goroutine waits on a socket.
		_ = box.proxy.Close()
		s := &scripted{t: t, sandbox: box}
		s.run = s.begin("main")
		s.connect()
		defer func() {
			s.run.End()
			_ = box.Close()
		}()
		if s.tab, err = s.run.NewTab(t.Context()); err != nil {
			t.Fatal(err)
		}
		test(t, s)
	})
}

func (s *scripted) begin(space string) *Run {
	run, err := s.sandbox.Begin(RunOptions{
		Script: wire.Script{Space: space},
		Acting: func(context.Context) error { return nil },
		Notice: func(line string) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.notices = append(s.notices, line)
		},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	run.StartClock(0)
	return run
}

// connect gives the sandbox a new scripted browser that can create contexts, and open and close tabs.
func (s *scripted) connect() {
	fake := cdptest.New()
	s.Browser = fake
	contexts, tabs, closed := 0, 0, map[string]bool{}
	fake.Handle("Browser.getVersion", func(c cdptest.Command) {
		fake.Reply(c, `{"product":"Chrome/999.0.0.0","userAgent":"HeadlessChrome/999.0.0.0"}`)
	})
	fake.Handle("Page.getFrameTree", func(c cdptest.Command) { fake.Reply(c, `{"frameTree":{"frame":{}}}`) })
	fake.Handle("Target.createBrowserContext", func(c cdptest.Command) {
		contexts++
		fake.Reply(c, fmt.Sprintf(`{"browserContextId":"C%d"}`, contexts))
	})
	fake.Handle("Target.createTarget", func(c cdptest.Command) {
		tabs++
		id := fmt.Sprint("T", tabs)
		fake.Emit("", "Target.attachedToTarget", attachedEvent(id, cdp.Field(c.Params, "browserContextId"), `"type":"page"`))
		fake.Reply(c, fmt.Sprintf(`{"targetId":%q}`, id))
	})
	fake.Handle("Target.closeTarget", func(c cdptest.Command) {
		id := cdp.Field(c.Params, "targetId")
		if closed[id] {
			fake.Reject(c, "No target with given id found")
			return
		}
		closed[id] = true
		fake.Reply(c, "{}")
		fake.Emit("", "Target.detachedFromTarget", fmt.Sprintf(`{"sessionId":"s%s"}`, id))
	})
	b := s.sandbox.newBrowser(settingsOf(s.run.config.Browser))
	b.listen(fake, func() {})
	if err := errors.Join(b.identify(s.t.Context()), b.adopt()); err != nil {
		s.t.Fatal(err)
	}
}

func attachedEvent(id, context, fields string) string {
	return fmt.Sprintf(`{"sessionId":"s%s","targetInfo":{"targetId":%[1]q,"browserContextId":%q,%s},"waitingForDebugger":true}`, id, context, fields)
}

// play sends events, each written as "session method params" with "-" for the browser's own session, and returns
// when the sandbox has handled them. A step that is only a duration lets that much time pass.
func (s *scripted) play(steps ...string) {
	for _, step := range steps {
		if pause, err := time.ParseDuration(step); err == nil {
			time.Sleep(pause)
		} else {
			parts := strings.SplitN(step, " ", 3)
			s.Emit(strings.TrimPrefix(parts[0], "-"), parts[1], parts[2])
		}
		synctest.Wait()
	}
}

// wantNotice fails the test unless some notice contains the text.
func (s *scripted) wantNotice(text string) {
	s.t.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.notices, func(line string) bool { return strings.Contains(line, text) }) {
		s.t.Errorf("no notice contains %q: %q", text, s.notices)
	}
}

// wantSent fails the test unless the commands of a method so far have these values, sorted, in a field.
func (s *scripted) wantSent(method, field string, want ...string) {
	s.t.Helper()
	synctest.Wait()
	var got []string
	for _, command := range s.Received(method) {
		got = append(got, cdp.Field(command.Params, field))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Errorf("%s was sent with %s %q, want %q", method, field, got, want)
	}
}

func wantCode(t *testing.T, err error, code wire.Code) {
	t.Helper()
	if code == "" && err != nil || code != "" && !wire.HasCode(err, code) {
		t.Errorf("got the error %v, want the code %q", err, code)
	}
}
