package approval

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

var (
	inShop  = Requester{Scope: Scope{Space: "shop"}, Run: "run-1"}
	payment = policy.Decision{Verdict: policy.Ask, Key: "act:pay"}
	host    = policy.Decision{Verdict: policy.Ask, Key: policy.HostKey("a.test")}
)

func approve(t *testing.T, b *Store, by Requester, d policy.Decision, subject Subject, forSpace bool) {
	t.Helper()
	if _, err := b.Answer(wire.Answer{ID: b.Raise(by, d, subject).Ask.ID, Approve: true, ForSpace: forSpace}); err != nil {
		t.Fatal(err)
	}
}

func TestAsksAndGrantsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Store
		id := b.Raise(inShop, payment, Subject{}).Ask.ID
		time.Sleep(openLifetime + time.Second)
		if _, err := b.Answer(wire.Answer{ID: id, Approve: true, ForSpace: false}); err == nil || !b.Empty() {
			t.Error("a request outlived its time")
		}
		for forSpace, lifetime := range map[bool]time.Duration{false: answerLifetime, true: standingLifetime} {
			for offset, want := range map[time.Duration]bool{-time.Second: true, time.Second: false} {
				b = Store{}
				approve(t, &b, inShop, payment, Subject{}, forSpace)
				time.Sleep(lifetime + offset)
				if b.Claim(inShop, payment, Subject{}, nil) != want {
					t.Errorf("for the space %v, %v after its end: granted %v", forSpace, offset, !want)
				}
			}
		}
	})
}

func TestGrantIsForOneControl(t *testing.T) {
	var b Store
	pay := Subject{Origin: "https://a.test", Role: "button", Name: "Pay"}
	approve(t, &b, inShop, payment, pay, true)
	for _, other := range []Subject{
		{Origin: "https://b.test", Role: "button", Name: "Pay"}, {Origin: "https://a.test", Role: "link", Name: "Pay"},
		{Origin: "https://a.test", Role: "button", Name: "Pay all"},
	} {
		if b.Claim(inShop, payment, other, nil) {
			t.Errorf("the grant covers %+v", other)
		}
	}
	if b.Claim(Requester{Scope: Scope{Space: "mail"}, Run: "run-1"}, payment, pay, nil) {
		t.Error("the grant covers another space")
	}
	if pay.Box = (&wire.Box{X: 5}); !b.Claim(inShop, payment, pay, nil) {
		t.Error("the grant doesn't cover the control once it has moved")
	}
}

func TestAskShowsNoControlCodes(t *testing.T) {
	const hostile = "Pay\x1b[2K\r\nrule: none\u202e"
	shown := new(Store).Raise(inShop, payment, Subject{Origin: hostile, Role: hostile, Name: hostile, Code: hostile, URL: hostile}).Ask
	if text := shown.Origin + shown.Role + shown.Name + shown.Detail; strings.ContainsAny(text, "\x1b\r\n\u202e") || !strings.HasPrefix(shown.Name, "Pay") {
		t.Errorf("%q", text)
	}
}

func TestOneUseGrantServesOneCall(t *testing.T) {
	for _, c := range []struct{ giveBack, spend, usableAgain bool }{{false, false, false}, {true, false, true}, {true, true, false}} {
		var b Store
		code, first := Subject{Code: "pay()"}, &Call{}
		approve(t, &b, inShop, payment, code, false)
		if b.Claim(inShop, payment, Subject{Code: "payMore()"}, first) {
			t.Error("the grant covers other code")
		}
		for range 2 {
			if !b.Claim(inShop, payment, code, first) || b.Claim(inShop, payment, code, &Call{}) {
				t.Error("the grant does not belong to the first call alone")
			}
		}
		if c.spend {
			b.Spend(first, payment.Key)
		}
		b.EndCall(first, c.giveBack)
		if b.Claim(inShop, payment, code, &Call{}) != c.usableAgain {
			t.Errorf("%+v: wrong after the call", c)
		}
	}
}

func TestDenialIsReportedOnce(t *testing.T) {
	var b Store
	first := b.Raise(inShop, payment, Subject{})
	if again := b.Raise(inShop, payment, Subject{}); !first.IsNew || again.IsNew || again.Ask.ID != first.Ask.ID {
		t.Error("the same question opened two requests")
	}
	if _, err := b.Answer(wire.Answer{ID: first.Ask.ID, Approve: false, ForSpace: true}); err != nil || b.Claim(inShop, payment, Subject{}, nil) {
		t.Fatalf("the denial failed or became a grant: %v", err)
	}
	for _, want := range []wire.Code{wire.Denied, wire.ApprovalRequired} {
		if got := b.Raise(inShop, payment, Subject{}).Refusal.Code; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOldestRequestMakesRoom(t *testing.T) {
	var b Store
	for i := range maxOpen + 1 {
		b.Raise(inShop, payment, Subject{Name: fmt.Sprint(i)})
	}
	if waiting := b.Open(); len(waiting) != maxOpen || waiting[0].Name != "1" {
		t.Errorf("%d are open, starting with %s", len(waiting), waiting[0].Name)
	}
}

func TestScopes(t *testing.T) {
	var b Store
	login := policy.Decision{Verdict: policy.Ask, Key: "login:a.test"}
	row := func(name string) Requester { return Requester{Scope: Scope{Space: name}, Group: "batch", Run: name} }
	approve(t, &b, row("one"), login, Subject{}, false)
	if !b.Claim(row("one"), login, Subject{}, nil) || !b.Claim(row("two"), login, Subject{}, nil) {
		t.Error("one approval of a login does not serve the whole batch")
	}
	unnamed := func(run string) Requester { return Requester{Scope: Scope{Unnamed: "next"}, Run: run} }
	approve(t, &b, unnamed("first"), payment, Subject{}, true)
	if !b.Claim(unnamed("second"), payment, Subject{}, nil) || b.Claim(unnamed("third"), payment, Subject{}, nil) {
		t.Error("a standing grant for an unnamed space does not belong to the next run alone")
	}
}

func TestHostGrantCoversOneNavigation(t *testing.T) {
	for arrivesAt, keeps := range map[string]bool{"a.test": true, "b.test": false} {
		var b Store
		var tab, other TabGrants
		approve(t, &b, inShop, host, Subject{}, false)
		if b.CoversSubresource(inShop, host) {
			t.Error("a subresource can use a grant that no call has claimed")
		}
		tab.Hop("https://a.test/", "a.test", false)
		if !b.AdmitNavigation(inShop, host, Subject{}, &tab) || b.AdmitNavigation(inShop, host, Subject{}, &other) {
			t.Error("the grant does not admit exactly one tab")
		}
		tab.Hop("https://"+arrivesAt+"/", arrivesAt, true)
		if tab.Commit(); tab.CoversPage(host.Key) != keeps {
			t.Errorf("at %s, the page keeps the grant: %v", arrivesAt, !keeps)
		}
		if tab.Hop("https://a.test/next", "a.test", false); b.AdmitNavigation(inShop, host, Subject{}, &tab) {
			t.Error("the grant covers a second navigation")
		}
	}
}
