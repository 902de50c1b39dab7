package sandbox

import (
	"context"
	"fmt"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// These types describe the input that CheckInput checks.
type (
	Control    = risk.Control
	Stakes     = risk.Stakes
	FormStakes = risk.FormStakes
	Operation  = risk.Operation
)

// The operations.
const (
	Pointing = risk.Pointing
	Editing  = risk.Editing
	Pressing = risk.Pressing
	Entering = risk.Entering
	Sending  = risk.Sending
	Deleting = risk.Deleting
)

// riskState is what earlier input in a tab means for later input.
type riskState struct {
	// cards are the documents that contain card details.
	cards []*document
	// approved is the risk of the last control, which the user allowed. One dialog of that page that confirms
	// the same risk needs no second approval.
	approved risk.Kind
	// last is the latest input, which an approval request names as the likely cause of a request.
	last step
	// live is the tab's page, if it has offered to unpublish what it shows.
	live *document
}

// step is input to a control, while the tab showed that document.
type step struct {
	document                  *document
	role, name, key, question string
}

func (s *riskState) hasCardLocked() bool {
	return slices.ContainsFunc(s.cards, func(d *document) bool { return !d.gone })
}

func (sp *space) hasCardLocked() bool {
	return slices.ContainsFunc(sp.tabs, func(t *tab) bool { return t.risk.hasCardLocked() })
}

// NoteCard records that the document contains card details, or is about to. From then on, anything that could submit
// them needs approval, in any frame and by any route.
func (d Document) NoteCard() {
	t := d.Frame.Tab
	defer t.run.lock()()
	s := &t.tab.risk
	s.cards = slices.DeleteFunc(s.cards, func(other *document) bool { return other.gone || other == d.document })
	s.cards = append(s.cards, d.document)
}

// CheckInput checks input to a control of the document, just before the input is sent. If it needs the values around the
// control, it calls describe with a pointer to decode the page code's describeForm into.
func (d Document) CheckInput(ctx context.Context, how Operation, control Control, describe func(result any) error) error {
	t, stakes := d.Frame.Tab, control.Stakes
	if stakes.CardOnPage || stakes.IsCard && how != Pointing {
		d.NoteCard()
	}
	p := t.run.Policy()
	if len(p.Bound) > 0 {
		if err := t.checkForeignPage(ctx); err != nil {
			return err
		}
	}
	if stakes.IsPassword && how != Pointing {
		t.StopWritingBack()
	}
	hasCard := p.Card || stakes.IsCard || stakes.Form != nil && stakes.Form.Card
	if how == Pointing || len(p.Logins) == 0 && (!hasCard || !control.IsOperatedBy(how)) {
		return nil
	}
	var page risk.Page
	if err := describe(&page); err != nil {
		return err
	}

	unlock := t.run.lock()
	cardInTab, approved := t.tab.risk.hasCardLocked(), t.tab.takeApprovedLocked()
	t.tab.beginStepLocked(control, page, approved)
	unlock()
	if !control.IsOperatedBy(how) {
		return nil
	}
	kind, decision := control.Kind(how, approved), allow
	switch {
	case control.SubmitsCard(kind, cardInTab):
		kind, decision = risk.Pay, p.Act(policy.SubmitCard)
	case kind != risk.None && control.OnlyOpens(how, page):
		kind = risk.None
	case kind != risk.None:
		decision = decideRiskyStep(p, kind, control.Describe())
	}
	if !decision.Allowed() {
		form := page.Assess(stakes)
		subject := Subject{Origin: policy.Origin(d.Frame.URL()), Role: control.Role, Name: control.Name, Box: stakes.Box, values: form.Values()}
		unlock := t.run.lock()
		subject.review = t.tab.space.reviewOfLocked(form)
		unlock()
		subject.URL, subject.review.Key, subject.review.Question = stakes.Href, control.Key, stakes.Question
		if err := t.Decide(ctx, decision, subject); err != nil {
			return err
		}
	}
	t.noteRiskyStep(kind, stakes.Form != nil && stakes.Form.Password, decision)
	return nil
}

// takeApprovedLocked returns the risk that the user has approved in the tab's page, and forgets it.
func (t *tab) takeApprovedLocked() (approved risk.Kind) {
	if t.risk.last.document == t.main.document {
		approved = t.risk.approved
	}
	t.risk.approved = risk.None
	return approved
}

// beginStepLocked ends the pass of the previous step, unless the control confirms that step in a dialog.
func (t *tab) beginStepLocked(control Control, page risk.Page, approved risk.Kind) {
	if pass := &t.space.guard.pass; control.Confirms(approved) {
		pass.Renew()
	} else {
		*pass = approval.Pass{}
	}
	t.risk.last = step{t.main.document, control.Role, control.Name, control.Key, control.Stakes.Question}
	if page.Live {
		t.risk.live = t.main.document
	}
}

// noteRiskyStep records a step that may go ahead. If the user had to approve it, its requests need no second approval.
func (t Tab) noteRiskyStep(kind risk.Kind, sendsPassword bool, decision policy.Decision) {
	defer t.run.lock()()
	sp := t.tab.space
	t.tab.risk.approved = kind
	if !decision.Allowed() {
		sp.guard.pass = approval.PassForInput(sp.policy.ConfirmsEveryWrite())
	}
	if kind == risk.SignOut || sendsPassword {
		sp.logins.StopWritingBack()
	}
}

// checkDialogAccept checks accepting the tab's dialog, by what the dialog asks.
func (t Tab) checkDialogAccept(ctx context.Context) error {
	unlock := t.run.lock()
	dialog, approved, kind := t.tab.dialog, t.tab.takeApprovedLocked(), risk.None
	if dialog != nil {
		t.tab.risk.last.question, kind = dialog.Message, risk.OfQuestion(dialog.Message)
	}
	confirms := kind == risk.None || kind == approved
	if confirms && approved != risk.None {
		t.tab.space.guard.pass.Renew()
	}
	unlock()
	p := t.run.Policy()
	if confirms || len(p.Logins) == 0 && !p.Card {
		return nil
	}
	decision := decideRiskyStep(p, kind, fmt.Sprintf("accepting %q", dialog.Message))
	if p.Card && kind == risk.Pay {
		decision = p.Act(policy.SubmitCard)
	}
	if err := t.Decide(ctx, decision, Subject{Role: dialog.Type, Name: dialog.Message, review: wire.Review{Question: dialog.Message}}); err != nil {
		return err
	}
	t.noteRiskyStep(risk.None, kind == risk.SignOut, decision)
	return nil
}
