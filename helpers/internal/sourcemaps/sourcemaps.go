// Package sourcemaps converts positions in a page's scripts to positions in the files that they were built from.
package sourcemaps

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-sourcemap/sourcemap"

	"run-browser/internal/plain"
)

const (
	// MaxSize is the size in bytes of the largest source map.
	MaxSize = 16 << 20
	// maxScripts limits how many scripts one Mapper reads.
	maxScripts = 30
)

// Mapper reads each script's source map when a position in it is first asked for.
type Mapper struct {
	// Script returns a script's text, and its SourceMap header if it has one. It returns nil for an unknown script.
	Script func(address string) (text []byte, header string)
	// Fetch returns a source map, or nil. The address is always on the origin of the script.
	Fetch func(address string) []byte

	maps map[string]*loadedMap
}

type loadedMap struct {
	*sourcemap.Consumer
	// base is the URL that the names of sources are relative to.
	base *url.URL
}

// Position is a place in a file. Lines and columns count from 1.
type Position struct {
	URL          string
	Line, Column int64
}

// Original returns where a position came from, or the position itself if that isn't known.
func (m *Mapper) Original(at Position) (original Position) {
	// The library panics on a map whose indexes are out of range.
	defer func() {
		if recover() != nil {
			original = at
		}
	}()
	if at.Line == 0 {
		return at
	}
	loaded, tried := m.maps[at.URL]
	if !tried && len(m.maps) < maxScripts {
		if m.maps == nil {
			m.maps = map[string]*loadedMap{}
		}
		m.maps[at.URL] = nil
		loaded = m.load(at.URL)
		m.maps[at.URL] = loaded
	}
	if loaded == nil {
		return at
	}
	source, _, line, column, found := loaded.Source(int(at.Line), int(at.Column-1))
	if !found || source == "" {
		return at
	}
	if resolved, err := loaded.base.Parse(source); err == nil {
		source = resolved.String()
	}
	return Position{plain.Line(source, 300), int64(line), int64(column + 1)}
}

var positionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://\S+):(\d+):(\d+)\b`) })

// Text converts each URL:line:column in a text, such as a stack.
func (m *Mapper) Text(text string) string {
	return positionPattern().ReplaceAllStringFunc(text, func(written string) string {
		parts := positionPattern().FindStringSubmatch(written)
		line, _ := strconv.ParseInt(parts[2], 10, 32)
		column, _ := strconv.ParseInt(parts[3], 10, 32)
		at := Position{parts[1], line, column}
		if original := m.Original(at); original != at {
			return fmt.Sprintf("%s:%d:%d", original.URL, original.Line, original.Column)
		}
		return written
	})
}

func (m *Mapper) load(address string) *loadedMap {
	base, err := url.Parse(address)
	if err != nil {
		return nil
	}
	text, header := m.Script(address)
	link := cmp.Or(header, linkIn(text))
	var data []byte
	if strings.HasPrefix(link, "data:") {
		data = decodeDataURL(link)
	} else if target, err := base.Parse(link); link != "" && err == nil && target.Scheme == base.Scheme && target.Host == base.Host {
		// A page must not be able to make us fetch from a host that it couldn't reach itself.
		data, base = m.Fetch(target.String()), target
	}
	if len(data) > MaxSize {
		return nil
	}
	consumer, err := sourcemap.Parse("", bytes.TrimPrefix(data, []byte(")]}'")))
	if err != nil {
		return nil
	}
	return &loadedMap{consumer, base}
}

// linkIn returns the URL in a script's last sourceMappingURL comment.
func linkIn(script []byte) string {
	const comment = "//# sourceMappingURL="
	start := bytes.LastIndex(script, []byte(comment))
	if start < 0 {
		return ""
	}
	link, _, _ := bytes.Cut(script[start+len(comment):], []byte("\n"))
	return string(bytes.TrimSpace(link))
}

// decodeDataURL returns nil if the URL is malformed.
func decodeDataURL(link string) []byte {
	kind, content, _ := strings.Cut(link, ",")
	if strings.HasSuffix(kind, ";base64") {
		data, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(content, "="))
		return data
	}
	text, _ := url.PathUnescape(content)
	return []byte(text)
}
