package policy

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
)

var (
	someHosts   = []string{"a.com", "x.a.com", "b.com", "shop.test", "localhost", "127.0.0.1", "10.0.0.1", "169.254.169.254"}
	someEntries = []string{"a.com", "*.a.com", "b.com:443", "shop.test", "localhost:3000", "127.0.0.1", "10.0.0.1"}
	someSites   = []string{"a.com", "b.com", "shop.test"}
	someTools   = []string{"click", "doubleClick", "typeText", "js", "cdp", "Input.*", "Input.insertText", "input", "read", "script"}
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func some[T any](r *rand.Rand, from []T) []T {
	return slices.DeleteFunc(slices.Clone(from), func(T) bool { return r.IntN(5) > 0 })
}

func randomLists[T any](r *rand.Rand, from []T) Lists[T] {
	return Lists[T]{
		Default: Setting[Verdict]{Value: pick(r, Allow, Allow, Ask, Deny)},
		Allow:   listed(some(r, from)...), Ask: listed(some(r, from)...), Deny: listed(some(r, from)...),
	}
}

func randomPolicy(r *rand.Rand, hosts []Pattern) Policy {
	mode := func() Setting[Mode] { return Setting[Mode]{pick(r, ReadOnly, Guard, Full), 1} }
	return Policy{Logins: some(r, someSites), Bound: some(r, someSites), Rules: &Rules{
		Mode: mode(), Network: randomLists(r, hosts), Tools: randomLists(r, someTools), Logins: randomLists(r, someSites),
		Hosts: map[string]Setting[netip.Addr]{"shop.test": {Value: netip.MustParseAddr("127.0.0.1")}},
		Sites: []SiteRules{{Host: pick(r, someSites...), Mode: mode(), Companions: listed(some(r, hosts)...), ReadPosts: listed("/q")}},
	}}
}

func randomQuestion(t *testing.T, r *rand.Rand) func(Policy) Decision {
	coin := func() bool { return r.IntN(2) == 0 }
	addr, _ := netip.ParseAddr(pick(r, "", "8.8.8.8", "127.0.0.1", "10.0.0.1"))
	request := HostRequest{pick(r, someHosts...), pick(r, 443, 3000), addr, Purpose(r.IntN(3)), coin(), coin(), coin(), coin()}
	tool, class := pick(r, "click", "typeText", "js", "Input.insertText", "scroll"), pick(r, Classes()...)
	action := pick(r, SendInput, ChangePage, RawInput, WritingFetch, Consequential, SubmitCard)
	method, u := pick(r, "GET", "POST"), mustURL(t, "http://"+request.Host+pick(r, "/", "/q"))
	change := FileChange{"/w/a", coin(), coin(), coin()}
	host := func(p Policy) Decision { return p.Host(request) }
	return pick(r, host, host, host,
		func(p Policy) Decision { return p.Tool(tool, class) },
		func(p Policy) Decision { return p.Act(action) },
		func(p Policy) Decision { return p.Request(method, u) },
		func(p Policy) Decision { return p.Login(request.Host) },
		func(p Policy) Decision { return p.FileWrite(change) })
}

func TestFurtherLayerNeverWidens(t *testing.T) {
	hosts := patterns(t, someEntries...)
	for name, narrow := range map[string]func(*rand.Rand, *Policy){
		"--read-only":   func(_ *rand.Rand, p *Policy) { p.ReadOnly = true },
		"--allow":       func(r *rand.Rand, p *Policy) { p.Only = []HostList{{Label: "--allow", Patterns: some(r, hosts)}} },
		"stricter mode": func(r *rand.Rand, p *Policy) { p.Rules.Mode.Value = min(p.Rules.Mode.Value, Mode(r.IntN(3))) },
		"own port":      func(_ *rand.Rand, p *Policy) { p.OwnPorts = []int{3000} },
		"denied host": func(r *rand.Rand, p *Policy) {
			p.Rules.Network.Deny = slices.Concat(p.Rules.Network.Deny, listed(pick(r, hosts...)))
		},
		"denied tool": func(r *rand.Rand, p *Policy) {
			p.Rules.Tools.Deny = slices.Concat(p.Rules.Tools.Deny, listed(pick(r, someTools...)))
		},
		"site layer": func(r *rand.Rand, p *Policy) {
			p.Rules.Sites = slices.Concat(p.Rules.Sites, []SiteRules{{Host: pick(r, someSites...), Mode: Setting[Mode]{Mode(r.IntN(3)), 2}}})
		},
		"binding": func(r *rand.Rand, p *Policy) {
			if len(p.bound()) == 0 {
				p.Bound = []string{pick(r, someSites...)}
			}
		},
	} {
		narrowed := 0
		for seed := range uint64(4000) {
			r := rand.New(rand.NewPCG(seed, 1))
			wide, question := randomPolicy(r, hosts), randomQuestion(t, r)
			tight, rules := wide, *wide.Rules
			tight.Rules = &rules
			narrow(r, &tight)
			before, after := question(wide), question(tight)
			expect(t, name, after, min(before.Verdict, after.Verdict))
			if t.Failed() {
				t.Fatalf("seed %d", seed)
			}
			if after.Verdict < before.Verdict {
				narrowed++
			}
		}
		if narrowed == 0 {
			t.Errorf("%s never changed a decision, so it wasn't tested", name)
		}
	}
}
