package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// shopHosts gives the shop's server the names of several sites.
const shopHosts = `
[network]
hosts = { "shop.test" = "127.0.0.1", "bank.test" = "127.0.0.1", "other.test" = "127.0.0.1", "cdn.test" = "127.0.0.1", "sso.test" = "127.0.0.1" }
`

const (
	lendingConfig = shopHosts + `
[logins]
allow = ["shop.test", "bank.test"]
[sites."shop.test"]
companions = ["sso.test"]
`
	shopSession = "session-4f9c2e71b8"
	shopToken   = "token-93ab17c5d2e0"
)

// shop is a site with sessions, which logs what reaches it.
type shop struct {
	port string
	mux  *http.ServeMux

	mu   sync.Mutex
	hits []string
}

// serveShop serves pages by path, in which {{port}} stands for its port. /who
// tells whether a request has a session, and which, without repeating it.
func serveShop(t *testing.T, pages map[string]string) *shop {
	s := &shop{mux: http.NewServeMux()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := strings.Cut(r.Host, ":")
		s.mu.Lock()
		s.hits = append(s.hits, r.Method+" "+host+r.URL.RequestURI())
		s.mu.Unlock()
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		s.mux.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.port = server.URL[strings.LastIndex(server.URL, ":")+1:]
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<!doctype html><body>"+strings.ReplaceAll(pages[r.URL.Path], "{{port}}", s.port))
	})
	s.mux.HandleFunc("/who", func(w http.ResponseWriter, r *http.Request) {
		who := "nobody"
		if cookie, err := r.Cookie("sid"); err == nil {
			who, _, _ = strings.Cut(cookie.Value, "-")
		}
		fmt.Fprintf(w, "<p>%s<script>document.write(localStorage.token ? '+storage' : '')</script>", who)
	})
	s.mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	return s
}

// at returns the address of a host and path, such as "shop.test/who".
func (s *shop) at(address string) string {
	host, path, _ := strings.Cut(address, "/")
	return "http://" + host + ":" + s.port + "/" + path
}

// visit returns the script that goes to a host and path.
func (s *shop) visit(address string) string {
	return fmt.Sprintf("await gotoAndWait(%q);", s.at(address))
}

// who returns the script that prints what /who says on a host.
func (s *shop) who(host string) string { return s.visit(host+"/who") + "cliLog(await getText('p'));" }

// got counts the requests that hold part.
func (s *shop) got(part string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.hits), func(hit string) bool { return !strings.Contains(hit, part) }))
}

// storeLogin imports a session cookie and a token for a host of the shop.
func (h *home) storeLogin(t *testing.T, s *shop, host, session string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state.json")
	writeFile(t, path, fmt.Sprintf(`{
		"cookies": [{"name": "sid", "value": %q, "domain": %q, "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax"}],
		"origins": [{"origin": %q, "localStorage": [{"name": "token", "value": %q}]}]
	}`, session, host, strings.TrimSuffix(s.at(host), "/"), shopToken))
	h.agrees(t, "logins", "import", path)
}

// visitor returns an agent whose space ends with the test.
func (h *home) visitor(t *testing.T) *agent {
	a := h.agent(t)
	t.Cleanup(func() { a.run(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.space)) })
	return a
}
