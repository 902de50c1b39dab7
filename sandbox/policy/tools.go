package policy

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Class is a kind of effect that a helper or a CDP method has.
type Class string

// The classes, as [tools] spells them.
const (
	Read     Class = "read"
	Navigate Class = "navigate"
	Input    Class = "input"
	Script   Class = "script"
	Fetch    Class = "fetch"
	File     Class = "file"
)

// Classes returns every class.
func Classes() []Class { return []Class{Read, Navigate, Input, Script, Fetch, File} }

// Tool decides on a helper, or on a CDP method that a script sends with cdp(). For a method, pass only the method's
// name, as a rule on "cdp" covers it. Don't call it for the methods that a helper sends to do its own work.
func (p Policy) Tool(name string, classes ...Class) Decision {
	d := p.listedTool(name, classes).decide("tool:"+name, name)
	if mode := p.mode(); mode.Mode == ReadOnly && slices.Contains(classes, Input) {
		return Strictest(d, mode.decide(Deny, "", name+" sends input, which read-only mode denies"))
	}
	return d
}

// NamedTool decides on a helper that has no class, such as one that chooses a space. Only an entry with its name
// applies to it, and tools.default doesn't.
func (p Policy) NamedTool(name string) Decision {
	if found := p.listedTool(name, nil); found.listed() {
		return found.decide("tool:"+name, name)
	}
	return allowed()
}

func (p Policy) listedTool(name string, classes []Class) finding {
	tools := p.Rules.Tools
	isUnlisted := func(class Class) bool {
		return !slices.ContainsFunc(tools.Allow, func(s Setting[string]) bool { return s.Value == string(class) })
	}
	restricts := func(entry string) bool {
		return slices.Contains(classes, Class(entry)) || covers(entry, name)
	}
	permits := func(entry string) bool {
		return names(entry, name) || slices.Contains(classes, Class(entry)) && !slices.ContainsFunc(classes, isUnlisted)
	}
	return tools.find("tools", restricts, permits)
}

// Action is something that the mode allows, denies or asks about.
type Action string

// The actions. Each reads as the subject of a sentence.
const (
	SendInput     Action = "input"
	ChangePage    Action = "page-changing code"
	RawInput      Action = "raw input by cdp()"
	WritingFetch  Action = "a writing browserFetch"
	Consequential Action = "paying, posting, sending, deleting or signing out"
	SubmitCard    Action = "submitting card details"
)

// Act decides on an action by the mode. The caller adds the origin and the control to the Key of an Ask.
//
// Code that changes a page can click and type, so the deny and ask lists of [tools] apply to ChangePage as they do to
// input.
func (p Policy) Act(action Action) Decision {
	mode, key := p.mode(), "act:"+string(action)
	d := allowed()
	switch {
	case mode.Mode == ReadOnly:
		d = mode.decide(Deny, "", fmt.Sprintf("%s is denied in read-only mode", action))
	case mode.Mode == Full || action == SendInput:
	case action == SubmitCard:
		d = mode.decide(Ask, key, fmt.Sprintf("%s needs approval", action))
	case len(p.Logins) > 0:
		d = mode.decide(Ask, key, fmt.Sprintf("%s needs approval while the space has a login (%s)", action, strings.Join(p.Logins, ", ")))
	case p.Card && action != Consequential:
		d = mode.decide(Ask, key, fmt.Sprintf("%s needs approval while a page contains card details, which it could submit", action))
	}
	if action == ChangePage {
		if found := p.listedTool(pageCode, []Class{Input}); found.listed() {
			return Strictest(d, found.decide(key, "page-changing code, which could send input,"))
		}
	}
	return d
}

// Request decides on a request's method; Host decides on where it goes.
func (p Policy) Request(method string, u *url.URL) Decision {
	mode := p.mode()
	if mode.Mode == ReadOnly && (u.Scheme == "ws" || u.Scheme == "wss") {
		return mode.decide(Deny, "", fmt.Sprintf("a WebSocket to %s could write, and is denied in read-only mode", u.Host))
	}
	if p.RefusesWebSockets() && (u.Scheme == "ws" || u.Scheme == "wss") {
		return Decision{
			Verdict: Deny, Rule: p.everyWrite(), Change: `choose "risky" instead`,
			Reason: fmt.Sprintf("a WebSocket to %s could write, and its messages can't be paused for approval", u.Host),
		}
	}
	if mode.Mode > ReadOnly || p.IsRead(method, u) {
		return allowed()
	}
	d := mode.decide(Deny, "", fmt.Sprintf("a %s request to %s is denied in read-only mode", method, u.Host))
	if len(p.Logins) > 0 && strings.EqualFold(method, http.MethodPost) {
		d.Change += ", or add its path to the site's read_posts"
	}
	return d
}

// IsRead reports whether a request counts as a read, by its method or because it is among the read_posts of a site
// whose login the space has. u must come from ParseURL.
func (p Policy) IsRead(method string, u *url.URL) bool {
	switch strings.ToUpper(method) {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return true
	case http.MethodPost:
		return slices.ContainsFunc(p.Rules.sitesOf(p.Logins), func(site SiteRules) bool {
			return within(u.Hostname(), site.Host) && slices.Contains(Values(site.ReadPosts), u.EscapedPath())
		})
	default:
		return false
	}
}
