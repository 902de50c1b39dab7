package operator

import (
	"path/filepath"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestEvidenceLeavesOutATakeover(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	s := harness.Serve(t, map[string]string{"page.html": evalPage})
	inPage := remoteEval(s)
	wait := a.Start(`await openOrReuseTab(args.page); await handOffTaskSpace(); await waitForAgentControl()
		await js("console.log('after' + 'wards')"); await saveHar('a.har')`, "--trace", "trace.html", "--arg", "page="+s.Base+"page.html")
	harness.Eventually(t, "the user to have control", func() bool { return a.SpaceInfo().Ownership == wire.Delegated })
	inPage("console.log('private'), fetch('/private').then(() => 'done')")
	a.Home.Confirm(t, "resume", a.Space)
	if got := wait(); got.Exit != 0 {
		t.Fatal(got)
	}
	trace := harness.ReadFile(t, filepath.Join(a.Dir, "trace.html"))
	harness.Contains(t, trace, "afterwards")
	harness.NotContains(t, trace+harness.ReadFile(t, filepath.Join(a.Dir, "a.har")), "private")
}
