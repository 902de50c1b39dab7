package redact

import (
	"testing"

	"run-browser/sandbox/internal/logins"
)

func TestRedactionSparesOrdinaryValues(t *testing.T) {
	const token = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZGEifQ"
	var set Set
	set.AddLogin(logins.Login{
		Site: "shop.test",
		Cookies: []logins.Cookie{
			{Name: "sid", Value: "s%3Aab12cd34", HTTPOnly: true}, {Name: "user", Value: "jonathan", HTTPOnly: true},
			{Name: "theme", Value: "dark"}, {Name: "seen", Value: "1735000000"},
		},
		Storage: logins.Storage{"https://shop.test": {"auth": `{"token":"` + token + `"}`, "last": "https://shop.test/orders"}},
	})
	const spared = `"jonathan, dark, 1735000000, https://shop.test/orders", 1e400, "\ud83d"`
	got, err := mapStrings([]byte(`[`+spared+`, {"s%3Aab12cd34": "a \u0073:ab12cd34 \"b\""}, "Bearer `+token+`"]`), set.Text)
	if want := `[` + spared + `, {"[redacted]": "a [redacted] \"b\""}, "Bearer [redacted]"]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}
