// Package policy decides what a script may do. It does no I/O: callers bring
// the facts, and get back a Decision that says why.
package policy

import (
	"fmt"
	"slices"

	"run-browser/internal/wire"
)

// Verdict is the outcome of a decision. A lesser one is stricter, and the zero
// value refuses.
type Verdict int

// The verdicts, strictest first.
const (
	Deny Verdict = iota
	Ask
	Allow
)

// String returns the verdict as the config spells it.
func (v Verdict) String() string { return [...]string{"deny", "ask", "allow"}[v] }

// Mode is a column of the mode table. A lesser one is stricter.
type Mode int

// The modes, strictest first.
const (
	ReadOnly Mode = iota
	Guard
	Full
)

// String returns the mode as the config spells it.
func (m Mode) String() string { return [...]string{"read-only", "guard", "full"}[m] }

// Permission returns the mode as the preflight spells it.
func (m Mode) Permission() string { return [...]string{"read_only", "guard", "full"}[m] }

// Decision is a verdict with its grounds. Allow comes with none.
type Decision struct {
	Verdict Verdict
	// Rule names what decided, and where it is set.
	Rule string
	// Reason is one sentence, without its full stop.
	Reason string
	// Change says what a person could do about it; it completes "A person
	// can". It is empty for the Never list.
	Change string
	// Key names what an Ask is about. The same question always has the same
	// key, so that a grant can be tied to it.
	Key string
}

// Allowed reports whether the call may go ahead without a person.
func (d Decision) Allowed() bool { return d.Verdict == Allow }

// Err returns nil for Allow, and otherwise a *wire.Error whose code is Denied
// or ApprovalRequired. The caller adds the id of an ask.
func (d Decision) Err() error {
	if d.Allowed() {
		return nil
	}
	err := &wire.Error{
		Code:    wire.Denied,
		Message: fmt.Sprintf("%s [rule: %s]", d.Reason, d.Rule),
		Hint:    "No setting allows this.",
		Effect:  wire.None,
		Rule:    d.Rule,
	}
	if d.Verdict == Ask {
		err.Code = wire.ApprovalRequired
	}
	if d.Change != "" {
		err.Hint = "A person can " + d.Change + "."
	}
	return err
}

// Strictest returns the first of the strictest decisions; of none, Allow.
func Strictest(decisions ...Decision) Decision {
	strictest := allowed()
	for _, d := range decisions {
		if d.Verdict < strictest.Verdict {
			strictest = d
		}
	}
	return strictest
}

// Never returns a refusal that no setting lifts.
func Never(format string, args ...any) Decision {
	return Decision{Verdict: Deny, Rule: "never, in any mode", Reason: fmt.Sprintf(format, args...)}
}

func allowed() Decision { return Decision{Verdict: Allow} }

// Policy is the config's rules with all that narrows them for one run in one
// space. It is cheap to copy, and no method changes it.
type Policy struct {
	Rules *Rules
	// ReadOnly is the --read-only flag.
	ReadOnly bool
	// Only holds the layers that limit hosts. A host must match every one.
	Only []HostList
	// Logins are the sites whose login the space holds. They select the
	// [sites] layers and the table's "with a login" rows, and bind the space.
	Logins []string
	// Bound are the sites that the run is bound to, beyond Logins.
	Bound []string
	// Card says that a page of the space holds card details.
	Card bool
	// OwnPorts are the debugging, proxy and panel ports on this machine.
	OwnPorts []int
	// OwnHosts are debugging endpoints on other machines.
	OwnHosts []Pattern
}

// HostList is one layer that limits hosts. With no patterns it matches none.
type HostList struct {
	// Label names the layer in refusals, such as "--allow".
	Label    string
	Patterns []Pattern
	// Change completes "A person can"; if empty, it speaks of --allow.
	Change string
}

// Mode returns the mode in force: the strictest of the config's, the flag's,
// and that of each site whose login the space holds.
func (p Policy) Mode() Mode { return p.mode().Mode }

// modeInForce is a mode, where it comes from, and how a person can leave it.
type modeInForce struct {
	Mode
	source, change string
}

func (p Policy) mode() modeInForce {
	configured := p.Rules.Mode
	mode := modeInForce{configured.Value, configured.source(), "change mode in " + ConfigFile}
	for _, site := range p.Rules.sitesOf(p.Logins) {
		if site.Mode.Value < mode.Mode {
			mode = modeInForce{site.Mode.Value, site.Mode.source(), "change mode under [" + site.section() + "] in " + ConfigFile}
		}
	}
	if p.ReadOnly && mode.Mode > ReadOnly {
		mode = modeInForce{ReadOnly, "--read-only", "have this run without --read-only"}
	}
	return mode
}

// decide returns a decision of the mode table.
func (m modeInForce) decide(verdict Verdict, key, reason string) Decision {
	d := Decision{Verdict: verdict, Rule: fmt.Sprintf("%s mode, %s", m.Mode, m.source), Reason: reason, Change: m.change}
	if verdict == Ask {
		d.Key, d.Change = key, "approve it"
	}
	return d
}

// Login decides whether a space may borrow the login of host's site.
func (p Policy) Login(host string) Decision {
	canonical, err := CanonicalHost(host)
	if err != nil {
		return Never("%v", err)
	}
	site := Site(canonical)
	is := func(listed string) bool { return listed == site }
	return p.Rules.Logins.find("logins", is, is).decide("login:"+site, "the login for "+site)
}

// FileChange is what is known of a file before it is written.
type FileChange struct {
	// Path is absolute, with no symlinks.
	Path string
	// Code says that a program would run the file, or run what it names.
	Code bool
	// Instructions says that a coding agent would obey the file.
	Instructions bool
	// Foreign says that the file exists, and isn't as run left it.
	Foreign bool
}

// FileWrite decides on writing a file that lies in a writable folder.
func (p Policy) FileWrite(change FileChange) Decision {
	mode := p.mode()
	var what string
	switch {
	case mode.Mode == Full:
		return allowed()
	case change.Instructions:
		what = "which agents read as instructions"
	case change.Code:
		what = "which is code"
	case change.Foreign:
		what = "which replaces a file that run didn't write"
	default:
		return allowed()
	}
	if change.Foreign && (change.Code || change.Instructions) {
		what += " and replaces a file that run didn't write"
	}
	return mode.decide(Ask, "write:"+change.Path, fmt.Sprintf("writing %s, %s, needs approval", change.Path, what))
}

// bound returns the sites that the run may go to freely; none if it isn't bound.
func (p Policy) bound() []string {
	sites := slices.Concat(p.Logins, p.Bound)
	slices.Sort(sites)
	return slices.Compact(sites)
}
