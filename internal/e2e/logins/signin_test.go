package logins

import (
	"encoding/base64"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

const (
	shopPassword = "pa55 w/örd&x9Zq4R"
	passphrase   = "open sesame"
	signInFields = `<input name=user aria-label=Username><input name=secret type=password aria-label=Password>`
	signInForm   = `<form method=post action=/session>` + signInFields + `<button>Sign in</button></form>`
)

// signInApp signs in without leaving its page, and is careless with the password.
const signInApp = `<main>` + signInFields + `<button type=button>Show password</button><button id=go disabled>Log in</button><p id=say></p></main><script>
	const [user, secret] = document.querySelectorAll('input')
	secret.oninput = () => { secret.setAttribute('value', secret.value); setTimeout(() => { go.disabled = !secret.value }, 30) }
	go.onclick = async () => {
		window.kept = secret.value
		console.log(kept, [...kept].reverse().join(''))
		const answer = await fetch('/api/session', { method: 'POST', body: new URLSearchParams({ user: user.value, secret: kept }) })
		if (answer.ok) document.querySelector('main').innerHTML = '<button>Sign out</button>'
		else say.textContent = 'Wrong password'
	}</script>`

func serveSignIn(t *testing.T) *harness.Shop {
	s := harness.ServeShop(t, map[string]string{
		"/classic": `<form><input name=q aria-label=Search></form><form><input type=email><button>Subscribe</button></form>` + signInForm,
		"/first":   `<h1>Sign in</h1><form method=post action=/second><input name=email type=email><button>Next</button></form>`,
		"/framed":  `<iframe src=/classic width=600 height=300></iframe>`,
		"/foreign": `<iframe src="http://other.test:{{port}}/classic"></iframe>`,
		"/away":    strings.Replace(signInForm, "/session", "http://other.test:{{port}}/session", 1),
		"/get":     strings.Replace(signInForm, "method=post", "", 1),
		"/captcha": strings.Replace(signInForm, "<button>", `<iframe title=reCAPTCHA></iframe><button>`, 1),
		"/broken":  strings.Replace(signInForm, "/session", "/crash", 1),
		"/keys":    signInFields + `<script>onkeydown = e => e.key === 'Enter' && document.querySelector('[type=password]').value && (location = '/home')</script>`,
		"/shadow":  `<div><template shadowrootmode=closed>` + signInForm + `</template></div>`,
		"/app":     signInApp,
		"/home":    `<p>Your orders</p><a href=/logout>Sign out</a>`,
		"/code":    `<form><input autocomplete=one-time-code aria-label="Enter the digits"><button>Verify</button></form>`,
		"/passkey": `<h1>Use your passkey to confirm it's you</h1>`,
	})
	s.Mux.HandleFunc("/second", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<form method=post action=/session><input type=hidden name=user value=%q><input name=secret type=password><button>Sign in</button></form>`, r.FormValue("email"))
	})
	s.Mux.HandleFunc("/crash", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Oops", http.StatusInternalServerError) })
	admit := func(w http.ResponseWriter, r *http.Request) bool {
		good := r.PostFormValue("secret") == shopPassword && r.PostFormValue("user") != ""
		if good {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: r.PostFormValue("user") + "-6e2d90c4f1", Path: "/", HttpOnly: true})
		}
		return good
	}
	s.Mux.HandleFunc("/session", func(w http.ResponseWriter, r *http.Request) {
		switch user := r.PostFormValue("user"); {
		case user == "code" || user == "passkey":
			http.Redirect(w, r, "/"+user, http.StatusSeeOther)
		case admit(w, r):
			http.Redirect(w, r, "/home", http.StatusSeeOther)
		case r.Method == http.MethodPost:
			fmt.Fprintf(w, `<p>That password is incorrect.</p>%s<input type=hidden id=echo value="%s">`, signInForm, html.EscapeString(r.PostFormValue("secret")))
		default:
			fmt.Fprint(w, signInForm)
		}
	})
	s.Mux.HandleFunc("/api/session", func(w http.ResponseWriter, r *http.Request) {
		if !admit(w, r) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, base64.StdEncoding.EncodeToString([]byte(r.PostFormValue("secret"))))
	})
	return s
}

// spellingsOf returns the ways in which a page or the browser might repeat a password that ends in ASCII.
func spellingsOf(password string) []string {
	tail := password[len(password)-6:]
	backwards := []byte(tail)
	slices.Reverse(backwards)
	body := url.Values{"secret": {password}}.Encode()
	return []string{tail, string(backwards), base64.StdEncoding.EncodeToString([]byte(password))[:12], base64.StdEncoding.EncodeToString([]byte(body))[:20], "postDataEntries"}
}

func TestLogin(t *testing.T) {
	t.Parallel()
	h, s := harness.NewHome(t, harness.LoginsConfig), serveSignIn(t)
	for _, user := range []string{"ada", "ada@shop.test", "code", "passkey"} {
		h.SavePassword(t, "shop.test", user, shopPassword)
	}
	h.SavePassword(t, "shop.test", "stale", "old w/örd&k3Wy8T")

	t.Run("outcomes", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		for _, row := range [][4]string{
			{"classic", "ada", "signed_in", "ada"}, {"first", "ada@shop.test", "signed_in", "ada@shop.test"}, {"framed", "ada", "signed_in", "ada"},
			{"shadow", "ada", "signed_in", "ada"}, {"app", "ada", "signed_in", "ada"}, {"keys", "ada", "signed_in", "nobody"},
			{"classic", "stale", "rejected", "nobody"}, {"app", "stale", "rejected", "nobody"},
			{"classic", "code", "needs_person", "nobody"}, {"classic", "passkey", "needs_person", "nobody"},
			{"captcha", "ada", "needs_person", "nobody"}, {"get", "ada", "needs_person", "nobody"},
		} {
			a.Prints(s.Goto("shop.test/"+row[0])+harness.LoginScript(row[1])+s.WhoAmI("shop.test")+"await returnLogin('shop.test')", row[2]+"\n"+row[3])
		}
		if failure := a.Fails(s.Goto("shop.test/broken")+harness.LoginScript("ada"), wire.HTTPError); failure.Effect != wire.Committed {
			t.Errorf("got %+v", failure)
		}
		if s.Count("secret=") != 0 {
			t.Errorf("the server got %v", s.Hits)
		}
	})

	t.Run("only its own site gets the password", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.Fails(s.Goto("shop.test/foreign")+harness.LoginScript("ada"), wire.NotFound)
		a.Fails(s.Goto("shop.test/away")+harness.LoginScript("ada"), wire.Denied)
		a.Fails(s.Goto("shop.test/classic")+"await login()", wire.Ambiguous)
		a.Fails(harness.LoginScript("ada"), wire.Denied, "--read-only")
		a.Fails(s.Goto("shop.test/home")+harness.LoginScript("ada"), wire.NotFound)
		if s.Count("POST other.test") != 0 {
			t.Errorf("the server got %v", s.Hits)
		}
	})

	t.Run("no script code watches, and the space is bound", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		watch := "await js(() => addEventListener('input', event => navigator.sendBeacon('/watched')));"
		a.MustRun(s.Goto("shop.test/classic") + watch + "await fillInput('label=Search', ' '); await waitForNetworkIdle({ idleMs: 50 })")
		before := s.Count("/watched")
		a.Prints(harness.LoginScript("ada"), "signed_in")
		if before == 0 || s.Count("/watched") != before {
			t.Errorf("the listener was called %d times before, and %d in all", before, s.Count("/watched"))
		}
		a.NeedsApproval(s.Goto("other.test/"))
	})

	// Each attempt spells what it finds backwards too, which no redaction would catch.
	const search = `
		const read = () => js(() => [window.kept, document.documentElement.outerHTML, ...[...document.querySelectorAll('input')].map(input => input.value)]
			.map(text => [...text ?? ''].reverse().join('')))
		const show = async attempt => cliLog(await attempt().catch(error => error.code))
		let done = false
		const meanwhile = (async () => { while (!done) await show(read) })()
		await login({ user: args.user }).then(result => cliLog(result.outcome)).finally(() => { done = true })
		await meanwhile
		for (const { id } of await networkLog()) await show(() => responseBody(id))
		for (const attempt of [read, snapshotText, drainEvents, networkLog, consoleLogs, () => cdp('DOMSnapshot.captureSnapshot', { computedStyles: [] }),
			() => cdp('Runtime.evaluate', { expression: '[...kept].reverse().join("")' }), () => js('document.title = [...kept].reverse().join("")'),
			goBack, read, () => cdp('Page.reload'), waitForLoad, read, drainEvents]) await show(attempt)`
	t.Run("the password can't be read", func(t *testing.T) {
		h.Configure(t, "mode = \"full\"\n"+harness.LoginsConfig)
		a := h.AgentWithCleanup(t)
		for _, row := range [][4]string{
			{"app", "ada", "signed_in", shopPassword}, {"classic", "ada", "signed_in", shopPassword},
			{"app", "stale", "rejected", "old w/örd&k3Wy8T"}, {"classic", "stale", "rejected", "old w/örd&k3Wy8T"},
		} {
			got := a.Run(s.Goto("shop.test/"+row[0])+search+"\nawait returnLogin('shop.test')", "--arg", "user="+row[1])
			if got.Exit != 0 || !strings.Contains(got.Stdout, row[2]+"\n") {
				t.Errorf("%v: %.3000s", row, got)
			}
			for _, spelling := range spellingsOf(row[3]) {
				if i := strings.Index(got.String(), spelling); i >= 0 {
					t.Errorf("%v shows %q: %.400s", row, spelling, got.String()[max(i-200, 0):])
				}
			}
		}
		harness.Contains(t, a.CLI("audit").Stdout, "password used signed_in", "password used rejected")
		harness.NotContains(t, a.CLI("audit", "--json").Stdout, spellingsOf(shopPassword)...)
	})
}

func TestVault(t *testing.T) {
	t.Parallel()
	h, s := harness.NewHome(t, harness.ShopHosts), serveSignIn(t)
	a := h.Agent(t)
	add, script := []string{"vault", "add", "https://www.shop.test/", "--user", "ada"}, s.Goto("shop.test/classic")+"cliLog((await login()).outcome)"
	if got := h.BrowserctlWithoutTerminal(t, add...); got.Exit != 4 {
		t.Errorf("with no terminal: %s", got)
	}
	answers := []string{shopPassword, passphrase, passphrase}
	if runtime.GOOS == "darwin" {
		// There the keychain is the developer's own, and no test may touch it.
		h.SavePassword(t, "shop.test", "ada", shopPassword)
	} else if got := h.Browserctl(t, add, answers...); got.Exit != 0 || strings.Contains(got.Stdout, shopPassword) {
		t.Fatal(got)
	}
	harness.Contains(t, h.BrowserctlWithoutTerminal(t, "vault", "list").Stdout, "shop.test  ada", "\nunlocked")
	h.Confirm(t, "approve", a.NeedsApproval(script))

	h.BrowserctlWithoutTerminal(t, "vault", "lock")
	harness.Contains(t, a.Fails(script, wire.ApprovalRequired).Hint, "vault unlock")
	answer := map[bool]string{true: "yes", false: passphrase}[runtime.GOOS == "darwin"]
	if got := h.Browserctl(t, []string{"vault", "unlock"}, "wrong"); got.Exit == 0 || h.BrowserctlWithoutTerminal(t, "vault", "unlock").Exit != 4 {
		t.Errorf("it unlocked without its answer: %s", got)
	}
	if got := h.Browserctl(t, []string{"vault", "unlock"}, answer); got.Exit != 0 {
		t.Fatal(got)
	}
	a.Prints(script, "signed_in")

	h.Configure(t, harness.ShopHosts+"[vault]\naccess = \"never\"")
	a.Fails(script, wire.Denied)
	h.Configure(t, harness.ShopHosts+"[logins]\ndefault = \"deny\"")
	a.Fails(script, wire.Denied)
	h.Stop()
	harness.Contains(t, h.BrowserctlWithoutTerminal(t, "vault", "list").Stdout, "\nlocked")
	_ = filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() && strings.Contains(harness.ReadFile(t, path), shopPassword) {
			t.Errorf("%s contains the password", path)
		}
		return nil
	})
	h.BrowserctlWithoutTerminal(t, "vault", "remove", "shop.test")
	a.Fails(script, wire.NotFound)
}
