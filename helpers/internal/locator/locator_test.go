package locator

import (
	"encoding/json"
	"testing"

	"run-browser/internal/wire"
)

func FuzzParseTarget(f *testing.F) {
	for _, seed := range []string{
		`"#id"`, `"@12"`, `"ref=-1"`, `"text=\"Save\""`, `"loc=role:button[name=\"a]\"]"`, `"loc=href:"`, `"xpath=//a"`, `[1,2]`, `[1]`, `{"x":1,"y":2}`,
		`{"selector":"a","nth":-1,"within":{"selector":"@3"}}`, `{"selector":null}`, `{}`, `null`, `""`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		if !json.Valid(value) {
			return
		}
		target, err := ParseTarget(value)
		switch {
		case err != nil && !wire.HasCode(err, wire.BadArgument):
			t.Errorf("%s fails with %v", value, err)
		case err == nil && (target.Locator == nil && target.Point == nil || target.Ref() < 0):
			t.Errorf("%s passes, and aims at nothing", value)
		}
	})
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{" #id .item ", `{"kind":"css","value":"#id .item"}`},
		{"loc=css:#id", `{"kind":"css","value":"#id"}`},
		{"@12", `{"kind":"ref","value":"12"}`},
		{"ref=@12", `{"kind":"ref","value":"12"}`},
		{"text=Save", `{"kind":"text","value":"Save"}`},
		{"label='Email'", `{"kind":"label","value":"Email","exact":true}`},
		{"(//a)[1]", `{"kind":"xpath","value":"(//a)[1]"}`},
		{"loc=href:/cart", `{"kind":"href","value":"/cart"}`},
		{`loc=role:Button[name="a]"]`, `{"kind":"role","value":"button","name":"a]","exact":true}`},
		{`role=link[name*="Sav"]`, `{"kind":"role","value":"link","name":"Sav"}`},
	} {
		parsed, err := Parse(c.text)
		if got, _ := json.Marshal(parsed); err != nil || string(got) != c.want {
			t.Errorf("Parse(%q) = %s, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestParseTarget(t *testing.T) {
	for value, ref := range map[string]int{
		`"@3"`: 3, `[1,2]`: 0, `{"x":1,"y":2}`: 0, `{"ref":"@4","role":"link"}`: 4, `{"selector":"a","nth":-1,"within":"@5"}`: 5,
	} {
		if target, err := ParseTarget(json.RawMessage(value)); err != nil || target.Ref() != ref {
			t.Errorf("%s has the ref %d and the error %v; want %d", value, target.Ref(), err, ref)
		}
	}
	for _, value := range []string{
		`""`, `"text="`, `"@0"`, `"@x"`, `"loc=id:a"`, `"role=button[title=a]"`, `[1]`, `{"x":1}`, `{"selecter":"a"}`,
		`{"selector":"a","nth":0.5}`, `{"selector":1}`, `true`,
	} {
		if _, err := ParseTarget(json.RawMessage(value)); !wire.HasCode(err, wire.BadArgument) {
			t.Errorf("%s gives %v, want bad_argument", value, err)
		}
	}
}
