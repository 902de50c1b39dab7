package harness

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// NamedSiteHosts is config that resolves a few public-looking names to loopback, as a UserBrowser does.
const NamedSiteHosts = "[network]\nhosts = { \"shop.test\" = \"127.0.0.1\", \"mail.test\" = \"127.0.0.1\", \"bad.test\" = \"127.0.0.1\" }\n"

// NamedSite serves the same pages under every host name, and logs the requests.
type NamedSite struct {
	*Site
	mu    sync.Mutex
	asked []string
}

// ServeNamed serves pages in which {{port}} stands for the port.
func ServeNamed(t *testing.T, pages map[string]string) *NamedSite {
	s := &NamedSite{Site: Serve(t, nil)}
	s.Mux.HandleFunc("/{page}", func(w http.ResponseWriter, r *http.Request) {
		host, port, _ := strings.Cut(r.Host, ":")
		s.mu.Lock()
		s.asked = append(s.asked, host+r.URL.Path)
		s.mu.Unlock()
		w.Header().Set("Content-Type", "text/html")
		switch page := r.PathValue("page"); page {
		case "signin":
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "secret-of-" + host, HttpOnly: true})
			fmt.Fprintf(w, "<title>signed in</title><script>localStorage.theme = 'dark-%s'</script>", host)
		case "whoami":
			fmt.Fprint(w, "<p>signed in: ", strings.Contains(r.Header.Get("Cookie"), "secret-of-"+host))
		case "report.csv":
			w.Header().Set("Content-Disposition", "attachment")
			fmt.Fprint(w, "a,b")
		default:
			fmt.Fprint(w, "<!doctype html>", strings.ReplaceAll(pages[page], "{{port}}", port))
		}
	})
	return s
}

// URL returns the address of a page on a host.
func (s *NamedSite) URL(host, page string) string {
	return strings.Replace(s.Base, "127.0.0.1", host, 1) + page
}

// Log returns the host and path of each request so far, apart from icons.
func (s *NamedSite) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(slices.DeleteFunc(slices.Clone(s.asked), func(path string) bool { return strings.HasSuffix(path, ".ico") }), " ")
}

// BrowsingPages are pages for ServeNamed with frames, a popup, a download and requests to bad.test.
var BrowsingPages = map[string]string{
	"start": `<title>start</title><a href="http://mail.test:{{port}}/bare">bare</a> <a href=popup target=_blank>pop</a> <a href=report.csv>save</a>
		<iframe src=inner></iframe><input type=file>`,
	"inner": `<button onclick="this.textContent = 'near done'">near</button><iframe src="http://mail.test:{{port}}/far"></iframe>`,
	"far":   `<button onclick="this.textContent = 'far done'">far</button>`,
	"bare":  `<div id=box style="height: 99px" onclick="document.title = 'hit'"></div>`,
	"popup": `<title>popup</title><script>console.log('first words')</script><button onclick="document.title = 'pressed'">press</button>`,
	"routes": `<img src="http://bad.test:{{port}}/img"><iframe src="http://bad.test:{{port}}/frame"></iframe><a href="http://bad.test:{{port}}/popup" target=_blank>pop</a>` +
		`<button onclick="window.open('http://bad.test:{{port}}/open')">open</button><script>Promise.allSettled([fetch('http://bad.test:{{port}}/fetch'), new Promise(done => {
			new Worker(URL.createObjectURL(new Blob(["fetch('http://bad.test:{{port}}/worker').finally(() => postMessage(1))"]))).onmessage = done })]).then(() => { window.tried = true })</script>`,
}

// CheckBrowsing uses BrowsingPages to check what our launch flags ensure and an attached browser may not: input right
// after a navigation, frames restored from the back-forward cache, and a page that isn't throttled.
func CheckBrowsing(a *Agent, s *NamedSite) {
	a.T.Helper()
	a.Prints(fmt.Sprintf(`const first = await openOrReuseTab(%q)
		await click('text=bare'); await click('#box'); cliLog(await js('document.title'))
		await goBack(); await click('text=near'); await click('text=far')
		cliLog(await getText('text=near'), await getText('text=far'))
		const { popup } = await click('text=pop')
		await switchTab(popup.targetId); await click('text=press')
		cliLog(await js('document.title'), JSON.stringify(await consoleLogs()).includes('first words'))
		await switchTab(first)
		cliLog(await js('new Promise(done => requestAnimationFrame(() => done(document.visibilityState)))'))
		cliLog((await listTabs()).length, (await captureScreenshot()).endsWith('.png'))`, s.URL("shop.test", "start")),
		"hit\nnear done far done\npressed true\nvisible\n2 true")
}
