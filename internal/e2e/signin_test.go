package e2e

import (
	"encoding/base64"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

const (
	shopPassword = "pa55 w/örd&x9Zq"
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

func serveSignIn(t *testing.T) *shop {
	s := serveShop(t, map[string]string{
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
	s.mux.HandleFunc("/second", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<form method=post action=/session><input type=hidden name=user value=%q><input name=secret type=password><button>Sign in</button></form>`, r.FormValue("email"))
	})
	s.mux.HandleFunc("/crash", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Oops", http.StatusInternalServerError) })
	admit := func(w http.ResponseWriter, r *http.Request) bool {
		good := r.PostFormValue("secret") == shopPassword && r.PostFormValue("user") != ""
		if good {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: r.PostFormValue("user") + "-6e2d90c4f1", Path: "/", HttpOnly: true})
		}
		return good
	}
	s.mux.HandleFunc("/session", func(w http.ResponseWriter, r *http.Request) {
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
	s.mux.HandleFunc("/api/session", func(w http.ResponseWriter, r *http.Request) {
		if !admit(w, r) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, base64.StdEncoding.EncodeToString([]byte(r.PostFormValue("secret"))))
	})
	return s
}

// savePassword adds an entry whose password a command prints, which needs neither a keychain nor a passphrase.
func (h *home) savePassword(t *testing.T, site, user, password string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "password")
	writeFile(t, path, password+"\n")
	h.agrees(t, "vault", "add", site, "--user", user, "--", "cat", path)
}

// spellingsOf returns the ways in which a page or the browser might repeat a password that ends in ASCII.
func spellingsOf(password string) []string {
	tail := password[len(password)-4:]
	backwards := string([]byte{tail[3], tail[2], tail[1], tail[0]})
	body := url.Values{"secret": {password}}.Encode()
	return []string{tail, backwards, base64.StdEncoding.EncodeToString([]byte(password))[:12], base64.StdEncoding.EncodeToString([]byte(body))[:20], "postDataEntries"}
}

func signIn(user string) string {
	return fmt.Sprintf("cliLog((await login({ user: %q })).outcome);", user)
}

func TestLogin(t *testing.T) {
	h, s := newHome(t, lendingConfig), serveSignIn(t)
	for _, user := range []string{"ada", "ada@shop.test", "code", "passkey"} {
		h.savePassword(t, "shop.test", user, shopPassword)
	}
	h.savePassword(t, "shop.test", "stale", "old w/örd&k3Wy")

	t.Run("outcomes", func(t *testing.T) {
		a := h.visitor(t)
		for _, row := range [][4]string{
			{"classic", "ada", "signed_in", "ada"}, {"first", "ada@shop.test", "signed_in", "ada@shop.test"}, {"framed", "ada", "signed_in", "ada"},
			{"shadow", "ada", "signed_in", "ada"}, {"app", "ada", "signed_in", "ada"}, {"keys", "ada", "signed_in", "nobody"},
			{"classic", "stale", "rejected", "nobody"}, {"app", "stale", "rejected", "nobody"},
			{"classic", "code", "needs_person", "nobody"}, {"classic", "passkey", "needs_person", "nobody"},
			{"captcha", "ada", "needs_person", "nobody"}, {"get", "ada", "needs_person", "nobody"},
		} {
			a.prints(s.visit("shop.test/"+row[0])+signIn(row[1])+s.who("shop.test")+"await returnLogin('shop.test')", row[2]+"\n"+row[3])
		}
		if failure := a.fails(s.visit("shop.test/broken")+signIn("ada"), wire.HTTPError); failure.Effect != wire.Committed {
			t.Errorf("got %+v", failure)
		}
		if s.got("secret=") != 0 {
			t.Errorf("the server got %v", s.hits)
		}
	})

	t.Run("only its own site gets the password", func(t *testing.T) {
		a := h.visitor(t)
		a.fails(s.visit("shop.test/foreign")+signIn("ada"), wire.NotFound)
		a.fails(s.visit("shop.test/away")+signIn("ada"), wire.Denied)
		a.fails(s.visit("shop.test/classic")+"await login()", wire.Ambiguous)
		a.fails(signIn("ada"), wire.Denied, "--read-only")
		a.fails(s.visit("shop.test/home")+signIn("ada"), wire.NotFound)
		if s.got("POST other.test") != 0 {
			t.Errorf("the server got %v", s.hits)
		}
	})

	t.Run("no script code watches, and the space is bound", func(t *testing.T) {
		a := h.visitor(t)
		watch := "await js(() => addEventListener('input', event => navigator.sendBeacon('/watched')));"
		a.ok(s.visit("shop.test/classic") + watch + "await fillInput('label=Search', ' '); await waitForNetworkIdle({ idleMs: 50 })")
		before := s.got("/watched")
		a.prints(signIn("ada"), "signed_in")
		if before == 0 || s.got("/watched") != before {
			t.Errorf("the listener was called %d times before, and %d in all", before, s.got("/watched"))
		}
		a.asks(s.visit("other.test/"))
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
		h.configure(t, "mode = \"full\"\n"+lendingConfig)
		a := h.visitor(t)
		for _, row := range [][4]string{
			{"app", "ada", "signed_in", shopPassword}, {"classic", "ada", "signed_in", shopPassword},
			{"app", "stale", "rejected", "old w/örd&k3Wy"}, {"classic", "stale", "rejected", "old w/örd&k3Wy"},
		} {
			got := a.run(s.visit("shop.test/"+row[0])+search+"\nawait returnLogin('shop.test')", "--arg", "user="+row[1])
			if got.exit != 0 || !strings.Contains(got.stdout, row[2]+"\n") {
				t.Errorf("%v: %.3000s", row, got)
			}
			for _, spelling := range spellingsOf(row[3]) {
				if i := strings.Index(got.String(), spelling); i >= 0 {
					t.Errorf("%v shows %q: %.400s", row, spelling, got.String()[max(i-200, 0):])
				}
			}
		}
		contains(t, a.cli("audit").stdout, "password used signed_in", "password used rejected")
		lacks(t, a.cli("audit", "--json").stdout, spellingsOf(shopPassword)...)
	})
}

func TestVault(t *testing.T) {
	h, s := newHome(t, shopHosts), serveSignIn(t)
	a := h.agent(t)
	add, script := []string{"vault", "add", "https://www.shop.test/", "--user", "ada"}, s.visit("shop.test/classic")+"cliLog((await login()).outcome)"
	if got := h.withoutTerminal(t, add...); got.exit != 4 {
		t.Errorf("with no terminal: %s", got)
	}
	answers := []string{shopPassword, passphrase, passphrase}
	if runtime.GOOS == "darwin" {
		// There the keychain is the developer's own, and no test may touch it.
		h.savePassword(t, "shop.test", "ada", shopPassword)
	} else if got := h.person(t, add, answers...); got.exit != 0 || strings.Contains(got.stdout, shopPassword) {
		t.Fatal(got)
	}
	contains(t, h.withoutTerminal(t, "vault", "list").stdout, "shop.test  ada", "\nunlocked")
	h.agrees(t, "approve", a.asks(script))

	h.withoutTerminal(t, "vault", "lock")
	contains(t, a.fails(script, wire.ApprovalRequired).Hint, "vault unlock")
	answer := map[bool]string{true: "yes", false: passphrase}[runtime.GOOS == "darwin"]
	if got := h.person(t, []string{"vault", "unlock"}, "wrong"); got.exit == 0 || h.withoutTerminal(t, "vault", "unlock").exit != 4 {
		t.Errorf("it unlocked without its answer: %s", got)
	}
	if got := h.person(t, []string{"vault", "unlock"}, answer); got.exit != 0 {
		t.Fatal(got)
	}
	a.prints(script, "signed_in")

	h.configure(t, shopHosts+"[vault]\naccess = \"never\"")
	a.fails(script, wire.Denied)
	h.configure(t, shopHosts+"[logins]\ndefault = \"deny\"")
	a.fails(script, wire.Denied)
	h.stop()
	contains(t, h.withoutTerminal(t, "vault", "list").stdout, "\nlocked")
	_ = filepath.WalkDir(h.dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() && strings.Contains(readFile(t, path), shopPassword) {
			t.Errorf("%s holds the password", path)
		}
		return nil
	})
	h.withoutTerminal(t, "vault", "remove", "shop.test")
	a.fails(script, wire.NotFound)
}
