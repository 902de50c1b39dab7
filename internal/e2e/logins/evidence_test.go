package logins

import (
	"path/filepath"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestEvidenceLeavesOutSignInsAndSecrets(t *testing.T) {
	t.Parallel()
	h, s := harness.NewHome(t, "mode = \"full\"\n"+harness.LoginsConfig), serveSignIn(t)
	h.SavePassword(t, "shop.test", "ada", shopPassword)
	a := h.AgentWithCleanup(t)
	// The script builds the session's value from parts, because the trace shows its source.
	output := a.MustRun(s.Goto("shop.test/app")+harness.LoginScript("ada")+s.Goto("shop.test/home")+`
		await js(async () => {
			const session = ['ada', '6e2d90c4f1'].join('-')
			console.error({ nested: { session } })
			await fetch('/track?id=' + session, { method: 'POST', body: 'sent' + 'Later' })
		})
		cliLog(await networkLog(), await consoleLogs())
		await saveHar('a.har')`, "--trace", "trace.html")
	trace, har := harness.ReadFile(t, filepath.Join(a.Dir, "trace.html")), harness.ReadFile(t, filepath.Join(a.Dir, "a.har"))
	for _, text := range []string{output, trace, har} {
		harness.Contains(t, text, "/track?id=[redacted]")
		harness.NotContains(t, text, "ada-6e2d90c4f1", "sentLater", "x9Zq4R", "R4qZ9x")
	}
	harness.NotContains(t, har, "/api/session")
	harness.NotContains(t, trace, `<td class="wide">`+s.URL("shop.test/api/session"))
}
