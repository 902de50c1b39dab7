package sandbox

import (
	"context"
	"fmt"
	"slices"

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
	// approved is the risk of the last control, which the user allowed. A confirmation dialog that the control opens
	// needs no second approval.
	approved risk.Kind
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

// CheckInput checks input to a control of the document, just before the input is sent.
func (d Document) CheckInput(ctx context.Context, how Operation, control Control) error {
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
	if !control.IsOperatedBy(how) || len(p.Logins) == 0 && !p.Card && !stakes.IsCard && (stakes.Form == nil || !stakes.Form.Card) {
		return nil
	}

	unlock := t.run.lock()
	cardInTab, approved := t.tab.risk.hasCardLocked(), t.tab.risk.approved
	unlock()
	kind, decision := control.Kind(how, approved), allow
	switch {
	case control.SubmitsCard(kind, cardInTab):
		kind, decision = risk.Pay, p.Act(policy.SubmitCard)
	case kind != risk.None:
		decision = decideRiskyStep(p, kind, fmt.Sprintf("%s %q", control.Role, control.Name))
	}
	subject := Subject{Origin: policy.Origin(d.Frame.URL()), Role: control.Role, Name: control.Name, URL: stakes.Href, Box: stakes.Box}
	if err := t.Decide(ctx, decision, subject); err != nil {
		return err
	}
	t.noteRiskyStep(kind, stakes.Form != nil && stakes.Form.Password)
	return nil
}

func (t Tab) noteRiskyStep(kind risk.Kind, sendsPassword bool) {
	defer t.run.lock()()
	t.tab.risk.approved = kind
	if kind == risk.SignOut || sendsPassword {
		t.tab.space.logins.StopWritingBack()
	}
}

// checkDialogAccept checks accepting the tab's dialog, by what the dialog asks.
func (t Tab) checkDialogAccept(ctx context.Context) error {
	unlock := t.run.lock()
	dialog, approved := t.tab.dialog, t.tab.risk.approved
	unlock()
	p := t.run.Policy()
	if dialog == nil || approved != risk.None || len(p.Logins) == 0 && !p.Card {
		return nil
	}
	kind := risk.OfQuestion(dialog.Message)
	if kind == risk.None {
		return nil
	}
	decision := decideRiskyStep(p, kind, fmt.Sprintf("accepting %q", dialog.Message))
	if p.Card && kind == risk.Pay {
		decision = p.Act(policy.SubmitCard)
	}
	if err := t.Decide(ctx, decision, Subject{Role: dialog.Type, Name: dialog.Message}); err != nil {
		return err
	}
	t.noteRiskyStep(risk.None, kind == risk.SignOut)
	return nil
}
