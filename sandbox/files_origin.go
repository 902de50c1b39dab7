package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/files"
	"run-browser/sandbox/policy"
)

// startFileServer starts the server of the spaces' private origins, unless it is running.
func (s *Sandbox) startFileServer() error {
	return s.fileServer.Start(func(host string) http.Handler {
		defer s.lock()()
		for _, sp := range s.spaces {
			if origin, found := sp.network.fileOrigins[host]; found {
				return origin.Handler
			}
		}
		return nil
	})
}

func (sp *space) isFileOriginLocked(host string, port int) bool {
	_, found := sp.network.fileOrigins[host]
	return found && port == sp.sandbox.fileServer.Port()
}

// shownURLLocked returns the file: URL that a page on a private origin stands for, and any other address unchanged.
func (sp *space) shownURLLocked(address string) string {
	return sp.network.fileOrigins.FileURL(address, sp.sandbox.fileServer.Port())
}

// Address turns what a script gave into a URL. It accepts a URL, a host without a scheme, or the path of a file.
func (r *Run) Address(given string) (string, error) { return r.folders().Address(given) }

// loadableURL returns the URL that the browser should load for a result of Address. A file gets a URL on a private
// origin.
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
	if err := r.sandbox.startFileServer(); err != nil {
		return "", err
	}
	folders.Refused = sp.recordRefusedFile
	origin := files.Origin{Folder: folder, Handler: folders.Handler(folder)}
	defer r.lock()()
	host := sp.network.fileOrigins.Add(origin)
	u.Scheme, u.Host, u.Path, u.RawPath = "http", fmt.Sprintf("%s:%d", host, r.sandbox.fileServer.Port()), "/"+strings.TrimPrefix(path, "/"), ""
	return u.String(), nil
}
