package signin

import (
	"cmp"
	"fmt"
	"testing"
)

func TestJudge(t *testing.T) {
	form, ok := State{Step: PasswordStep, SentHere: true}, Exchange{Made: true, Status: 200}
	for name, row := range map[string]struct {
		step     string
		state    State
		exchange Exchange
		alert    string
		want     string
	}{
		"a sign-out link":         {PasswordStep, State{CanSignOut: true}, ok, "", SignedIn},
		"no form":                 {PasswordStep, State{}, ok, "Welcome", SignedIn},
		"an error text":           {PasswordStep, State{Step: PasswordStep, Failure: "Wrong"}, ok, "", Rejected},
		"an alert":                {PasswordStep, form, Exchange{}, "Wrong", Rejected},
		"status 401":              {PasswordStep, form, Exchange{Made: true, Status: 401}, "", Rejected},
		"the form again":          {PasswordStep, State{Step: PasswordStep}, ok, "", Rejected},
		"a code":                  {PasswordStep, State{Challenge: "a code"}, ok, "", NeedsPerson},
		"status 429":              {PasswordStep, form, Exchange{Made: true, Status: 429}, "", NeedsPerson},
		"no reaction":             {PasswordStep, form, Exchange{}, "", NeedsPerson},
		"no password is asked":    {UserStep, State{}, ok, "", NeedsPerson},
		"status 500":              {PasswordStep, State{}, Exchange{Made: true, Status: 500}, "", "broken"},
		"the password comes next": {UserStep, State{Step: PasswordStep}, ok, "", "frame 1"},
	} {
		answer := Judge(row.step, []State{{}, row.state}, row.exchange, row.alert)
		got := cmp.Or(answer.Outcome, fmt.Sprint("frame ", answer.Next))
		if answer.Broken {
			got = "broken"
		}
		if got != row.want {
			t.Errorf("%s: got %+v", name, answer)
		}
	}
}

func TestExchangeIgnoresLongPollsAndImages(t *testing.T) {
	var e Exchange
	e.Add("image", "GET", 404, true)
	e.Add("fetch", "POST", 401, true)
	e.Add("xhr", "POST", 0, false)
	if want := (Exchange{Made: true, Status: 401}); e != want {
		t.Errorf("got %+v", e)
	}
}
