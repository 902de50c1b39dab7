package toolscope

import (
	"testing"

	"run-browser/sandbox/policy"
)

func TestAScriptedPageKeepsOnlyTheHostsThatItHadUsed(t *testing.T) {
	var scope Scope[int]
	scope.Enter(policy.HostList{Label: "tool"})
	scripted := Page[int]{1, "https://a.test/", "first"}
	scope.MarkScripted(scripted, map[string]bool{"cdn.test": true})
	opener := Page[int]{3, "https://a.test/", "first"}
	scope.MarkScripted(opener, nil)
	scope.Inherit(4, opener)
	for _, c := range []struct {
		page Page[int]
		host string
		want bool
	}{
		{scripted, "cdn.test", true},
		{scripted, "other.test", false},
		{Page[int]{1, "https://a.test/", "next"}, "other.test", true},
		{Page[int]{1, "about:blank", "next"}, "other.test", false},
		{Page[int]{2, "https://a.test/", "first"}, "other.test", true},
		{Page[int]{3, "https://a.test/", "next"}, "other.test", false},
		{Page[int]{4, "https://a.test/", "popup"}, "other.test", false},
	} {
		if got := scope.MayLoadFrom(c.page, c.host); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	if _, decision := scope.DecideURL("file:///a"); decision.Allowed() {
		t.Error("a tool may open a file")
	}
	if !scope.Leave() || scope.Scripted(scripted) {
		t.Error("the limits outlast the tool")
	}
}
