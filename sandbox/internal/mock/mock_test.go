package mock

import (
	"cmp"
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

func TestWhichRuleAnswers(t *testing.T) {
	var set Set
	for _, given := range []wire.Mock{
		{Reply: &wire.MockReply{Status: 200}}, {Method: "put", Times: 1, Reply: &wire.MockReply{Status: 500}}, {Method: "DELETE"},
	} {
		given.Pattern.Glob = "/items"
		if rule, err := NewRule(given, "own"); err != nil || set.Add(rule) != nil {
			t.Fatal(given, err)
		}
	}
	for _, test := range []struct {
		name, method, asksFor, run string
		olderThan                  *Rule
		id, status                 int
	}{
		{name: "a preflight uses up nothing", method: "OPTIONS", asksFor: "PUT", id: 2, status: 204},
		{name: "the newest", method: "PUT", id: 2, status: 500},
		{name: "used up", method: "PUT", id: 1, status: 200},
		{name: "the script's", method: "DELETE", run: "own", id: 3},
		{name: "another run", method: "DELETE", run: "other", id: 1, status: 200},
		{name: "a fallback", method: "DELETE", run: "own", olderThan: &Rule{ID: 3}, id: 1, status: 200},
		{name: "none left", method: "GET", olderThan: &Rule{ID: 1}},
	} {
		rule, reply := set.choose(test.method, "https://a.test/items", map[string]string{"Access-Control-Request-Method": test.asksFor}, test.run, test.olderThan)
		if cmp.Or(rule, &Rule{}).ID != test.id || cmp.Or(reply, &wire.MockReply{}).Status != test.status {
			t.Errorf("%s: got %v, %+v", test.name, rule, reply)
		}
	}
}

func TestAnswersThatChangeSomethingAreDescribed(t *testing.T) {
	for _, test := range []struct {
		answer           wire.RouteAnswer
		described, fails bool
	}{
		{wire.RouteAnswer{Fallback: true}, false, false},
		{wire.RouteAnswer{Reply: &wire.MockReply{Status: 200}}, true, false},
		{wire.RouteAnswer{Reply: &wire.MockReply{Status: 99}}, true, true},
		{wire.RouteAnswer{Headers: map[string]string{"X-Key": "a"}}, true, false},
		{wire.RouteAnswer{Headers: map[string]string{"Host": "a"}}, true, true},
	} {
		if description, err := CheckAnswer(test.answer); (description != "") != test.described || (err != nil) != test.fails {
			t.Errorf("%+v: got %q, %v", test.answer, description, err)
		}
	}
}
