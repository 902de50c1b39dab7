package guard

import (
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

func inLogin() policy.Policy {
	return policy.Policy{Rules: policy.DefaultRules(), Logins: []string{"shop.test"}, Acted: true}
}

// requestOf reads "METHOD path".
func requestOf(line string) Request {
	method, path, _ := strings.Cut(line, " ")
	return Request{PausedRequest: risk.PausedRequest{Method: method, URL: "https://shop.test" + path}, ID: line, NetworkID: line, FrameID: "F"}
}

func leaves(s *State, p policy.Policy, r Request) bool {
	_, decision := s.Check(p, r, func(*risk.Assessment) bool { return false }, func(policy.Decision) bool { return false })
	return decision.Allowed()
}

func button(name string) Input {
	return Input{How: risk.Pressing, Control: risk.Control{Role: "button", Name: name}}
}

func TestWhichRequestsLeaveWithoutApproval(t *testing.T) {
	everyWrite, noLogin := inLogin(), inLogin()
	everyWrite.Rules.Confirm.Value, noLogin.Logins = wire.ConfirmEveryWrite, nil
	for line, want := range map[string][3]bool{
		"GET /items?page=2":     {true, true, true},
		"POST /search":          {true, false, true},
		"DELETE /items/4":       {false, false, true},
		"POST /account/payment": {false, false, true},
	} {
		var got [3]bool
		for i, p := range []policy.Policy{inLogin(), everyWrite, noLogin} {
			got[i] = leaves(&State{}, p, requestOf(line))
		}
		if got != want {
			t.Errorf("%s: under risky, every-write and no login, got %v", line, got)
		}
	}
}

func TestAnApprovedStepCoversOnlyItsOwnRequests(t *testing.T) {
	for name, test := range map[string]struct {
		between func(*State, *Page)
		want    bool
	}{
		"at once":               {func(*State, *Page) {}, true},
		"too late":              {func(*State, *Page) { time.Sleep(passLifetime + time.Second) }, false},
		"after other input":     {func(s *State, page *Page) { s.CheckInput(inLogin(), page, button("Next")) }, false},
		"after a script's code": {(*State).NoteRawInput, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, page := &State{}, &Page{}
			kind, decision := s.CheckInput(inLogin(), page, button("Delete"))
			s.NoteAllowed(inLogin(), page, kind, decision)
			test.between(s, page)
			if got := leaves(s, inLogin(), requestOf("DELETE /items/4")); got != test.want {
				t.Errorf("%s: leaves is %v", name, got)
			}
		})
	}
}

func TestADialogConfirmsOnlyTheControlThatOpenedIt(t *testing.T) {
	inDialog := func(name, question string) Input {
		in := button(name)
		in.Control.Stakes.Question = question
		return in
	}
	for name, test := range map[string]struct {
		approved, next Input
		asks           bool
	}{
		"OK":                    {button("Delete"), inDialog("OK", "Delete this row?"), false},
		"the same word":         {button("Delete"), inDialog("Delete", "Delete this row?"), false},
		"yes and the same word": {button("Delete"), inDialog("Yes, delete", "Are you sure?"), false},
		"another risk":          {button("Delete"), inDialog("Pay now", "Are you sure?"), true},
		"no dialog":             {button("Delete"), button("Delete"), true},
		"a list in a dialog":    {inDialog("Delete", "Files: a b"), inDialog("Delete", "Files: b"), true},
	} {
		s, page := &State{}, &Page{}
		kind, decision := s.CheckInput(inLogin(), page, test.approved)
		s.NoteAllowed(inLogin(), page, kind, decision)
		if _, next := s.CheckInput(inLogin(), page, test.next); next.Allowed() == test.asks {
			t.Errorf("%s: the decision is %v", name, next.Verdict)
		}
	}
}

func TestAnApprovedAddressPassesOnce(t *testing.T) {
	s, r := &State{}, requestOf("POST /items/4/delete")
	u, _ := url.Parse(r.URL)
	s.AllowURL(u)
	got := [3]bool{leaves(s, inLogin(), requestOf("POST /items/5/delete")), leaves(s, inLogin(), r), leaves(s, inLogin(), r)}
	if got != [3]bool{false, true, false} {
		t.Errorf("another address, the address, and the address again: %v", got)
	}
}

func TestAReleasedRequestLeavesOnlyIfItWasApproved(t *testing.T) {
	s, r := &State{}, requestOf("DELETE /items/4")
	if leaves(s, inLogin(), r) || s.CheckReleased(inLogin(), r).Allowed() {
		t.Error("it left without approval")
	}
	if s.NoteApproved(r); !s.CheckReleased(inLogin(), r).Allowed() {
		t.Error("it didn't leave after approval")
	}
}

func TestTheFormIsReadWheneverInputNeedsApproval(t *testing.T) {
	for name, want := range map[string]bool{"Next": false, "Delete": true, "Pay now": true} {
		needs := (&Page{}).NeedsAround(button(name))
		if _, decision := (&State{}).CheckInput(inLogin(), &Page{}, button(name)); needs != want || decision.Allowed() == want {
			t.Errorf("%s: NeedsAround is %v, and the decision is %v", name, needs, decision.Verdict)
		}
	}
}
