package args

import (
	"encoding/json"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

func TestAccepts(t *testing.T) {
	for _, c := range []struct {
		typ, value string
		want       bool
	}{
		{"string", `"a"`, true},
		{"string", `1`, false},
		{"string | number", `1`, true},
		{"'left' | 'right'", `"right"`, true},
		{"'left' | 'right'", `"up"`, false},
		{"string[]", `[]`, true},
		{"string[]", `["a",1]`, false},
		{"('image' | 'font')[]", `["font","image"]`, true},
		{"('image' | 'font')[]", `"font"`, false},
		{"TabId", `{"targetId":"A"}`, true},
		{"TabId", `{"id":"A"}`, false},
		{"Target[]", `["#a",[1,2],{"x":1}]`, true},
		{"Function", `{"$function":"() => 1"}`, true},
		{"object", `{"$bytes":""}`, false},
		{"unknown", `null`, true},
	} {
		if got := Accepts(c.typ, json.RawMessage(c.value)); got != c.want {
			t.Errorf("Accepts(%s, %s) = %v", c.typ, c.value, got)
		}
	}
}

func TestBind(t *testing.T) {
	press := Signature{
		Name:         "press",
		Params:       []Param{{Name: "key", Type: "string"}, {Name: "times?", Type: "number"}},
		Options:      []Param{{Name: "timeout", Type: "Seconds"}},
		ExtraParams:  []Param{{Name: "x?", Type: "number"}},
		ExtraOptions: []Param{{Name: "label", Type: "string"}},
		Example:      "await open()\nawait press('a')",
	}
	for _, c := range []struct{ given, want string }{
		{`["a"]`, `{"key":"a"}`},
		{`["a",2,{"timeout":1}]`, `{"key":"a","timeout":1,"times":2}`},
		{`["a",{"timeout":1}]`, `{"key":"a","timeout":1}`},
		{`["a",null,{"timeout":null},null]`, `{"key":"a"}`},
		{`["a",{"label":"x"}]`, `{"key":"a","label":"x"}`},
		{`[]`, "key is missing. Call it as press(key, times?, { timeout })."},
		{`[1]`, "key must be string, not 1. Call it as press(key, times?, { timeout }). Example: await press('a')"},
		{`[{}]`, "is an await missing?"},
		{`["a",2,3,{}]`, `{"key":"a","times":2,"x":3}`},
		{`["a",2,3]`, "too many"},
		{`["a",{"timout":1}]`, "Did you mean timeout?"},
		{`["a",{"timeout":-1}]`, "timeout can't be negative"},
		{`["a",{"timeout":5000}]`, "Did you mean 5?"},
	} {
		values, err := press.Bind(Decode(json.RawMessage(c.given), []json.RawMessage{}))
		bound, _ := json.Marshal(values.Named)
		got := string(bound)
		if failure := wire.AsError(err, ""); failure != nil {
			if got = failure.Message + ". " + failure.Hint; failure.Code != wire.BadArgument {
				t.Errorf("press%s fails with the code %q", c.given, failure.Code)
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("press%s gives %s, want %s", c.given, got, c.want)
		}
	}
}
