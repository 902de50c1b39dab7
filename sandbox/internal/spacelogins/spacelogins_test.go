package spacelogins

import (
	"slices"
	"testing"
	"time"

	"run-browser/sandbox/internal/logins"
)

func lent(sites ...string) *State {
	var s State
	for _, site := range sites {
		s.Bind(site)
		s.Lend(logins.Login{Site: site, Cookies: []logins.Cookie{{Domain: site, Name: "sid"}}}, true)
	}
	return &s
}

func TestWhatStopsWriteBack(t *testing.T) {
	for name, row := range map[string]struct {
		event func(*State)
		stops bool
	}{
		"a page":                 {func(s *State) { s.NoteRequest("GET", "https://shop.test/orders", "Document", "") }, false},
		"an image":               {func(s *State) { s.NoteRequest("GET", "https://shop.test/logout", "Image", "") }, false},
		"another site's sign-in": {func(s *State) { s.NoteRequest("POST", "https://mail.test/login", "Document", "") }, false},
		"a sign-in":              {func(s *State) { s.NoteRequest("POST", "https://id.shop.test/login", "Fetch", "") }, true},
		"a script's code":        {(*State).MarkScripted, true},
		"a new binding":          {func(s *State) { s.Bind("shop.test") }, true},
	} {
		s := lent("shop.test")
		if row.event(s); (s.Of("shop.test").Stored == nil) != row.stops {
			t.Errorf("%s: the stored cookies are %v", name, s.Of("shop.test").Stored)
		}
	}
}

func TestOnlyHostsBeforeAScriptCount(t *testing.T) {
	s := lent("shop.test")
	s.NoteHost("early.test")
	s.MarkScripted()
	s.NoteHost("late.test")
	if !s.ReachedWithoutScript("early.test") || s.ReachedWithoutScript("late.test") {
		t.Errorf("the hosts are %v", s.hostsBeforeScript)
	}
	if s.ForgetContext(); s.Scripted() || s.ReachedWithoutScript("early.test") {
		t.Errorf("a new context starts with %+v", s)
	}
}

func TestCarryOverLeavesEndingLoginsBehind(t *testing.T) {
	s := lent("shop.test", "mail.test")
	for login := range s.Pending() {
		login.Pending = nil
	}
	carried := s.CarryOver([]logins.Cookie{{Domain: "shop.test"}, {Domain: "mail.test"}, {Domain: "ads.test"}}, []string{"mail.test"})
	if shop := carried[s.Of("shop.test")]; len(carried) != 1 || len(shop.Cookies) != 1 || shop.Cookies[0].Domain != "shop.test" {
		t.Errorf("got %v", carried)
	}
}

func TestExpired(t *testing.T) {
	s := lent("past.test", "future.test", "never.test")
	s.Of("past.test").ExpireAfter(-time.Second, func() {})
	s.Of("future.test").ExpireAfter(time.Hour, func() {})
	if got := s.Expired(); !slices.Equal(got, []string{"past.test"}) {
		t.Errorf("got %v", got)
	}
}
