package risk

import (
	"net/http"
	"slices"
	"strings"
)

// segments are the parts of a request's path that aren't ids.
type segments []words

func (a *Assessment) path() (parts segments) {
	path := a.request.URL.Path
	for _, field := range a.Fields {
		// Without rewriting rules, a framework passes its route in the query.
		if wordsOf(field.Name).endsWith(list("route")) {
			path += "/" + field.Value
		}
	}
	// A batch may name its calls with commas between them.
	for _, segment := range strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == ',' }) {
		w := wordsOf(segment)
		isID := identifier().MatchString(segment) ||
			strings.ContainsAny(segment, "0123456789") && verbKind(w) == None && nounKind(w) == None && !w.has(readingVerbs)
		if len(w) > 0 && !isID {
			parts = append(parts, w)
		}
	}
	return parts
}

// fromEnd returns the segment that has n others after it, or nil.
func (s segments) fromEnd(n int) words {
	if n >= len(s) {
		return nil
	}
	return s[len(s)-1-n]
}

func (s segments) last() words { return s.fromEnd(0) }

// without leaves out the last segments while they are in the set.
func (s segments) without(set words) segments {
	for len(s) > 1 && s.last().is(set) {
		s = s[:len(s)-1]
	}
	return s
}

// fillers say nothing of what is changed. In /repos/x/issues/new, the noun comes before one.
var fillers = list("new create submit add edit update save action confirm complete")

// noun returns the segment that names what the request changes.
func (s segments) noun() words { return s.without(fillers).last() }

// namesTrifle reports whether the path is that of a thing of no consequence, or of an item in one.
func (s segments) namesTrifle() bool {
	return s.without(slices.Concat(fillers, list("item items line lines delete remove"))).last().has(trifles)
}

// verbKind returns the kind of a write's verb, which is usually in one of the last two segments.
func (s segments) verbKind() Kind {
	if s.fromEnd(1).has(cartWords) && s.last().is(checkoutWords) {
		return Pay
	}
	trimmed := s.without(list("new create submit"))
	kind := verbKind(trimmed.last())
	// In /trash/list, the first is a noun.
	if kind == None && !trimmed.last().startsWith(readingVerbs) {
		kind = verbKind(trimmed.fromEnd(1))
	}
	// The path of a file may follow the verb.
	if kind == None && slices.ContainsFunc(s, func(w words) bool { return w.is(list("delete remove destroy")) }) {
		kind = Delete
	}
	if kind == Delete && s.namesTrifle() {
		return None
	}
	return kind
}

// placeKind returns the kind of a write that goes somewhere among the settings, or to a named member or key.
func (s segments) placeKind(method string) Kind {
	switch {
	case (method == http.MethodPut || method == http.MethodPatch) && nounKind(s.fromEnd(1)) == ChangeAccess:
		return ChangeAccess
	case slices.ContainsFunc(s, func(w words) bool { return w.is(settingsWords) }):
		return ChangeSettings
	}
	return None
}
