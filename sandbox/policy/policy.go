// Package policy decides what a script may do. It does no I/O: callers pass in the facts, and get back a Decision with
// its reason.
package policy

import (
	"fmt"
	"slices"

	"run-browser/internal/wire"
)

// Verdict is the outcome of a decision. A lower value is stricter, and the zero value refuses.
type Verdict int

// The verdicts, strictest first.
const (
	Deny Verdict = iota
	Ask
	Allow
)

// String returns the verdict as the config spells it.
func (v Verdict) String() string { return [...]string{"deny", "ask", "allow"}[v] }

// Mode is the overall level of permission. A lower value is stricter.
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

// Decision is a verdict with its reason. An Allow has no reason.
type Decision struct {
	Verdict Verdict
	// Rule names what decided, and where it is set.
	Rule string
	// Reason is one sentence, without its full stop.
	Reason string
	// Change says what the user could do about it, and completes the sentence "The user can". It is empty if no setting
	// helps.
	Change string
	// Key names what an Ask is about. The same question always has the same
	// key, so that a grant can be tied to it.
	Key string
}

// Allowed reports whether the call may go ahead without approval.
func (d Decision) Allowed() bool { return d.Verdict == Allow }

// Err returns nil for Allow, and otherwise a *wire.Error whose code is Denied or ApprovalRequired. The caller adds the
// id of the approval request.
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
		err.Hint = "The user can " + d.Change + "."
	}
	return err
}

// Strictest returns the strictest decision, and the first one if there is a tie. With no decisions it returns Allow.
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

// Policy is the config's rules, plus everything that narrows them for one run in one space. It is cheap to copy, and no
// method changes it.
type Policy struct {
	Rules *Rules
	// ReadOnly is the --read-only flag.
	ReadOnly bool
	// Only has the lists that limit hosts. A host must match every list.
	Only []HostList
	// Logins are the sites whose login the space has. They select the [sites] sections, turn on the rules for logins,
	// and limit the space to those sites.
	Logins []string
	// Bound are the sites of all the logins that the run has used, in any space.
	Bound []string
	// Card is set if a page of the space contains card details.
	Card bool
	// LoanChoices has the limit that the user chose for the loan of each site.
	LoanChoices map[string]string
	// Acted is set once a script has sent input or code to the space's pages in a login.
	Acted bool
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
	// Change completes the sentence "The user can". If it is empty, the advice is about --allow.
	Change string
}

// Mode returns the mode in force. That is the strictest among the config, the flag, and the sites whose login the space
// has.
func (p Policy) Mode() Mode { return p.mode().Mode }

// modeInForce is a mode, where it is set, and how the user can change it.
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
	for limit, choice := range [...]string{ReadOnly: wire.ConfirmReadOnly, Guard: wire.ConfirmRisky} {
		if site := p.loanLimitedTo(choice); site != "" && Mode(limit) < mode.Mode {
			mode = modeInForce{Mode(limit), chosenFor(site), "choose otherwise for a new loan, after returnLogin()"}
		}
	}
	if p.ReadOnly && mode.Mode > ReadOnly {
		mode = modeInForce{ReadOnly, "--read-only", "have this run without --read-only"}
	}
	return mode
}

// decide returns a decision that names the mode as its rule.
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

// FileWrite decides on writing a file inside a writable folder.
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

// bound returns the sites that the run's logins limit it to. It is empty for a run without logins.
func (p Policy) bound() []string {
	sites := slices.Concat(p.Logins, p.Bound)
	slices.Sort(sites)
	return slices.Compact(sites)
}
