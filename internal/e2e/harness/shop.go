package harness

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// ShopHosts gives the shop's server the names of several sites.
const ShopHosts = `
[network]
hosts = { "shop.test" = "127.0.0.1", "bank.test" = "127.0.0.1", "other.test" = "127.0.0.1", "cdn.test" = "127.0.0.1", "sso.test" = "127.0.0.1" }
`

const (
	LoginsConfig = ShopHosts + `
[logins]
allow = ["shop.test", "bank.test"]
[sites."shop.test"]
companions = ["sso.test"]
`
	ShopSession = "session-4f9c2e71b8"
	ShopToken   = "token-93ab17c5d2e0"
)

// Shop is a site with sessions, which logs what reaches it.
type Shop struct {
	port string
	Mux  *http.ServeMux

	mu   sync.Mutex
	Hits []string
}

// ServeShop serves pages by path, in which {{port}} stands for its port. /who shows the first word of the request's
// session cookie, or "nobody", and /hop?to=URL redirects.
func ServeShop(t *testing.T, pages map[string]string) *Shop {
	s := &Shop{Mux: http.NewServeMux()}
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := strings.Cut(r.Host, ":")
		s.mu.Lock()
		s.Hits = append(s.Hits, r.Method+" "+host+r.URL.RequestURI())
		s.mu.Unlock()
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		s.Mux.ServeHTTP(w, r)
	}))
	s.port = server.URL[strings.LastIndex(server.URL, ":")+1:]
	s.Mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<!doctype html><body>"+strings.ReplaceAll(pages[r.URL.Path], "{{port}}", s.port))
	})
	s.Mux.HandleFunc("/who", func(w http.ResponseWriter, r *http.Request) {
		who := "nobody"
		if cookie, err := r.Cookie("sid"); err == nil {
			who, _, _ = strings.Cut(cookie.Value, "-")
		}
		fmt.Fprintf(w, "<p>%s<script>document.write(localStorage.token ? '+storage' : '')</script>", who)
	})
	s.Mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	return s
}

// URL returns the address of a host and path, such as "shop.test/who".
func (s *Shop) URL(address string) string {
	host, path, _ := strings.Cut(address, "/")
	return "http://" + host + ":" + s.port + "/" + path
}

// Goto returns the script that goes to a host and path.
func (s *Shop) Goto(address string) string {
	return fmt.Sprintf("await gotoAndWait(%q);", s.URL(address))
}

// WhoAmI returns the script that prints what /who says on a host.
func (s *Shop) WhoAmI(host string) string { return s.Goto(host+"/who") + "cliLog(await getText('p'));" }

// Count counts the requests whose "METHOD host/path" contains part.
func (s *Shop) Count(part string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.Hits), func(hit string) bool { return !strings.Contains(hit, part) }))
}

// StoreLogin imports a session cookie and a token for a host of the shop.
func (h *Home) StoreLogin(t *testing.T, s *Shop, host, session string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state.json")
	WriteFile(t, path, fmt.Sprintf(`{
		"cookies": [{"name": "sid", "value": %q, "domain": %q, "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax"}],
		"origins": [{"origin": %q, "localStorage": [{"name": "token", "value": %q}]}]
	}`, session, host, strings.TrimSuffix(s.URL(host), "/"), ShopToken))
	h.Confirm(t, "logins", "import", path)
}

// AgentWithCleanup returns an agent whose space ends with the test.
func (h *Home) AgentWithCleanup(t *testing.T) *Agent {
	a := h.Agent(t)
	t.Cleanup(func() { a.Run(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.Space)) })
	return a
}

// UseShopLogin is the script that borrows the stored login of shop.test.
const UseShopLogin = "await useLogin('shop.test');"

// LoginScript returns the script that signs in as a user and prints the outcome.
func LoginScript(user string) string {
	return fmt.Sprintf("cliLog((await login({ user: %q })).outcome);", user)
}
