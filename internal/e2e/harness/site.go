package harness

import (
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Site serves pages on loopback.
type Site struct {
	// Base is its address. Other reaches the same server as a different site. Both end in a slash.
	Base, Other string
	// Mux takes further handlers.
	Mux *http.ServeMux
}

// listen starts a server that ends with the test. Unlike httptest's Close, that doesn't wait for the handlers, as the
// browser may outlive the test and keep one busy.
func listen(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() })
	return server
}

// Serve serves files, in which {{base}} and {{other}} stand for the site's addresses. ?delay=MS slows a reply.
func Serve(t *testing.T, files map[string]string) *Site {
	s := &Site{Mux: http.NewServeMux()}
	server := listen(t, s.Mux)
	s.Base = server.URL + "/"
	s.Other = strings.Replace(s.Base, "127.0.0.1", "localhost", 1)
	s.Mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		delay, _ := strconv.Atoi(r.URL.Query().Get("delay"))
		slow, cancel := context.WithTimeout(r.Context(), time.Duration(delay)*time.Millisecond)
		defer cancel()
		<-slow.Done()
		content, found := files[strings.TrimPrefix(r.URL.Path, "/")]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mime.TypeByExtension(filepath.Ext(r.URL.Path)))
		fmt.Fprint(w, strings.NewReplacer("{{base}}", s.Base, "{{other}}", s.Other).Replace(content))
	})
	return s
}

// Counter counts the requests for a path, which it answers for any origin with the path's name.
func (s *Site) Counter(pattern string) *atomic.Int32 {
	count := &atomic.Int32{}
	s.Mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		count.Add(1)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, r.URL.Path[1:])
	})
	return count
}

// ServeExampleSite serves testdata/site, and returns its address.
func ServeExampleSite(t *testing.T) string {
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(Repo, "testdata", "site"))))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
}
