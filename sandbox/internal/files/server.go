package files

import (
	"crypto/rand"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Server serves local files to pages over loopback. A real file: page could read any file, so each readable
// folder gets a private HTTP origin instead, whose host name is a secret. The zero value is not listening yet.
type Server struct {
	mu     sync.Mutex
	server *http.Server
	closed bool
	port   atomic.Int32
}

// Start begins to listen, unless the server already does. find returns the handler of a host, or nil.
func (s *Server) Start(find func(host string) http.Handler) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return wire.Errorf(wire.BrowserUnavailable, "the daemon is stopping")
	}
	if s.server != nil {
		return nil
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return wire.Errorf(wire.NavigationFailed, "local files can't be served: %v", err)
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		host, _, _ := net.SplitHostPort(request.Host)
		if handler := find(host); handler != nil {
			handler.ServeHTTP(w, request)
		} else {
			http.NotFound(w, request)
		}
	})}
	s.server = server
	s.port.Store(int32(listener.Addr().(*net.TCPAddr).AddrPort().Port()))
	go func() { _ = server.Serve(listener) }()
	return nil
}

// Port returns the server's port, or 0 before Start. It never blocks.
func (s *Server) Port() int { return int(s.port.Load()) }

// Close stops the server for good.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.server != nil {
		_ = s.server.Close()
	}
}

// Origin is a private origin of a Server.
type Origin struct {
	// Folder is the folder that the origin serves.
	Folder  string
	Handler http.Handler
}

// Origins maps the host names of one space's private origins to what they serve.
type Origins map[string]Origin

// Add returns the host name for an origin. A folder keeps the name that it has.
func (o Origins) Add(origin Origin) (host string) {
	host = strings.ToLower(rand.Text()) + ".localhost"
	for known, other := range o {
		if origin.Folder != "" && other.Folder == origin.Folder {
			host = known
		}
	}
	o[host] = origin
	return host
}

// FileURL returns the file: URL that an address on a private origin stands for, and any other address unchanged.
// port is that of the Server.
func (o Origins) FileURL(address string, port int) string {
	if len(o) == 0 {
		return address
	}
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	origin, found := o[u.Hostname()]
	if !found || policy.Port(u) != port {
		return address
	}
	u.Scheme, u.Host, u.Path, u.RawPath = "file", "", filepath.Join(origin.Folder, u.Path), ""
	return u.String()
}
