package policy

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

// listed returns settings on lines 10, 11 and so on.
func listed[T any](values ...T) []Setting[T] {
	settings := make([]Setting[T], len(values))
	for i, value := range values {
		settings[i] = Setting[T]{value, 10 + i}
	}
	return settings
}

func patterns(t *testing.T, texts ...string) []Pattern {
	t.Helper()
	list, err := ParseHostList("", texts)
	if err != nil {
		t.Fatal(err)
	}
	return list.Patterns
}

func mustURL(t *testing.T, raw string) *url.URL {
	t.Helper()
	u, err := ParseURL(raw)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func inMode(mode Mode, logins ...string) Policy {
	p := Policy{Rules: DefaultRules(), Logins: logins}
	p.Rules.Mode.Value = mode
	return p
}

func expect(t *testing.T, what string, d Decision, want Verdict) {
	t.Helper()
	if d.Verdict != want {
		t.Errorf("%s: got %s (%s), want %s", what, d.Verdict, d.Reason, want)
	}
	if !d.Allowed() && (d.Rule == "" || d.Reason == "") || (d.Verdict == Ask) != (d.Key != "") {
		t.Errorf("%s: incomplete decision %+v", what, d)
	}
}

func TestModeTable(t *testing.T) {
	host := func(r HostRequest) func(Policy) Decision { return func(p Policy) Decision { return p.Host(r) } }
	act := func(a Action) func(Policy) Decision { return func(p Policy) Decision { return p.Act(a) } }
	write := func(c FileChange) func(Policy) Decision { return func(p Policy) Decision { return p.FileWrite(c) } }
	request := func(method string) func(Policy) Decision {
		return func(p Policy) Decision { return p.Request(method, mustURL(t, "https://a.com/")) }
	}
	login := []string{"a.com"}
	for _, row := range []struct {
		name   string
		logins []string
		decide func(Policy) Decision
		want   [3]Verdict // read-only, guard, full
	}{
		{"public page", nil, host(HostRequest{Host: "a.com", Port: 443}), [3]Verdict{Allow, Allow, Allow}},
		{"named loopback port", nil, host(HostRequest{Host: "localhost", Port: 3000, PortNamed: true}), [3]Verdict{Allow, Allow, Allow}},
		{"loopback from loopback", nil, host(HostRequest{Host: "::1", Port: 8000, TabsOnLoopback: true}), [3]Verdict{Allow, Allow, Allow}},
		{"loopback from elsewhere", nil, host(HostRequest{Host: "127.0.0.1", Port: 8000}), [3]Verdict{Deny, Deny, Allow}},
		{"private address", nil, host(HostRequest{Host: "192.168.1.1", Port: 80, PortNamed: true, TabsOnLoopback: true}), [3]Verdict{Ask, Ask, Allow}},
		{"input", login, act(SendInput), [3]Verdict{Deny, Allow, Allow}},
		{"input helper", nil, func(p Policy) Decision { return p.Tool("click", Input) }, [3]Verdict{Deny, Allow, Allow}},
		{"scrolling", nil, func(p Policy) Decision { return p.Tool("scroll", Read) }, [3]Verdict{Allow, Allow, Allow}},
		{"GET", nil, request("GET"), [3]Verdict{Allow, Allow, Allow}},
		{"head", nil, request("head"), [3]Verdict{Allow, Allow, Allow}},
		{"OPTIONS", nil, request("OPTIONS"), [3]Verdict{Allow, Allow, Allow}},
		{"POST", nil, request("POST"), [3]Verdict{Deny, Allow, Allow}},
		{"unknown method", nil, request("PURGE"), [3]Verdict{Deny, Allow, Allow}},
		{"js, no login", nil, act(ChangePage), [3]Verdict{Deny, Allow, Allow}},
		{"raw input, no login", nil, act(RawInput), [3]Verdict{Deny, Allow, Allow}},
		{"delete, no login", nil, act(Consequential), [3]Verdict{Deny, Allow, Allow}},
		{"js", login, act(ChangePage), [3]Verdict{Deny, Ask, Allow}},
		{"raw input", login, act(RawInput), [3]Verdict{Deny, Ask, Allow}},
		{"writing browserFetch", login, act(WritingFetch), [3]Verdict{Deny, Ask, Allow}},
		{"delete", login, act(Consequential), [3]Verdict{Deny, Ask, Allow}},
		{"card, no login", nil, act(SubmitCard), [3]Verdict{Deny, Ask, Allow}},
		{"own site", login, host(HostRequest{Host: "www.a.com", Port: 443}), [3]Verdict{Allow, Allow, Allow}},
		{"another site", login, host(HostRequest{Host: "b.com", Port: 443}), [3]Verdict{Ask, Ask, Allow}},
		{"new file", nil, write(FileChange{Path: "/w/a.csv"}), [3]Verdict{Allow, Allow, Allow}},
		{"code", nil, write(FileChange{Path: "/w/a.js", Code: true}), [3]Verdict{Ask, Ask, Allow}},
		{"instructions", nil, write(FileChange{Path: "/w/AGENTS.md", Instructions: true}), [3]Verdict{Ask, Ask, Allow}},
		{"another's file", nil, write(FileChange{Path: "/w/a.csv", Foreign: true}), [3]Verdict{Ask, Ask, Allow}},
	} {
		for mode, want := range row.want {
			expect(t, row.name+" in "+Mode(mode).String(), row.decide(inMode(Mode(mode), row.logins...)), want)
		}
		flagged := inMode(Full, row.logins...)
		flagged.ReadOnly = true
		expect(t, row.name+" with --read-only", row.decide(flagged), row.want[ReadOnly])
	}
}

func TestSiteLayerOnlyNarrows(t *testing.T) {
	for _, c := range []struct {
		global, site Mode
		login        string
		want         Mode
	}{
		{Guard, ReadOnly, "a.com", ReadOnly},
		{Guard, ReadOnly, "b.com", Guard},
		{Guard, Full, "a.com", Guard},
		{Full, Guard, "a.com", Guard},
	} {
		p := inMode(c.global, c.login)
		p.Rules.Sites = []SiteRules{{Host: "mail.a.com", Mode: Setting[Mode]{c.site, 3}}}
		if got := p.Mode(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestReadPosts(t *testing.T) {
	p := inMode(ReadOnly, "a.com")
	p.Rules.Sites = []SiteRules{{Host: "a.com", Mode: Setting[Mode]{Value: Full}, ReadPosts: listed("/graphql")}}
	for request, want := range map[string]Verdict{
		"POST https://a.com/graphql":             Allow,
		"POST https://api.a.com/graphql?op=List": Allow,
		"PUT https://a.com/graphql":              Deny,
		"POST https://a.com/graphql/delete":      Deny,
		"POST https://a.com/graphql/../delete":   Deny,
		"POST https://a.com/x%2F..%2Fgraphql":    Deny,
		"POST https://nota.com/graphql":          Deny,
	} {
		method, raw, _ := strings.Cut(request, " ")
		expect(t, request, p.Request(method, mustURL(t, raw)), want)
	}
	p.Logins = nil
	expect(t, "without the login", p.Request("POST", mustURL(t, "https://a.com/graphql")), Deny)
}

func TestLogin(t *testing.T) {
	p := inMode(Full)
	p.Rules.Logins.Allow = listed("a.com", "b.com")
	p.Rules.Logins.Deny = listed("b.com")
	for host, want := range map[string]Verdict{"a.com": Allow, "WWW.A.com.": Allow, "mail.b.com": Deny, "c.com": Ask, "a.com/x": Deny} {
		expect(t, host, p.Login(host), want)
	}
	if one, other := p.Login("c.com").Key, p.Login("www.c.com").Key; one != other || one == p.Login("d.com").Key {
		t.Errorf("keys %q and %q should name the site", one, other)
	}
}

func TestToolRuleCoversEveryRoute(t *testing.T) {
	classes := map[string]Class{
		"click": Input, "doubleClick": Input, "hover": Input, "typeText": Input, "fillInput": Input, "pasteText": Input, "pressKey": Input,
		"Input.dispatchMouseEvent": Input, "Input.insertText": Input, "Input.dispatchKeyEvent": Input,
		"js": Script, "Runtime.evaluate": Script, "gotoUrl": Navigate, "Page.navigate": Navigate,
		"fetch": Fetch, "serverFetch": Fetch, "browserFetch": Fetch, "scroll": Read,
	}
	const allInput = "click doubleClick hover typeText fillInput pasteText pressKey Input.dispatchMouseEvent Input.insertText Input.dispatchKeyEvent code"
	for entry, stops := range map[string]string{
		"input":                    allInput,
		"Input.*":                  allInput,
		"click":                    "click doubleClick Input.dispatchMouseEvent code",
		"doubleClick":              "doubleClick Input.dispatchMouseEvent code",
		"Input.dispatchMouseEvent": "click doubleClick hover Input.dispatchMouseEvent code",
		"typeText":                 "typeText fillInput pasteText pressKey Input.insertText Input.dispatchKeyEvent code",
		"pasteText":                "typeText fillInput pasteText pressKey Input.insertText Input.dispatchKeyEvent code",
		"js":                       "js Runtime.evaluate",
		"Runtime.evaluate":         "js Runtime.evaluate",
		"Page.navigate":            "gotoUrl Page.navigate",
		"serverFetch":              "serverFetch fetch",
		"fetch":                    "serverFetch fetch browserFetch",
		"cdp":                      "Input.dispatchMouseEvent Input.insertText Input.dispatchKeyEvent Runtime.evaluate Page.navigate",
	} {
		for _, verdict := range []Verdict{Deny, Ask} {
			p := inMode(Full)
			p.Rules.Tools.Allow = listed("input", "click", "js") // beaten by both
			if p.Rules.Tools.Ask = listed(entry); verdict == Deny {
				p.Rules.Tools.Deny = listed(entry)
			}
			want := func(tool string) Verdict {
				if slices.Contains(strings.Fields(stops), tool) {
					return verdict
				}
				return Allow
			}
			for tool, class := range classes {
				expect(t, entry+" on "+tool, p.Tool(tool, class), want(tool))
			}
			expect(t, entry+" on page-changing code", p.Act(ChangePage), want("code"))
		}
	}
}

func TestToolAllowIsLiteral(t *testing.T) {
	p := inMode(Guard, "a.com")
	p.Rules.Tools = Lists[string]{Allow: listed("read", "click", "js", "DOM.*")}
	expect(t, "listed class", p.Tool("snapshot", Read), Allow)
	expect(t, "listed name", p.Tool("click", Input), Allow)
	expect(t, "listed domain", p.Tool("DOM.focus", Input), Allow)
	expect(t, "another route", p.Tool("Input.dispatchMouseEvent", Input), Deny)
	expect(t, "one of two classes", p.Tool("savePdf", Read, File), Deny)
	expect(t, "no class", p.Tool("mystery"), Deny)
	expect(t, "the table's ask stays", p.Act(ChangePage), Ask)
}

func TestRefusalNamesRuleAndChange(t *testing.T) {
	p := inMode(Guard)
	p.Rules.Network.Deny = listed(patterns(t, "x.com", "a.com")...)
	got := wire.AsError(p.Host(HostRequest{Host: "www.a.com", Port: 443}).Err(), "")
	want := wire.Error{
		Code:    wire.Denied,
		Message: `www.a.com is denied [rule: network.deny "a.com", config.toml:11]`,
		Hint:    `The user can remove "a.com" from network.deny in config.toml.`,
		Rule:    `network.deny "a.com", config.toml:11`,
		Effect:  wire.None,
	}
	if *got != want {
		t.Errorf("got %+v", *got)
	}
	if err := p.Act(SubmitCard).Err(); !wire.HasCode(err, wire.ApprovalRequired) {
		t.Errorf("an ask gave %v", err)
	}
	if err := p.Act(SendInput).Err(); err != nil {
		t.Errorf("an allowed action gave %v", err)
	}
	if (Decision{}).Err() == nil {
		t.Error("the zero decision allows")
	}
}

func TestDescribe(t *testing.T) {
	p := inMode(Guard)
	p.ReadOnly = true
	p.Rules.Tools.Deny = listed("click")
	p.Only = []HostList{{Label: "--allow", Patterns: patterns(t, "a.com", "*.b.com")}}
	rows := p.Describe()
	for _, want := range []Row{
		{"mode", "read-only", "--read-only"},
		{"only these hosts", "a.com, *.b.com", "--allow"},
		{"tools.deny", "click", "config.toml:10"},
		{"logins.default", "ask", "default"},
		{"input and writing requests", "deny", "read-only mode"},
	} {
		if !slices.Contains(rows, want) {
			t.Errorf("no row %v in\n%s", want, rows)
		}
	}
	if data, _ := json.Marshal(rows[:1]); string(data) != `[{"rule":"mode","value":"read-only","source":"--read-only"}]` {
		t.Errorf("got %s", data)
	}
	if got := rows[:1].String(); got != "RULE  VALUE      SOURCE\nmode  read-only  --read-only\n" {
		t.Errorf("got %q", got)
	}
}
