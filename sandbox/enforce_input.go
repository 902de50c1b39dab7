package sandbox

import (
	"cmp"
	"context"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/guard"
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
	// page is about that document of the main frame.
	page     guard.Page
	document *document
}

// guardedPageLocked returns what the guard knows about the tab's present page.
func (t *tab) guardedPageLocked() *guard.Page {
	if t.risk.document != t.main.document {
		t.risk.document, t.risk.page = t.main.document, guard.Page{}
	}
	return &t.risk.page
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
	if !guard.Matters(p, how, control) {
		return nil
	}
	unlock := t.run.lock()
	sp := t.tab.space
	in := guard.Input{How: how, Control: control, CardInTab: t.tab.risk.hasCardLocked()}
	if t.tab.guardedPageLocked().NeedsAround(in) {
		unlock()
		if err := describe(&in.Around); err != nil {
			return err
		}
		unlock = t.run.lock()
		in.CardInTab = t.tab.risk.hasCardLocked()
	}
	kind, decision := sp.guard.CheckInput(p, t.tab.guardedPageLocked(), in)
	subject := Subject{Role: control.Role, Name: control.Name, URL: stakes.Href, Box: stakes.Box}
	if !decision.Allowed() {
		redact := sp.logins.Secrets().Text
		subject.review, subject.values = in.Around.Assess(stakes).Review(redact), in.Around.Values(stakes)
		subject.review.Key, subject.review.Question, subject.review.Row = control.Key, stakes.Question, redact(in.Around.Row)
	}
	unlock()
	subject.Origin = policy.Origin(d.Frame.URL())
	return t.decideStep(ctx, kind, decision, subject, control.IsOperatedBy(how) && stakes.Form != nil && stakes.Form.Password)
}

// checkDialogAccept checks accepting the tab's dialog, by what the dialog asks.
func (t Tab) checkDialogAccept(ctx context.Context) error {
	p := t.run.Policy()
	unlock := t.run.lock()
	dialog := cmp.Or(t.tab.dialog, &Dialog{})
	kind, decision := t.tab.space.guard.CheckDialog(p, t.tab.guardedPageLocked(), dialog.Message)
	unlock()
	return t.decideStep(ctx, risk.None, decision, Subject{Role: dialog.Type, Name: dialog.Message, review: wire.Review{Question: dialog.Message}}, kind == risk.SignOut)
}

// decideStep decides on input, and records it if it may go ahead. changesSession says that it may sign in or out.
func (t Tab) decideStep(ctx context.Context, kind risk.Kind, decision policy.Decision, subject Subject, changesSession bool) error {
	if err := t.Decide(ctx, decision, subject); err != nil {
		return err
	}
	defer t.run.lock()()
	sp := t.tab.space
	sp.guard.NoteAllowed(sp.policy, t.tab.guardedPageLocked(), kind, decision)
	if kind == risk.SignOut || changesSession {
		sp.logins.StopWritingBack()
	}
	return nil
}
