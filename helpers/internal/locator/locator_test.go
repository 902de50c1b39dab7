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
