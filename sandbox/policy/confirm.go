package policy

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"run-browser/internal/wire"
)

// ConfirmsEveryWrite reports whether every writing request needs approval in the space's logins, rather than only the risky ones.
func (p Policy) ConfirmsEveryWrite() bool { return p.everyWrite() != "" }

// everyWrite returns the rule that makes every write need approval, or "". It applies in full mode too.
func (p Policy) everyWrite() string {
	if len(p.Logins) == 0 {
		return ""
	}
	if p.Rules.Confirm.Value == wire.ConfirmEveryWrite {
		return `logins.confirm = "every-write", ` + p.Rules.Confirm.source()
	}
	for _, site := range p.Rules.sitesOf(p.Logins) {
		if site.Confirm.Value == wire.ConfirmEveryWrite {
			return site.section() + `.confirm = "every-write", ` + site.Confirm.source()
		}
	}
	if site := p.loanLimitedTo(wire.ConfirmEveryWrite); site != "" {
		return "every-write, " + chosenFor(site)
	}
	return ""
}

// loanLimitedTo returns a site for whose loan the user has made that choice, or "".
func (p Policy) loanLimitedTo(choice string) string {
	for _, site := range p.Logins {
		if p.LoanChoices[site] == choice {
			return site
		}
	}
	return ""
}

func chosenFor(site string) string { return "chosen by the user for the loan of " + site }

// GuardsRequests reports whether a page's request may need approval for what it does. In read-only mode no write gets that far.
func (p Policy) GuardsRequests() bool {
	return len(p.Logins) > 0 && (p.Mode() < Full || p.ConfirmsEveryWrite())
}

// RefusesWebSockets reports whether the space's pages may have no WebSocket, as its messages can't be paused.
func (p Policy) RefusesWebSockets() bool {
	return p.Mode() == ReadOnly || p.Acted && p.ConfirmsEveryWrite()
}

// PageRequest is what is known of a request that a page sends in a login.
type PageRequest struct {
	Method, Host string
	// Writes is set unless IsRead reports true for it.
	Writes bool
	// Risk completes the sentence "It may", and is empty if the request appears harmless.
	Risk string
	// Pattern is the same for all the requests that one standing grant covers.
	Pattern string
}

// Send decides whether a page may send a request in a login. The reason has nothing from the request's path or fields.
func (p Policy) Send(r PageRequest) Decision {
	key, what := fmt.Sprintf("request:%x", sha256.Sum256([]byte(r.Pattern))), fmt.Sprintf("a %.20s request to %s", r.Method, r.Host)
	if r.Risk != "" {
		what += " may " + r.Risk + ", which"
	}
	reason := fmt.Sprintf("%s needs approval while the space has a login (%s)", what, strings.Join(p.Logins, ", "))
	switch rule, mode := p.everyWrite(), p.mode(); {
	case !p.GuardsRequests():
	case r.Risk != "" && mode.Mode == ReadOnly:
		return mode.decide(Deny, "", what+" is denied in read-only mode")
	case rule != "" && (r.Risk != "" || r.Writes && p.Acted):
		return Decision{Verdict: Ask, Rule: rule, Reason: reason, Change: "approve it", Key: key}
	case r.Risk != "":
		return mode.decide(Ask, key, reason)
	}
	return allowed()
}

// LoanOptions returns what the user can choose for a loan of the site, strictest first. The last is what the config sets.
func (p Policy) LoanOptions(site string) []string {
	p.Logins, p.LoanChoices, p.ReadOnly = []string{site}, nil, false
	options := []string{wire.ConfirmReadOnly, wire.ConfirmEveryWrite, wire.ConfirmRisky, Full.String()}
	switch {
	case p.Mode() == ReadOnly:
		return options[:1]
	case p.ConfirmsEveryWrite():
		return options[:2]
	case p.Mode() == Guard:
		return options[:3]
	}
	return options
}
