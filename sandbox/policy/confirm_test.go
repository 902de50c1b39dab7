package policy

import (
	"fmt"
	"testing"
)

func TestConfirmOnlyTightens(t *testing.T) {
	for _, test := range []struct {
		mode                 Mode
		global, site, chosen string
		// want has the verdicts on a risky request, an ordinary write, and that write before a script has acted.
		want, options string
	}{
		{Guard, "risky", "", "", "ask allow allow", "[read-only every-write risky]"},
		{Guard, "risky", "every-write", "", "ask ask allow", "[read-only every-write]"},
		{Guard, "every-write", "risky", "risky", "ask ask allow", "[read-only every-write]"},
		{Guard, "risky", "", "every-write", "ask ask allow", "[read-only every-write risky]"},
		{Full, "risky", "", "", "allow allow allow", "[read-only every-write risky full]"},
		{Full, "risky", "", "risky", "ask allow allow", "[read-only every-write risky full]"},
		{Full, "every-write", "", "", "ask ask allow", "[read-only every-write]"},
		{ReadOnly, "risky", "", "risky", "deny deny deny", "[read-only]"},
		{Guard, "risky", "", "read-only", "deny deny deny", "[read-only every-write risky]"},
	} {
		p := Policy{Rules: DefaultRules(), Logins: []string{"bank.example"}, LoanChoices: map[string]string{"bank.example": test.chosen}}
		p.Rules.Mode.Value, p.Rules.Confirm.Value = test.mode, test.global
		p.Rules.Sites = []SiteRules{{Host: "bank.example", Mode: Setting[Mode]{Value: Full}, Confirm: Setting[string]{Value: test.site}}}
		u, _ := ParseURL("https://bank.example/")
		verdict := func(risk string, acted bool) Verdict {
			p.Acted = acted
			return Strictest(p.Request("POST", u), p.Send(PageRequest{Method: "POST", Writes: true, Risk: risk})).Verdict
		}
		got, options := fmt.Sprint(verdict("pay", false), verdict("", true), verdict("", false)), fmt.Sprint(p.LoanOptions("bank.example"))
		if got != test.want || options != test.options {
			t.Errorf("%+v: got %s and %s", test, got, options)
		}
	}
}
