package guard

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// Page is what earlier input in a tab's page means for later input. The zero value is that of a new page.
type Page struct {
	// Last is the latest input, which an approval request names as the likely cause of a request.
	Last Step
	// Live is set if the page has offered to unpublish what it shows.
	Live bool
	// FieldFacts are those of the latest input's document.
	FieldFacts risk.FieldFacts
	// approved is the risk of the last control, which the user allowed. One dialog that confirms the same risk needs
	// no second approval.
	approved risk.Kind
}

// Step is input to a control.
type Step struct{ Role, Name, Key, Question string }

// Input is input that is about to reach a control.
type Input struct {
	How     risk.Operation
	Control risk.Control
	// Around describes the control's form and page.
	Around risk.Page
	// CardInTab is set if any document of the tab contains card details.
	CardInTab bool
}

// Matters reports whether input could need approval, or bear on a later request. Other input needs no CheckInput.
func Matters(p policy.Policy, how risk.Operation, c risk.Control) bool {
	hasCard := p.Card || c.Stakes.IsCard || c.Stakes.Form != nil && c.Stakes.Form.Card
	return how != risk.Pointing && (len(p.Logins) > 0 || hasCard && c.IsOperatedBy(how))
}

// approvedFor returns the approved risk that a control could confirm. After a control in a dialog, one with a risky name is
// a step of its own, as the dialog may list several things to delete.
func (p *Page) approvedFor(c risk.Control) risk.Kind {
	if p.Last.Question != "" && !risk.GoesAhead(c.Name) {
		return risk.None
	}
	return p.approved
}

// NeedsAround reports whether CheckInput would use the input's Around, which costs a round trip to the page.
func (p *Page) NeedsAround(in Input) bool {
	kind := in.Control.Kind(in.How, p.approvedFor(in.Control))
	return in.Control.IsOperatedBy(in.How) && (kind != risk.None || in.Control.SubmitsCard(kind, in.CardInTab))
}

// CheckInput decides on input. It ends the pass of the previous step, unless the control confirms that step in a dialog.
// Call NoteAllowed if the input goes ahead.
func (s *State) CheckInput(p policy.Policy, page *Page, in Input) (risk.Kind, policy.Decision) {
	c, approved := in.Control, page.approvedFor(in.Control)
	if c.Confirms(approved) {
		s.pass.renew()
	} else {
		s.EndPass()
	}
	*page = Page{Last: Step{c.Role, c.Name, c.Key, c.Stakes.Question}, Live: page.Live || c.Stakes.Live, FieldFacts: c.Stakes.FieldFacts}
	if !c.IsOperatedBy(in.How) {
		return risk.None, allow
	}
	switch kind := c.Kind(in.How, approved); {
	case c.SubmitsCard(kind, in.CardInTab):
		return risk.Pay, p.Act(policy.SubmitCard)
	case kind != risk.None && !c.OnlyOpens(in.How, in.Around):
		return kind, decideStep(p, kind, c.Describe())
	}
	return risk.None, allow
}

// CheckDialog decides on accepting a dialog, by what it asks. The kind is None if accepting is no step of its own.
func (s *State) CheckDialog(p policy.Policy, page *Page, question string) (risk.Kind, policy.Decision) {
	kind, approved := risk.OfQuestion(question), page.approved
	page.Last.Question, page.approved = question, risk.None
	switch {
	case kind == risk.None || kind == approved:
		if approved != risk.None {
			s.pass.renew()
		}
		return risk.None, allow
	case p.Card && kind == risk.Pay:
		return kind, p.Act(policy.SubmitCard)
	case len(p.Logins) == 0 && !p.Card:
		return risk.None, allow
	}
	return kind, decideStep(p, kind, fmt.Sprintf("accepting %q", question))
}

// NoteAllowed records a step that goes ahead. If the user had to approve it, its requests need no second approval.
func (s *State) NoteAllowed(p policy.Policy, page *Page, kind risk.Kind, decision policy.Decision) {
	page.approved = kind
	if !decision.Allowed() {
		s.pass = pass{until: time.Now().Add(passLifetime), once: p.ConfirmsEveryWrite()}
	}
}

// NoteRawInput records that a script's own code or input, which no control describes, is about to reach the page.
func (s *State) NoteRawInput(page *Page) {
	s.EndPass()
	*page = Page{Live: page.Live, FieldFacts: page.FieldFacts}
}

// CheckVisit decides on sending a login's cookies to a URL, which may appear to sign out or delete something.
func CheckVisit(p policy.Policy, u *url.URL) policy.Decision {
	if !slices.Contains(p.Logins, policy.Site(u.Hostname())) {
		return allow
	}
	if kind := risk.OfURL(u); kind != risk.None {
		return decideStep(p, kind, "opening "+u.RequestURI())
	}
	return allow
}

// decideStep decides on a step that appears to have that kind of risk. Its reason names the step.
func decideStep(p policy.Policy, kind risk.Kind, step string) policy.Decision {
	decision := p.Act(policy.Consequential)
	decision.Reason = strings.Replace(decision.Reason, string(policy.Consequential), fmt.Sprintf("%.120s may %s, which", step, kind), 1)
	return decision
}
