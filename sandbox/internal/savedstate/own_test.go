package savedstate

import (
	"testing"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp/cdptest"
	"run-browser/sandbox/internal/logins"
)

func TestOnlyAnUnusedSpaceStartsFromAState(t *testing.T) {
	for name, test := range map[string]struct {
		before                 func(*Own)
		hasLogin, needs, fails bool
	}{
		"new":            {before: func(*Own) {}, needs: true},
		"a blank page":   {before: func(o *Own) { o.Visit("about:blank") }, needs: true},
		"a page":         {before: func(o *Own) { o.Visit("https://app.test/a") }, fails: true},
		"a login":        {before: func(*Own) {}, hasLogin: true, fails: true},
		"the same state": {before: func(o *Own) { o.Start("admin", State{}); o.Visit("https://app.test/a") }},
		"another state":  {before: func(o *Own) { o.Start("guest", State{}) }, fails: true},
		"reset":          {before: func(o *Own) { o.Start("admin", State{}); o.Visit("https://app.test/a"); o.Reset() }, needs: true},
	} {
		var own Own
		test.before(&own)
		if needs, err := own.Needs("admin", "space", test.hasLogin); needs != test.needs || (err != nil) != test.fails {
			t.Errorf("%s: got %v, %v", name, needs, err)
		}
	}
}

func TestAStateBringsItsOriginsAndSecrets(t *testing.T) {
	var own Own
	own.Start("admin", State{Login: logins.Login{
		Storage: logins.Storage{"http://app.test:3000": {"theme": "dark"}},
		Cookies: []logins.Cookie{{Domain: "app.test", Value: "sid-51c07a9e", HTTPOnly: true}, {Domain: "app.test", Value: "pref-51c07a9e"}},
	}})
	if got := own.Secrets.Text("sid-51c07a9e pref-51c07a9e"); got != "[redacted] pref-51c07a9e" || own.Storage()["http://app.test:3000"] == nil {
		t.Errorf("got %q and %v", got, own.Storage())
	}
}

func TestACookieThatTheBrowserDropsIsReported(t *testing.T) {
	browser, session := cdptest.Open(t)
	browser.Answer("Storage.getCookies", `{"cookies":[{"name":"kept","domain":"app.test"}]}`)
	for name, dropped := range map[string]bool{"kept": false, "dropped": true} {
		confirm, err := (&Jar{session, "C"}).Set([]logins.Cookie{{Name: name, Domain: "app.test"}})
		if err == nil {
			err = confirm(t.Context())
		}
		if (err != nil) != dropped || dropped && !wire.HasCode(err, wire.Rejected) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
