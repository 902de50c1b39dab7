package main

import "testing"

func TestUnshadowRewritesOnlyThePropertiesOfForms(t *testing.T) {
	for source, want := range map[string]string{
		"a.parentNode.children[0]":    "unshadowed(unshadowed(a).parentNode).children[0];",
		"a.getAttribute(b.id)":        "unshadowed(a).getAttribute(unshadowed(b).id);",
		"const {localName} = a":       "const {localName} = unshadowed(a);",
		"a.push(b.length, {id: '.'})": "a.push(b.length, {id: '.'});",
	} {
		if got, err := unshadow([]byte(source)); err != nil || got != want {
			t.Errorf("unshadow(%q) = %q, %v; want %q", source, got, err, want)
		}
	}
}
