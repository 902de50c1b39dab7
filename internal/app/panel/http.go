package panel

import (
	"embed"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gobwas/ws"
)

//go:embed page
var page embed.FS

const (
	// subprotocol is the first WebSocket protocol that the page offers. The second is its key, because a browser lets a
	// script set no other header.
	subprotocol = "panel"
	// statusRefused is the close code for a page with a wrong key. A script can't see the HTTP status of a WebSocket.
	statusRefused ws.StatusCode = 4403
)

func (p *Panel) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		// The page removes the key from its address. After a reload it reads the key from the tab's storage.
		status := http.StatusForbidden
		if p.knows(r.URL.Query().Get("key")) {
			status = http.StatusOK
		}
		serveFile(w, "index.html", status)
	})
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		serveFile(w, r.PathValue("name"), http.StatusOK)
	})
	mux.HandleFunc("GET /socket", p.serveSocket)
	return guarded(mux)
}

// guarded refuses requests from another origin, and requests for a host name other than loopback. It accepts any port,
// because the local end of a tunnel may use a different one.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		origin := r.Header.Get("Origin")
		if !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host) || origin != "" && origin != "http://"+r.Host {
			http.Error(w, "The panel answers only its own page, on 127.0.0.1 or localhost.", http.StatusForbidden)
			return
		}
		for name, value := range map[string]string{
			"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
				"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
			"X-Frame-Options":              "DENY",
			"Referrer-Policy":              "no-referrer",
			"X-Content-Type-Options":       "nosniff",
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
			"Cache-Control":                "no-store",
		} {
			w.Header().Set(name, value)
		}
		next.ServeHTTP(w, r)
	})
}

func serveFile(w http.ResponseWriter, name string, status int) {
	content, err := page.ReadFile("page/" + name)
	if err != nil {
		http.Error(w, "The panel has no such file.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	w.WriteHeader(status)
	w.Write(content)
}

func (p *Panel) serveSocket(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Origin") == "" {
		http.Error(w, "The panel answers only its own page.", http.StatusForbidden)
		return
	}
	if !p.options.Enter() {
		http.Error(w, "The daemon is stopping.", http.StatusServiceUnavailable)
		return
	}
	defer p.options.Leave()
	upgrader := ws.HTTPUpgrader{Timeout: 10 * time.Second, Protocol: func(offered string) bool { return offered == subprotocol }}
	conn, buffered, _, err := upgrader.Upgrade(r, w)
	if conn != nil {
		defer conn.Close()
	}
	if err != nil {
		return
	}
	_, given, _ := strings.Cut(r.Header.Get("Sec-WebSocket-Protocol"), ",")
	s := &socket{conn: conn, reader: buffered.Reader}
	leave := p.admit(strings.TrimSpace(given))
	if leave == nil {
		s.write(ws.OpClose, ws.NewCloseFrameBody(statusRefused, "wrong key"))
		return
	}
	defer leave()
	p.serveSession(s)
}
