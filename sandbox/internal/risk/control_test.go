package risk

import "testing"

func TestKindOfControl(t *testing.T) {
	button := func(name string, stakes Stakes) Control { return Control{Role: "button", Name: name, Stakes: stakes} }
	for _, c := range []struct {
		control        Control
		how            Operation
		approved, want Kind
	}{
		{button("Pay now", Stakes{}), Pressing, None, Pay},
		{button("Search", Stakes{}), Pressing, None, None},
		{button("OK", Stakes{Question: "Really delete this page?"}), Pressing, None, Delete},
		{button("OK", Stakes{Question: "Really delete this page?"}), Pressing, Delete, None},
		{button("Save", Stakes{Form: &FormStakes{NewPassword: true}}), Pressing, None, ChangePassword},
		{Control{Role: "link", Name: "Bye", Stakes: Stakes{Href: "https://a.test/logout"}}, Pressing, None, SignOut},
		{Control{Role: "textbox", Stakes: Stakes{Field: "editor"}}, Sending, None, Send},
		{Control{Role: "textbox", Name: "Amount", Stakes: Stakes{Field: "line", Form: &FormStakes{Button: "Pay"}}}, Entering, None, Pay},
		{Control{Role: "row", Name: "Bob"}, Deleting, None, Delete},
	} {
		if got := c.control.Kind(c.how, c.approved); got != c.want || !c.control.IsOperatedBy(c.how) {
			t.Errorf("%+v: got %q, want %q", c.control, got, c.want)
		}
	}
}

func TestSubmitsCard(t *testing.T) {
	next := Control{Role: "button", Name: "Continue"}
	link := Control{Role: "link", Name: "Continue", Stakes: Stakes{Href: "https://a.test/terms"}}
	if !next.SubmitsCard(None, true) || next.SubmitsCard(None, false) || link.SubmitsCard(None, true) {
		t.Error("only a button, in a tab with card details, should count")
	}
}
