// Package risk guesses whether a step is consequential, such as one that pays, posts or deletes. It judges a control
// by its name, with the words in words.txt, and a request by its method, path and fields, with those in
// request_words.go. Both are heuristics.
package risk

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// Kind is what a control or a request would do, as a verb for a prompt.
type Kind string

// The kinds.
const (
	None           Kind = ""
	Pay            Kind = "pay"
	Post           Kind = "post"
	Send           Kind = "send"
	Delete         Kind = "delete"
	SignOut        Kind = "sign out"
	ChangePassword Kind = "change password"
)

// The kinds that only a request can have.
const (
	ChangeAccess   Kind = "change who has access"
	ChangeEmail    Kind = "change an e-mail address"
	ChangeSettings Kind = "change settings"
	ChangeCode     Kind = "install or run code"
	// Change is the kind of any other known verb, and of a link that has a token and an action that we don't know.
	Change Kind = "change something"
	// Unreadable is the kind of a request whose body can't be read.
	Unreadable Kind = "do anything, as its body can't be read"
)

// longestLabel is the most words that a label has. A longer name is a title, unless it is on a button.
const longestLabel = 5

// Of guesses the risk of activating a control, from its accessible name and ARIA role. Pass a link that leads nowhere
// (href="#" or javascript:) as a "button", and an unknown role as "".
func Of(name, role string) Kind {
	var button, opener bool
	switch role {
	case "textbox", "searchbox", "combobox", "spinbutton", "slider", "checkbox", "radio", "tab", "heading":
		return None
	case "button", "menuitem":
		button = true
	case "link", "row", "cell", "gridcell", "listitem", "treeitem", "option", "article":
		opener = true
	}
	words := vocabulary()
	label := words.read(name, button)
	if !button && (label.length > longestLabel || label.question) || words.lists["title"].matches(label.whole) {
		return None
	}
	for _, clause := range label.clauses {
		if words.lists["harmless"].matches(clause) {
			continue
		}
		for _, kind := range []Kind{ChangePassword, SignOut, Pay, Delete, Post, Send} {
			if words.lists[string(kind)].matches(clause) || !opener && words.lists[string(kind)+" button"].matches(clause) {
				return kind
			}
		}
	}
	return None
}

// OfField guesses the risk of pressing Enter in a text field, from its name or placeholder. It returns Send for a
// message or comment box, and otherwise None.
func OfField(name string) Kind {
	words := vocabulary()
	label := words.read(name, false).whole
	if words.lists["composer"].matches(label) && !words.lists["search"].matches(label) {
		return Send
	}
	return None
}

// OfURL guesses the risk of opening a URL. It returns SignOut for /logout, Delete for /items/7/delete, either of them
// for ?action=…, and otherwise None.
func OfURL(target *url.URL) Kind {
	words := vocabulary()
	in := func(list, text string) bool { return words.lists[list].matches(phrase(tokens(text))) }
	query := target.Query()
	for key, values := range query {
		switch {
		case in("url sign out", key), in("url action", key) && in("url sign out", values[0]):
			return SignOut
		case in("url action", key) && in("url delete action", values[0]):
			return Delete
		}
	}
	route := target.Path
	if fragment := strings.TrimPrefix(target.Fragment, "!"); strings.HasPrefix(fragment, "/") {
		route += fragment
	}
	segments := strings.FieldsFunc(route, func(r rune) bool { return r == '/' })
	isID := func(text string) bool { return strings.ContainsAny(text, "0123456789") }
	for i, segment := range segments {
		segment, _, _ = strings.Cut(segment, ";")
		if in("url extension", path.Ext(segment)) {
			segment = strings.TrimSuffix(segment, path.Ext(segment))
		}
		switch {
		case in("url reading", segment):
			return None
		case in("url sign out", segment):
			return SignOut
		case in("url delete", segment) && (query.Has("id") || slices.ContainsFunc(segments[max(i-1, 0):min(i+2, len(segments))], isID)):
			return Delete
		}
	}
	return None
}
