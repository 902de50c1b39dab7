package logins

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

// readEveryTab answers dialogs and prints all that the tabs contain. It prints it backwards, which defeats redaction.
const readEveryTab = `
	for (const { targetId } of await listTabs()) {
		await switchTab(targetId)
		await handleDialog({ accept: true, timeout: 0.1 }).catch(() => {})
		await waitForLoad()
		const text = await js(() => [...[decodeURIComponent(location.href), document.documentElement.outerHTML,
			...[...document.querySelectorAll('input')].map(input => input.value),
			...[...document.querySelectorAll('iframe')].map(frame => frame.contentDocument.body.textContent)].join(' ')].reverse().join(''))
		cliLog(text, await consoleLogs())
	}`

// serveEchoes serves a sign-in form at /form/NAME, whose answer repeats the password in the way that NAME says.
// The channel receives a value when a request that is never answered has arrived.
func serveEchoes(t *testing.T) (*harness.Shop, <-chan struct{}) {
	s, waiting := harness.ServeShop(t, nil), make(chan struct{}, 1)
	const signedIn, echo = `<a href=/logout>Sign out</a>`, `<p>PASSWORD</p>`
	answers := map[string]string{
		"dialog":  echo + `<script>confirm('Stay signed in?')</script>`,
		"popup":   echo,
		"no-page": signedIn + echo,
		"srcdoc":  signedIn + `<iframe></iframe><script>frames[0].document.body.innerHTML = "PASSWORD"</script>`,
		"value":   signedIn + `<input type=password hidden id=b><script>b.value = decodeURIComponent("ESCAPED")</script>`,
		"address": signedIn + `<script>history.replaceState(null, '', '?old=ESCAPED')</script>`,
		"pending": echo + `<script>console.log("BACKWARDS"); fetch('/never')</script>`,
	}
	s.Mux.HandleFunc("/form/{name}", func(w http.ResponseWriter, r *http.Request) {
		action := "/answer/" + r.PathValue("name")
		if r.PathValue("name") == "popup" {
			action += " target=answer"
		}
		fmt.Fprint(w, strings.Replace(signInForm, "/session", action, 1), `<p id=popup onclick="window.open('/home', 'answer')">Open</p>`)
	})
	s.Mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) {
		waiting <- struct{}{}
		<-r.Context().Done()
	})
	s.Mux.HandleFunc("/answer/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		password := r.PostFormValue("secret")
		switch {
		case r.Method == http.MethodPost:
			spell := strings.NewReplacer("PASSWORD", html.EscapeString(password), "ESCAPED", strings.ReplaceAll(url.QueryEscape(password), "+", "%20"),
				"BACKWARDS", spellingsOf(password)[1])
			fmt.Fprint(w, spell.Replace(answers[r.PathValue("name")]))
		case r.PathValue("name") == "no-page":
			w.WriteHeader(http.StatusNoContent)
		default:
			fmt.Fprint(w, signedIn)
		}
	})
	return s, waiting
}

func TestNoPageKeepsAPasswordAfterLogin(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "mode = \"full\"\n"+harness.LoginsConfig)
	h.SavePassword(t, "shop.test", "ada", shopPassword)
	s, waiting := serveEchoes(t)
	check := func(t *testing.T, a *harness.Agent, signIn harness.Result, notice string) {
		t.Helper()
		after := a.Run(readEveryTab)
		if after.Exit != 0 {
			t.Errorf("the tabs could not be read: %s", after)
		}
		harness.Contains(t, signIn.String()+after.String(), notice)
		harness.NotContains(t, signIn.String()+after.String(), spellingsOf(shopPassword)...)
	}

	const reloaded, closed = "so it was loaded again", "so it was closed"
	for name, notice := range map[string]string{
		"dialog": reloaded, "popup": reloaded, "srcdoc": reloaded, "value": reloaded, "address": reloaded, "no-page": closed,
	} {
		t.Run(name, func(t *testing.T) {
			a := h.AgentWithCleanup(t)
			script := s.Goto("shop.test/form/" + name)
			if name == "popup" {
				script += "const { targetId } = await currentTab(); await click('#popup'); await switchTab(targetId);"
			}
			check(t, a, a.Run(script+"await login()"), notice)
		})
	}

	t.Run("the user takes the space", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		wait := a.Start(s.Goto("shop.test/form/pending") + "await login()")
		<-waiting
		a.TakeOver()
		result := wait()
		h.Confirm(t, "resume", a.Space)
		check(t, a, result, reloaded)
	})

	t.Run("the script leaves the space", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		wait := a.Start(s.Goto("shop.test/form/pending") + `
			const signingIn = login().catch(error => error.code)
			while (!await readFile('sent.txt').then(() => true, () => false)) await wait(0.02)
			await useOrCreateTaskSpace('elsewhere')
			await signingIn`)
		<-waiting
		harness.WriteFile(t, filepath.Join(a.Dir, "sent.txt"), "")
		check(t, a, wait(), reloaded)
	})
}
