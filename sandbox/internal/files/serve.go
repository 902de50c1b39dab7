package files

import (
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"run-browser/internal/wire"
)

const indexName = "index.html"

// Page returns the readable folder that contains a file, and the file's unescaped URL path on that folder's Handler. A
// path to a folder means its index.html.
func (f Folders) Page(file string) (folder, urlPath string, err error) {
	if _, target, err := f.resolveAndCheck(file); err == nil && isFolder(target) {
		file = filepath.Join(file, indexName)
	}
	resolved, err := f.Resolve(file)
	if err != nil {
		return "", "", err
	}
	at, err := f.readable(resolved)
	return at.folder, "/" + at.name, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Handler serves a folder that Page returned, but only the files that Open would open. It doesn't list folders, or
// follow a link that leads out of this one.
func (f Folders) Handler(folder string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "files can only be read", http.StatusMethodNotAllowed)
			return
		}
		clean := path.Clean("/" + r.URL.Path)
		name := filepath.Join(folder, clean)
		if strings.HasSuffix(r.URL.Path, "/") {
			name = filepath.Join(name, indexName)
		}
		at, err := f.readable(name)
		switch {
		case wire.HasCode(err, wire.Denied), err == nil && !contains(folder, at.path):
			if f.Refused != nil {
				f.Refused(name)
			}
			http.Error(w, "pages may not read this file", http.StatusForbidden)
		case err != nil:
			http.NotFound(w, r)
		case isFolder(at.path) && !strings.HasSuffix(r.URL.Path, "/"):
			slashed := url.URL{Path: strings.TrimSuffix(clean, "/") + "/", RawQuery: r.URL.RawQuery}
			http.Redirect(w, r, slashed.String(), http.StatusFound)
		default:
			at.serve(w, r)
		}
	})
}

func (at allowedPath) serve(w http.ResponseWriter, r *http.Request) {
	file, err := at.open()
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer func() { _ = file.Close() }()
	// Go labels all text UTF-8, which would overrule a page's own <meta charset>.
	if kind, _, labelled := strings.Cut(mime.TypeByExtension(filepath.Ext(at.given)), ";"); labelled && !startsAsUTF8(file) {
		w.Header().Set("Content-Type", kind)
	}
	http.ServeContent(w, r, at.given, time.Time{}, file)
}

func startsAsUTF8(file io.ReaderAt) bool {
	head := make([]byte, 64<<10)
	n, _ := file.ReadAt(head, 0)
	for cut := 0; n == len(head) && cut < utf8.UTFMax; cut++ { // the last character may be cut short
		if utf8.Valid(head[:n-cut]) {
			return true
		}
	}
	return utf8.Valid(head[:n])
}
