package redact

import (
	"reflect"
	"slices"
	"testing"

	"run-browser/internal/wire"
)

func TestReply(t *testing.T) {
	var shop, mail Set
	shop.AddPassword("shop.test", `a "b" <c>`)
	shop.AddPassword("shop.test", "abc")
	mail.AddPassword("mail.test", "hunter2")
	sets := Sets{&shop, &mail}
	value := func(text string) wire.Reply { return wire.Reply{Value: []byte(text)} }
	for name, row := range map[string]struct{ reply, want wire.Reply }{
		"verbatim":       {value(`["hunter2","a \"b\" <c>"]`), value(`["[redacted]","[redacted]"]`)},
		"in a URL":       {value(`"?p=a+%22b%22+%3Cc%3E"`), value(`"?p=[redacted]"`)},
		"in HTML":        {value(`"a &#34;b&#34; &lt;c&gt;"`), value(`"[redacted]"`)},
		"too short":      {value(`"abc"`), value(`"abc"`)},
		"no result":      {wire.Reply{}, wire.Reply{}},
		"bytes":          {wire.Reply{Value: []byte(`"aHVudGVyMg=="`), Binary: true}, wire.Reply{Value: []byte(`"W3JlZGFjdGVkXQ=="`), Binary: true}},
		"malformed JSON": {value(`["hunter2`), wire.Reply{Error: wire.Errorf(wire.PageError, "the result can't be checked for secrets")}},
		"error": {
			wire.Reply{Error: wire.Errorf(wire.Timeout, "at hunter2").WithHint("See hunter2.")},
			wire.Reply{Error: wire.Errorf(wire.Timeout, "at [redacted]").WithHint("See [redacted].")},
		},
	} {
		if got := sets.Reply(row.reply); !reflect.DeepEqual(got, row.want) {
			t.Errorf("%s: got %s and %v, want %s and %v", name, got.Value, got.Error, row.want.Value, row.want.Error)
		}
	}
	if got := sets.OfOtherSites("shop.test"); !slices.Equal(got, []string{"hunter2"}) {
		t.Errorf("the secrets of other sites are %q", got)
	}
}
