package jsonedit

import (
	"slices"
	"strings"
	"testing"
)

var path = []string{"a", "list"}

func TestAddKeepsTheFormatAndRemoveRestoresIt(t *testing.T) {
	for before, after := range map[string]string{
		"{}\n":                               "{\n  \"a\": {\n    \"list\": [\n      \"x\"\n    ]\n  }\n}\n",
		"{\r\n\t\"z\": 1.0\r\n}":             "{\r\n\t\"z\": 1.0,\r\n\t\"a\": {\r\n\t\t\"list\": [\r\n\t\t\t\"x\"\r\n\t\t]\r\n\t}\r\n}",
		`{"z":"\u00e9<","a":{"list":["y"]}}`: `{"z":"\u00e9<","a":{"list":["y", "x"]}}`,
		`{ "a": { "list": [ "y", ], }, }`:    `{ "a": { "list": [ "y", "x", ], }, }`,
		`{"a":{},"a":{"list":[1]}}`:          `{"a":{},"a":{"list":[1, "x"]}}`,

		"{\"a\": {\"list\": [\n   \"y\" // why\n]}}":      "{\"a\": {\"list\": [\n   \"y\", // why\n   \"x\"\n]}}",
		"{\"a\": {\"list\": [\r\n \"y\", // why\r\n]}}":   "{\"a\": {\"list\": [\r\n \"y\", // why\r\n \"x\",\r\n]}}",
		"// top\n{\"a\": {\"list\": [ // none\n]}} /**/ ": "// top\n{\"a\": {\"list\": [ // none\n      \"x\"\n]}} /**/ ",
	} {
		d, err := Parse(before)
		if err != nil {
			t.Fatal(err)
		}
		added, created, err := d.Add(path, `"x"`)
		if !added || err != nil || d.String() != after {
			t.Errorf("%q became %q, %v", before, d, err)
		}
		if d, err = Parse(d.String()); err != nil {
			t.Fatal(err)
		}
		if again, _, _ := d.Add(path, `"\u0078"`); again {
			t.Errorf("%q gets the value twice", before)
		}
		d.Remove(path, `"x"`)
		for _, key := range slices.Backward(created) {
			d.RemoveIfEmpty(key)
		}
		if d.String() != before {
			t.Errorf("%q is restored as %q", before, d)
		}
	}
}

func TestRemoveKeepsWhatTheUserAddedSince(t *testing.T) {
	for before, after := range map[string]string{
		"[\n  \"x\",\n  \"y\"\n]":          "[\n  \"y\"\n]",
		"[\n  // mine\n  \"x\", \"y\"]":    "[\n  // mine\n   \"y\"]",
		"[\n  \"x\" // mine\n]":            "[ // mine\n]",
		"[\"y\" /* a */, \"x\" /* b */]":   "[\"y\" /* a */ /* b */]",
		"[\"y\", // a\n \"x\"]":            "[\"y\" // a\n ]",
		"[\"y\" // a\n, \"x\" // b\n , 1]": "[\"y\" // a\n,  // b\n  1]",
	} {
		d, err := Parse(`{"a":{"list":` + before + "}}")
		if err != nil {
			t.Fatal(err)
		}
		d.Remove(path, `"x"`)
		d.RemoveIfEmpty(path)
		if d.String() != `{"a":{"list":`+after+"}}" {
			t.Errorf("%q became %q", before, d)
		}
	}
}

func TestAnUnexpectedDocumentIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\" 1}": "line 2", "[]": "not a JSON object", `{"a":null}`: "a is not an object", `{"a":{"list":"y"}}`: "a.list is not an array",
	} {
		d, err := Parse(text)
		if err == nil {
			_, _, err = d.Add(path, `"x"`)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
