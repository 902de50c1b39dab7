package sandbox

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// asking returns a run with no browser, and what gives the id of the ask that a decision on a subject makes.
func asking(t *testing.T) (*Sandbox, func(Subject) string) {
	home := t.TempDir()
	s := &Sandbox{options: Options{Home: home}, audit: audit.New(AuditFolder(home))}
	r, err := s.Begin(RunOptions{Notice: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	return s, func(subject Subject) string {
		if refusal := wire.AsError(r.DecideOn(t.Context(), r.Policy().Act(policy.SubmitCard), subject), ""); refusal != nil {
			return refusal.Ask
		}
		return ""
	}
}

func TestAsksAndGrantsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ask := asking(t)
		id := ask(Subject{})
		time.Sleep(askLife + time.Second)
		if s.Answer(id, true, false) == nil || len(s.Asks()) > 0 {
			t.Error("an ask outlived its time")
		}
		for forSpace, life := range map[bool]time.Duration{false: answerLife, true: lastingLife} {
			for _, late := range []bool{false, true} {
				if err := s.Answer(ask(Subject{}), true, forSpace); err != nil {
					t.Fatal(err)
				}
				time.Sleep(life + map[bool]time.Duration{false: -time.Second, true: time.Second}[late])
				if asked := ask(Subject{}) != ""; asked != late {
					t.Errorf("for the space %v, late %v: asked %v", forSpace, late, asked)
				}
				time.Sleep(2 * time.Second)
			}
		}
	})
}

func TestGrantIsForOneControl(t *testing.T) {
	s, ask := asking(t)
	pay := Subject{Origin: "https://a.test", Role: "button", Name: "Pay"}
	if err := s.Answer(ask(pay), true, true); err != nil {
		t.Fatal(err)
	}
	for _, other := range []Subject{
		{Origin: "https://b.test", Role: "button", Name: "Pay"}, {Origin: "https://a.test", Role: "link", Name: "Pay"},
		{Origin: "https://a.test", Role: "button", Name: "Pay all"},
	} {
		if ask(other) == "" {
			t.Errorf("the grant covers %+v", other)
		}
	}
	if pay.Box = (&wire.Box{X: 5}); ask(pay) != "" {
		t.Error("the grant doesn't cover the control once it has moved")
	}
}

func TestAskShowsNoControlCodes(t *testing.T) {
	s, ask := asking(t)
	const hostile = "Pay\x1b[2K\r\nrule: none\u202e"
	ask(Subject{Origin: hostile, Role: hostile, Name: hostile, Code: hostile, URL: hostile})
	shown := s.Asks()[0]
	if text := shown.Origin + shown.Role + shown.Name + shown.Detail; strings.ContainsAny(text, "\x1b\r\n\u202e") || !strings.HasPrefix(shown.Name, "Pay") {
		t.Errorf("%q", text)
	}
}
