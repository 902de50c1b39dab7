package mock

import (
	"testing"

	"run-browser/internal/wire"
)

func TestGlobs(t *testing.T) {
	for _, test := range []struct {
		glob, address string
		want          bool
	}{
		{"**/items", "https://a.test/api/items", true},
		{"**/items", "https://a.test/api/items?page=2", true},
		{"**/items", "https://a.test/api/items/2", false},
		{"**/items?page=2", "https://a.test/items?page=3", false},
		{"**/api/*", "https://a.test/api/a/b", false},
		{"**/api/**/b", "https://a.test/api/b", true},
		{"/api/*", "http://a.test:81/api/a", true},
		{"/api/*", "http://a.test/v1/api/a", false},
		{"**/*.{png,jpg}", "https://a.test/x.jpg", true},
		{"**/a.js", "https://a.test/a-js", false},
		{"https://a.test", "https://a.test/", true},
		{"https://*.a.test/**", "https://b.test/x.a.test/", false},
		{"**/café menu", "https://a.test/caf%C3%A9%20menu", true},
		{"*", "https://a.test/a/b", true},
	} {
		if p, err := compileGlob(test.glob); err != nil || p.matches(test.address) != test.want {
			t.Errorf("%s on %s: want %v (%v)", test.glob, test.address, test.want, err)
		}
	}
}

func TestRepeatedMocksDoNotAddUp(t *testing.T) {
	var set Set
	add := func(times int) error {
		rule, _ := NewRule(wire.Mock{Pattern: wire.URLPattern{Glob: "**"}, Times: times, Reply: &wire.MockReply{Status: 200}}, "run")
		return set.Add(rule)
	}
	for i := range 2 * maxRules {
		if err := add(i / (maxRules + 1)); err != nil {
			t.Fatal(i, err)
		}
	}
	if err := add(1); !wire.HasCode(err, wire.Limit) {
		t.Errorf("got %v", err)
	}
}
