package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// fileServer gives local files to pages. A real file: page could read any
// file, so each readable folder gets an HTTP origin whose host is a secret.
type fileServer struct {
	server *http.Server
	port   int
}

type fileOrigin struct {
	folder  string
	handler http.Handler
}

func (s *Sandbox) ensureFileServerLocked() error {
	if s.fileServer != nil {
		return nil
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return wire.Errorf(wire.NavigationFailed, "local files can't be served: %v", err)
	}
	server := &http.Server{Handler: http.HandlerFunc(s.serveFile), ReadHeaderTimeout: 10 * time.Second}
	s.fileServer = &fileServer{server, int(listener.Addr().(*net.TCPAddr).AddrPort().Port())}
	s.background.Go(func() { _ = server.Serve(listener) })
	return nil
}

func (f *fileServer) close() {
	if f != nil {
		_ = f.server.Close()
	}
}

func (s *Sandbox) serveFile(w http.ResponseWriter, request *http.Request) {
	host, _, _ := net.SplitHostPort(request.Host)
	handler := http.NotFoundHandler()
	unlock := s.lock()
	for _, sp := range s.spaces {
		if origin, found := sp.network.fileOrigins[host]; found {
			handler = origin.handler
		}
	}
	unlock()
	handler.ServeHTTP(w, request)
}

func (sp *space) isFileOriginLocked(host string, port int) bool {
	_, found := sp.network.fileOrigins[host]
	return found && port == sp.sandbox.fileServer.port
}

// shownURLLocked gives a page of a private origin the file: URL that it stands for.
func (sp *space) shownURLLocked(address string) string {
	if len(sp.network.fileOrigins) == 0 {
		return address
	}
	u, err := url.Parse(address)
	if err != nil || !sp.isFileOriginLocked(u.Hostname(), policy.Port(u)) {
		return address
	}
	shown := *u
	shown.Scheme, shown.Host, shown.RawPath = "file", "", ""
	shown.Path = filepath.Join(sp.network.fileOrigins[u.Hostname()].folder, u.Path)
	return shown.String()
}

// Address returns the URL that a script means by what it gave: a URL, a host
// without a scheme, or the path of a file.
func (r *Run) Address(given string) (string, error) {
	given = strings.TrimSpace(given)
	scheme, rest, hasColon := strings.Cut(given, ":")
	portFollows := rest != "" && rest[0] >= '0' && rest[0] <= '9'
	if hasColon && !portFollows && !strings.ContainsAny(scheme, "/.[") {
		if u, err := policy.ParseURL(given); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			return u.String(), nil
		}
		return given, nil
	}
	folder, path, err := r.folders().Page(given)
	if err == nil {
		return (&url.URL{Scheme: "file", Path: filepath.Join(folder, path)}).String(), nil
	}
	u, notURL := policy.ParseURL("http://" + given)
	if notURL != nil || !looksLikeHost(given) {
		if wire.HasCode(err, wire.Denied) {
			return "", err
		}
		return "", wire.Errorf(wire.BadArgument, "%q is neither a URL nor a file", plain.Line(given, 100)).
			WithHint("Give a whole URL, as in https://example.com/page.")
	}
	if policy.HostZone(u.Hostname()) == policy.Public && u.Port() == "" {
		u.Scheme = "https"
	}
	return u.String(), nil
}

func looksLikeHost(given string) bool {
	host, _, _ := strings.Cut(given, "/")
	switch filepath.Ext(host) {
	case ".html", ".htm", ".svg", ".pdf", ".txt", ".json":
		return false
	}
	return !strings.HasPrefix(host, ".") && (host == "localhost" || strings.ContainsAny(host, ".:"))
}

// loadableURL returns what the browser is to load for a result of Address.
func (r *Run) loadableURL(ctx context.Context, sp *space, address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" {
		return address, nil
	}
	if u.Host != "" && u.Host != "localhost" {
		return "", wire.Errorf(wire.BadArgument, "a file: URL names no host").WithHint("Write file:///absolute/path, or just the path.")
	}
	if err := r.DecideOn(ctx, r.Policy().Tool("readFile", policy.File), Subject{Code: u.Path}); err != nil {
		return "", err
	}
	if err := sp.needFiles(); err != nil {
		return "", err
	}
	folders := r.folders()
	folder, path, err := folders.Page(u.Path)
	if err != nil {
		return "", err
	}
	defer r.lock()()
	if err := r.sandbox.ensureFileServerLocked(); err != nil {
		return "", err
	}
	host := strings.ToLower(rand.Text()) + ".localhost"
	for known, origin := range sp.network.fileOrigins {
		if origin.folder == folder {
			host = known
		}
	}
	sp.network.fileOrigins[host] = fileOrigin{folder, folders.Handler(folder)}
	u.Scheme, u.Host, u.Path, u.RawPath = "http", fmt.Sprintf("%s:%d", host, r.sandbox.fileServer.port), "/"+strings.TrimPrefix(path, "/"), ""
	return u.String(), nil
}
