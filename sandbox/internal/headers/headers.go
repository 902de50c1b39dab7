// Package headers checks the HTTP headers that a script gives, and adds them to a page's requests.
package headers

import (
	"maps"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"golang.org/x/net/http/httpguts"

	"run-browser/internal/wire"
)

const maxBytes = 32 << 10

// Fields maps header names to values. Names are compared without regard to case.
type Fields map[string]string

// Get returns a header's value, or "".
func (f Fields) Get(name string) string {
	for other, value := range f {
		if strings.EqualFold(other, name) {
			return value
		}
	}
	return ""
}

// With returns a copy in which the added headers replace those of the same name.
func (f Fields) With(added Fields) Fields {
	merged := Fields{}
	for _, fields := range []Fields{f, added} {
		for name, value := range fields {
			maps.DeleteFunc(merged, func(other, _ string) bool { return strings.EqualFold(other, name) })
			merged[name] = value
		}
	}
	return merged
}

// Override returns the headers for Fetch.continueRequest, or nil if none are added. The browser applies them to one hop
// of a redirect only, and adds the cookies itself.
func (f Fields) Override(added Fields) []*fetch.HeaderEntry {
	if len(added) == 0 {
		return nil
	}
	return slices.DeleteFunc(f.With(added).Entries(), func(entry *fetch.HeaderEntry) bool { return strings.EqualFold(entry.Name, "cookie") })
}

// Public returns the headers that a script may see, with lower-case names.
func (f Fields) Public() Fields {
	public := Fields{}
	for name, value := range f {
		if name = strings.ToLower(name); name != "cookie" && !strings.HasSuffix(name, "authorization") {
			public[name] = value
		}
	}
	return public
}

// Entries returns the headers in CDP's form, sorted by name.
func (f Fields) Entries() (entries []*fetch.HeaderEntry) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entries = append(entries, &fetch.HeaderEntry{Name: name, Value: f[name]})
	}
	return entries
}

// Check returns an error if the headers are not valid HTTP. The error never quotes a value.
func (f Fields) Check() error {
	size := 0
	for name, value := range f {
		switch size += len(name) + len(value); {
		case size > maxBytes:
			return wire.Errorf(wire.Limit, "the headers are larger than %d KiB", maxBytes>>10)
		case !httpguts.ValidHeaderFieldName(name):
			return wire.Errorf(wire.BadArgument, "%.60q is not a valid header name", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return wire.Errorf(wire.BadArgument, "the value of the header %.60q contains a line break or a control character", name)
		}
	}
	return nil
}

// reserved are the request headers that would change which host, method or body the rules have decided on, or that
// the browser manages itself.
var reserved = []string{
	"host", "connection", "content-length", "cookie2", "keep-alive", "set-cookie", "te", "trailer", "transfer-encoding", "upgrade",
	"x-http-method", "x-http-method-override", "x-method-override",
}

// CheckForRequest is like Check, and also refuses the headers that a script may not add to a request.
func (f Fields) CheckForRequest() error {
	for name := range f {
		switch lower := strings.ToLower(name); {
		case lower == "cookie":
			return wire.Errorf(wire.BadArgument, "the Cookie header can't be set").WithHint("Use setCookies([{ name, value, url }]).")
		case slices.Contains(reserved, lower) || strings.HasPrefix(lower, "proxy-"):
			return wire.Errorf(wire.BadArgument, "the header %.60q can't be set, because it controls how the request is sent", name)
		}
	}
	return f.Check()
}
