package risk

import (
	"cmp"
	"fmt"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Control is the element that input is about to reach, as our page code describes it.
type Control struct {
	Role   string `json:"role"`
	Name   string `json:"name"`
	Stakes Stakes `json:"stakes"`
	// Key is the key that is about to be pressed, if the input is one.
	Key string `json:"-"`
}

// Stakes is what the page reveals about the consequences of using a control.
type Stakes struct {
	// Href is the control's link. LeadsNowhere is set for a link that is really a button, such as href="#".
	Href         string
	LeadsNowhere bool
	// Field is "line", "editor" or "other" for a control that takes a value.
	Field              string
	IsPassword, IsCard bool
	// Form is the form that the control would submit.
	Form *FormStakes
	// CardOnPage is set if card details have been typed in the control's document.
	CardOnPage bool
	// Question is the text of the dialog that contains the control.
	Question string
	Box      *wire.Box
	// Expands is set if the control says that it opens a panel, a menu or a dialog.
	Expands bool
	// Live is set if the page offers to unpublish what it shows.
	Live bool
	// FieldFacts are about the control's document.
	FieldFacts FieldFacts
}

// FormStakes describes a form.
type FormStakes struct {
	// Button names the default button, if the control is a field. Composer names a text area that has text in it.
	Button, Action, Composer    string
	Card, Password, NewPassword bool
}

// Operation says how input is about to use a control.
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

// IsOperatedBy reports whether the input does more than edit, focus or move.
func (c Control) IsOperatedBy(how Operation) bool {
	if how == Pressing || how == Deleting {
		return c.Stakes.Field == ""
	}
	return how == Entering || how == Sending
}

// Kind guesses what operating the control does. approved is the risk of the
// previous control, whose confirmation dialog is not counted again.
func (c Control) Kind(how Operation, approved Kind) Kind {
	s := c.Stakes
	switch {
	case how == Deleting:
		return Delete
	case s.Field == "editor" && how == Sending:
		return Send
	case s.Field != "":
		return cmp.Or(OfField(c.Name), s.Form.kind(""))
	}
	role := c.Role
	if s.LeadsNowhere {
		role = "button"
	}
	kind := cmp.Or(Of(c.Name, role), s.Form.kind(c.Name))
	if !s.LeadsNowhere {
		kind = cmp.Or(kind, kindOfURL(s.Href))
	}
	switch {
	case c.Confirms(approved) && (kind == None || kind == approved):
		return None
	case kind == None && s.Question != "" && GoesAhead(c.Name):
		return OfQuestion(s.Question)
	}
	return kind
}

// Describe names the control for an approval request, with the key that operates it.
func (c Control) Describe() string {
	if c.Key != "" {
		return fmt.Sprintf("%s on %s %q", c.Key, c.Role, c.Name)
	}
	return fmt.Sprintf("%s %q", c.Role, c.Name)
}

// Confirms reports whether the control only says yes, in a dialog, to the previous control, whose risk the user has approved.
// It may do so by naming that risk again, as in "Yes, delete".
func (c Control) Confirms(approved Kind) bool {
	if approved == None || c.Stakes.Question == "" {
		return false
	}
	asked := OfQuestion(c.Stakes.Question)
	return (GoesAhead(c.Name) || OfQuestion(c.Name) == approved) && (asked == None || asked == approved)
}

// OnlyOpens reports whether a control only opens a page or a form, although its name has a risky word. Any request that it
// does send is still judged.
func (c Control) OnlyOpens(how Operation, page Page) bool {
	s, words := c.Stakes, vocabulary()
	if how != Pressing && how != Entering || s.Field != "" || s.Form != nil {
		return false
	}
	name := words.read(c.Name, true).whole
	if words.lists["opens composer"].matches(name) && !page.Draft {
		return true
	}
	if s.Href == "" || s.LeadsNowhere {
		return s.Expands
	}
	return words.lists["link title"].matches(name) && !words.lists["link command"].matches(name) &&
		kindOfURL(s.Href) == None && page.Assess(s).onlyOpens(name)
}

// onlyOpens reports whether a link's address has no token, and no verb outside a copy of the link's own name.
func (a *Assessment) onlyOpens(name string) bool {
	acts := func(w words) bool { return verbKind(w) != None && phrase(w) != name }
	return !a.hasToken && !slices.ContainsFunc(slices.Concat(a.phrases, []words(a.path())), acts)
}

// kind guesses what submitting the form does, with the named button or else its default one.
func (f *FormStakes) kind(button string) Kind {
	switch {
	case f == nil:
		return None
	case f.NewPassword:
		return ChangePassword
	}
	kind := cmp.Or(Of(f.Button, "button"), kindOfURL(f.Action))
	if kind == None && GoesAhead(cmp.Or(button, f.Button)) {
		return OfField(f.Composer)
	}
	return kind
}

func kindOfURL(address string) Kind {
	u, err := policy.ParseURL(address)
	if err != nil {
		return None
	}
	return OfURL(u)
}

// SubmitsCard guesses whether operating the control submits card details. The
// card's fields may be outside any form, or in a payment provider's frame.
func (c Control) SubmitsCard(kind Kind, cardInTab bool) bool {
	s := c.Stakes
	if s.IsCard || s.Form != nil && s.Form.Card {
		return true
	}
	name := c.Name
	if s.Field != "" && s.Form != nil {
		name = s.Form.Button
	}
	isLink := s.Href != "" && !s.LeadsNowhere
	return cardInTab && (kind == Pay || kind == Send || !isLink && GoesAhead(name))
}
