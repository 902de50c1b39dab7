package logins

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// echoServer shows a request's credentials, and remembers them by path. /to redirects to its query.
type echoServer struct {
	*httptest.Server
	seen sync.Map
}

func serveEcho(t *testing.T, start func(*httptest.Server)) *echoServer {
	s := &echoServer{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		shown := strings.Join(strings.Fields(r.Header.Get("X-Key")+" "+user+" "+password+" "+r.Header.Get("Cookie")), " ")
		s.seen.Store(r.URL.Path, shown)
		w.Header().Set("Content-Type", "text/html")
		if r.URL.Path == "/to" {
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
		}
		fmt.Fprintf(w, "<p>got %s</p>", shown)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(s.Server)
	t.Cleanup(s.Close)
	return s
}

func (s *echoServer) want(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := s.seen.Load(path); got != want {
		t.Errorf("%s got %q, want %q", path, got, want)
	}
}

func TestHeadersStayWithTheirOrigin(t *testing.T) {
	t.Parallel()
	own, other := serveEcho(t, (*httptest.Server).Start), serveEcho(t, (*httptest.Server).Start)
	a := harness.NewAgent(t)
	origins := fmt.Sprintf("const own = %q, other = %q;", own.URL, other.URL)
	a.MustRun(origins + `await setCookies([{ name: 'c', value: '1', url: own, httpOnly: true }])
		await setHeaders(own, { 'X-Key': 'key-7f3a91c2' }, { user: 'qa', password: 'pass-4821' })`)
	a.Prints(origins+`await openOrReuseTab(own + '/page'); cliLog(await getText('p'))
		await js((own, other) => fetch(own + '/to?' + other + '/fetched', { mode: 'no-cors' }).then(() => fetch('/to?/back')).then(() => 0), own, other)
		cliLog(JSON.stringify(await drainEvents()).includes('key-7f3a91c2'))
		await gotoAndWait(own + '/to?' + other + '/navigated')
		await gotoAndWait(other + '/to?' + own + '/returned')`, "got [redacted] qa [redacted] c=1\nfalse")
	for _, path := range []string{"/page", "/back", "/returned"} {
		own.want(t, path, "key-7f3a91c2 qa pass-4821 c=1")
	}
	other.want(t, "/navigated", "c=1")
	other.want(t, "/fetched", "")
	a.MustRun(origins + `await setHeaders(own, {}); await gotoAndWait(own + '/cleared')`)
	own.want(t, "/cleared", "c=1")
	a.Fails(`await setHeaders('http://10.0.0.1', { a: 'b' })`, wire.Denied, "--allow", "localhost")
}

func TestLocalCertificatesNeedLoopbackAndNoLogin(t *testing.T) {
	t.Parallel()
	secure, shop := serveEcho(t, (*httptest.Server).StartTLS), harness.ServeShop(t, nil)
	home := harness.NewHome(t, harness.LoginsConfig)
	home.StoreLogin(t, shop, "shop.test", harness.ShopSession)
	a := home.Agent(t)
	address := strings.Replace(secure.URL, "127.0.0.1", "shop.test", 1)
	open := fmt.Sprintf("await openOrReuseTab(%q + Math.random()); cliLog(await getText('p'))", address+"/")
	const accept = "await emulate({ acceptLocalCertificates: true });"
	harness.Contains(t, a.Fails(open, wire.NavigationFailed).Hint, "acceptLocalCertificates")
	a.Prints(accept+open, "got")
	a.Fails("await emulate({ acceptLocalCertificates: false });"+open, wire.NavigationFailed)
	a.Prints(accept+open, "got")
	harness.Contains(t, a.Run(harness.UseShopLogin).Stderr, "acceptLocalCertificates is off")
	a.Fails(open, wire.NavigationFailed)
	a.Fails(accept, wire.Denied)

	t.Run("mocks, headers, cookies and state", func(t *testing.T) {
		a := home.Agent(t)
		const mock = "await mockRoute('**/who', { body: '<p>faked' });"
		a.Fails(mock, wire.Denied, "--read-only")
		headers := fmt.Sprintf("await setHeaders(%q, { 'X-Key': 'k' });", shop.URL("shop.test/"))
		a.MustRun(mock + headers)
		got := a.Run(harness.UseShopLogin + shop.WhoAmI("shop.test"))
		harness.Contains(t, got.Stderr, "an earlier run left in this space: **/who", "mocks of space", "extra headers for shop.test were removed")
		harness.NotContains(t, got.Stdout, "faked")
		a.NeedsApproval(headers)
		a.Fails("await setCookies([{ name: 'a', value: 'b', domain: 'shop.test' }])", wire.Denied)
		home.Confirm(t, "approve", a.NeedsApproval(mock))
		got = a.Run(mock + "await reload(); cliLog(await getText('p'))")
		harness.Contains(t, got.Stdout+got.Stderr, "faked\n", "faked the reply to GET shop.test")
		a.Fails("await saveState('x')", wire.Denied)
		a.Fails("await listTabs(); await useOrCreateTaskSpace('clean'); await saveState('x')", wire.Denied)
		a.Fails("await returnLogin('shop.test'); await saveState('x')", wire.Denied)
	})
}

func TestSavedState(t *testing.T) {
	t.Parallel()
	server, a := serveEcho(t, (*httptest.Server).Start), harness.NewAgent(t)
	base := fmt.Sprintf("const base = %q;", server.URL)
	a.Prints(base+`await openOrReuseTab(base + '/'); await js(() => new Promise(done => { localStorage.theme = 'dark'; indexedDB.open('app', 3).onsuccess = () => done() }))
		await setCookies([{ name: 'sid', value: 'sid-51c07a9e', url: base, httpOnly: true }])
		await gotoAndWait('about:blank')
		const { saved, ...counts } = await saveState('qa user'); cliLog(counts, (await listTabs()).length)`,
		`{"name":"qa user","sites":["127.0.0.1"],"cookies":1,"storageKeys":1} 1`)
	path := filepath.Join(a.Home.Dir, "states", "qa user.json")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	a.Fails(fmt.Sprintf("await readFile(%q)", path), wire.Denied)
	a.Prints(base+`await useOrCreateTaskSpace('from state', { state: 'qa user' }); await openOrReuseTab(base + '/again')
		await useOrCreateTaskSpace('from state', { state: 'qa user' })
		cliLog(await getText('p'), await js('localStorage.theme'), await js('indexedDB.databases().then(all => all[0].version)')); await completeTaskSpace('from state', { keep: false })`, "got sid=[redacted] dark 3")
	server.want(t, "/again", "sid=sid-51c07a9e")
	a.Fails(fmt.Sprintf("await useOrCreateTaskSpace(%q, { state: 'qa user' })", a.Space), wire.BadArgument)
	a.Fails("await saveState('../up')", wire.BadArgument)
	harness.Contains(t, a.CLI("states").Stdout, "qa user (saved", "127.0.0.1")
	harness.Contains(t, a.CLI("states", "remove", "qa user").Stdout, "removed")
	a.Fails("await useOrCreateTaskSpace('none', { state: 'qa user' })", wire.NotFound)
}
