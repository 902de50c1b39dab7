package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// Control is what input is about to reach, as the helpers' page code describes it.
type Control struct {
	Role   string `json:"role"`
	Name   string `json:"name"`
	Stakes Stakes `json:"stakes"`
}

// Stakes is what a page shows of what operating a control would do.
type Stakes struct {
	// Href is where its link leads, and LeadsNowhere says that the link is a button in disguise.
	Href         string
	LeadsNowhere bool
	// Field is "line", "editor" or "other" for one that takes a value.
	Field              string
	IsPassword, IsCard bool
	// Form is the one that it would send.
	Form *FormStakes
	// CardOnPage says that card details are typed in its document.
	CardOnPage bool
	// Question is the text of the dialog that it lies in.
	Question string
	Box      *wire.Box
}

// FormStakes describes a form.
type FormStakes struct {
	// Button names its default button, if the control is a field; Composer names a text area with text in it.
	Button, Action, Composer    string
	Card, Password, NewPassword bool
}

// Operation says how input is about to operate a control.
type Operation int

// The operations.
const (
	Pointing Operation = iota // hovering
	Editing                   // text, a choice, a file, or a key that only moves
	Pressing                  // a click, the start of a drag, or Space
	Entering                  // Enter
	Sending                   // Enter with Control or Meta
	Deleting                  // the Delete key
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
	if !control.isOperatedBy(how) || len(p.Logins) == 0 && !p.Card && !stakes.IsCard && (stakes.Form == nil || !stakes.Form.Card) {
		return nil
	}

	unlock := t.run.lock()
	cardInTab, approved := t.tab.risk.hasCardLocked(), t.tab.risk.approved
	unlock()
	kind, decision := control.kind(how, approved), allow
	switch {
	case control.submitsCard(kind, cardInTab):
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
		t.tab.space.logins.stopWritingBackLocked()
	}
}

// isOperatedBy reports whether the input does more than edit, focus or move.
func (c Control) isOperatedBy(how Operation) bool {
	if how == Pressing || how == Deleting {
		return c.Stakes.Field == ""
	}
	return how == Entering || how == Sending
}

// kind guesses what operating the control does.
func (c Control) kind(how Operation, approved risk.Kind) risk.Kind {
	s := c.Stakes
	switch {
	case how == Deleting:
		return risk.Delete
	case s.Field == "editor" && how == Sending:
		return risk.Send
	case s.Field != "":
		return cmp.Or(risk.OfField(c.Name), s.Form.kind(""))
	}
	role := c.Role
	if s.LeadsNowhere {
		role = "button"
	}
	kind := cmp.Or(risk.Of(c.Name, role), s.Form.kind(c.Name))
	if !s.LeadsNowhere {
		kind = cmp.Or(kind, kindOfURL(s.Href))
	}
	if kind == risk.None && approved == risk.None && s.Question != "" && risk.GoesAhead(c.Name) {
		return risk.OfQuestion(s.Question)
	}
	return kind
}

// kind guesses what sending the form does, by that button or else by its default one.
func (f *FormStakes) kind(button string) risk.Kind {
	switch {
	case f == nil:
		return risk.None
	case f.NewPassword:
		return risk.ChangePassword
	}
	kind := cmp.Or(risk.Of(f.Button, "button"), kindOfURL(f.Action))
	if kind == risk.None && risk.GoesAhead(cmp.Or(button, f.Button)) {
		return risk.OfField(f.Composer)
	}
	return kind
}

func kindOfURL(address string) risk.Kind {
	u, err := policy.ParseURL(address)
	if err != nil {
		return risk.None
	}
	return risk.OfURL(u)
}

// submitsCard allows for card fields that lie in no form, or in a payment provider's frame.
func (c Control) submitsCard(kind risk.Kind, cardInTab bool) bool {
	s := c.Stakes
	if s.IsCard || s.Form != nil && s.Form.Card {
		return true
	}
	name := c.Name
	if s.Field != "" && s.Form != nil {
		name = s.Form.Button
	}
	isLink := s.Href != "" && !s.LeadsNowhere
	return cardInTab && (kind == risk.Pay || kind == risk.Send || !isLink && risk.GoesAhead(name))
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
