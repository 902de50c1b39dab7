//go:build apps

package logins

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestAppAPausedRequestIsNeverReleased(t *testing.T) {
	t.Parallel()
	h, s := guardedHome(t)
	a := guardedAgent{h.Agent(t), s, s.Goto("localhost/")}
	open := borrowLocalhost + fmt.Sprintf("await openOrReuseTab(%q);", s.URL("localhost/")) + a.visit
	for _, route := range []string{"form", "keepalive"} {
		for name, end := range map[string]func(id string){
			"denial":      func(id string) { h.Confirm(t, "deny", id) },
			"navigation":  func(string) { a.MustRun(s.Goto("localhost/inner")) },
			"reload":      func(string) { a.MustRun("await reload()") },
			"closing":     func(string) { a.MustRun("await closeTab()") },
			"end of loan": func(string) { a.MustRun("await returnLogin('localhost')") },
			"takeover":    func(string) { a.TakeOver(); h.Confirm(t, "resume", a.Space) },
		} {
			id := a.pause(open + "await click('#" + route + "')")
			end(id)
			if result := a.Run(fmt.Sprintf("await waitForApproval(%q, { timeout: 20 })", id)); result.Exit == 0 {
				t.Errorf("%s, %s: the approval request is still open", route, name)
			}
			a.wantWrites("")
		}
	}
	a.pause(open + "await click('#inside')")
	for _, step := range []string{"await click('#unframe')", "await click('#closing')", "await click('#unload'); await closeTab()", open + "await click('#unload')"} {
		a.Run(step)
	}
	a.MustRun(s.Goto("localhost/inner"))
	a.wantWrites("")

	// The entry shows that the browser did release a request, and that the second check stopped it.
	if !regexp.MustCompile(`"denied".*a page's request`).MatchString(harness.ReadFile(t, filepath.Join(h.Dir, "audit", "audit.jsonl"))) {
		t.Error("no request reached the second check")
	}

	throwaway := *a.Agent
	throwaway.Space = ""
	throwaway.NeedsApproval(borrowLocalhost + a.visit + "await click('#unload'); await click('#keepalive')")
	a.pause(open + "await click('#unload'); await click('#keepalive')")
	h.Stop()
	a.wantWrites("")
}
