package policy

import (
	"net/netip"
	"strings"
	"testing"
)

// to parses "host:port", or "host:port=address" for a resolved name.
func to(t *testing.T, text string) HostRequest {
	t.Helper()
	authority, addr, resolved := strings.Cut(text, "=")
	u := mustURL(t, "https://"+authority)
	r := HostRequest{Host: u.Hostname(), Port: Port(u)}
	if resolved {
		r.Addr = netip.MustParseAddr(addr)
	}
	return r
}

func expectHosts(t *testing.T, p Policy, want map[string]Verdict) {
	t.Helper()
	for text, verdict := range want {
		expect(t, text, p.Host(to(t, text)), verdict)
	}
}

func TestZoneOf(t *testing.T) {
	for want, addrs := range map[Zone]string{
		Forbidden: `169.254.169.254 169.254.0.1 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254 ::a9fe:a9fe ::ffff:0:a9fe:a9fe
			64:ff9b::a9fe:a9fe 64:ff9b:1::a9fe:a9fe 2002:a9fe:a9fe:: 2001:0:808:808::5601:5601 100.100.100.200
			168.63.129.16 192.0.0.192 fd00:ec2::254 fd20:ce::254 224.0.0.1 ff02::1 255.255.255.255
			::127.0.0.1 64:ff9b::7f00:1 2002:7f00:1:: 2001:0:7f00:1::f7f7:f7f7`,
		Loopback: "127.0.0.1 127.255.0.3 ::1 0.0.0.0 :: ::ffff:127.0.0.1",
		Private: `10.0.0.1 172.16.0.1 172.31.255.255 192.168.0.1 100.64.0.1 100.127.255.255 0.0.0.1 198.18.0.1 240.0.0.1
			fc00::1 fd12::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:1:: 2001:0:808:808::f5ff:fffe 2001:db8::1`,
		Public: "8.8.8.8 172.32.0.1 100.128.0.1 169.255.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if got := ZoneOf(netip.MustParseAddr(addr)); got != want {
				t.Errorf("%s: got zone %d, want %d", addr, got, want)
			}
		}
	}
	if ZoneOf(netip.Addr{}) != Forbidden {
		t.Error("no address should be forbidden")
	}
}

func TestNeverBeatsEverySetting(t *testing.T) {
	p := inMode(Full)
	p.OwnPorts, p.OwnHosts = []int{9222}, patterns(t, "10.0.0.7:9333")
	p.Rules.Network.Allow = listed(patterns(t, "169.254.169.254", "localhost", "test", "internal", "10.0.0.7")...)
	p.Rules.Hosts = map[string]Setting[netip.Addr]{
		"meta.test": {Value: netip.MustParseAddr("169.254.169.254")},
		"shop.test": {Value: netip.MustParseAddr("127.0.0.1")},
	}
	expectHosts(t, p, map[string]Verdict{
		"169.254.169.254": Deny, "0xa9fea9fe": Deny, "Metadata.Google.Internal.": Deny, "a.test=169.254.169.254": Deny,
		"meta.test": Deny, "localhost:9222": Deny, "x.localhost:9222": Deny, "0:9222": Deny, "[::ffff:7f00:1]:9222": Deny,
		"shop.test:9222": Deny, "a.test:9222=::1": Deny, "10.0.0.7:9333": Deny, "a.test:9333=10.0.0.7": Deny,
		"localhost:9223": Allow, "a.test:9222=8.8.8.8": Allow, "10.0.0.7:80": Allow,
	})
	expect(t, "a host that doesn't parse", p.Host(HostRequest{Host: "a.com/x", Port: 80}), Deny)
}

func TestNetworkLists(t *testing.T) {
	p := inMode(Guard)
	p.Rules.Network = Lists[Pattern]{
		Allow: listed(patterns(t, "a.com", "b.com:8443", "nas.lan", "localhost:3000", "dev.lan:4000")...),
		Ask:   listed(patterns(t, "ask.a.com", "no.a.com")...),
		Deny:  listed(patterns(t, "no.a.com", "9.9.9.9")...),
	}
	expectHosts(t, p, map[string]Verdict{
		"a.com": Allow, "x.a.com": Allow, "nota.com": Deny, "a.com.evil.com": Deny, "ask.a.com": Ask, "x.no.a.com": Deny,
		"b.com:8443": Allow, "b.com": Deny, "a.com=9.9.9.9": Deny, "a.com=64:ff9b::909:909": Deny,
		"nas.lan=192.168.1.5": Allow, "localhost:3000": Allow, "localhost:3001": Deny,
		"x.a.com:5432=127.0.0.1": Deny, "ask.a.com:5432=127.0.0.1": Deny, "dev.lan:4000=127.0.0.1": Allow,
	})
}

func TestDenyCoversEveryNameOfThisMachine(t *testing.T) {
	for _, entry := range []string{"localhost:5432", "127.0.0.1:5432", "[::1]:5432"} {
		p := inMode(Full)
		p.Rules.Network.Deny = listed(patterns(t, entry)...)
		expectHosts(t, p, map[string]Verdict{
			"localhost:5432": Deny, "db.localhost:5432": Deny, "127.1:5432": Deny, "[::1]:5432": Deny, "0.0.0.0:5432": Deny,
			"a.com:5432=127.0.0.1": Deny, "localhost:5433": Allow, "127.0.0.2:5432": Allow,
		})
	}
}

func TestNameIsJudgedByItsAddress(t *testing.T) {
	p := inMode(Guard)
	p.Rules.Hosts = map[string]Setting[netip.Addr]{"shop.test": {Value: netip.MustParseAddr("127.0.0.1")}}
	expectHosts(t, p, map[string]Verdict{
		"a.com=8.8.8.8": Allow, "a.com=10.0.0.1": Ask, "a.com=127.0.0.1": Deny, "a.com=::ffff:127.0.0.1": Deny,
		"shop.test:8000": Allow, "shop.test:8000=127.0.0.1": Allow, "shop.test:8000=10.0.0.1": Ask,
		"www.shop.test:8000=127.0.0.1": Deny,
	})
}

func TestHostMustMatchEveryLayer(t *testing.T) {
	p := inMode(Full)
	p.Rules.Network.Allow = listed(patterns(t, "c.com")...)
	p.Only = []HostList{{Label: "first", Patterns: patterns(t, "a.com", "b.com")}, {Label: "second", Patterns: patterns(t, "*.a.com")}}
	expectHosts(t, p, map[string]Verdict{"x.a.com": Allow, "a.com": Deny, "b.com": Deny, "c.com": Deny})
	if rule := p.Host(to(t, "b.com")).Rule; rule != "second" {
		t.Errorf("got rule %q", rule)
	}
	p.Only = []HostList{{Label: "empty"}}
	expectHosts(t, p, map[string]Verdict{"x.a.com": Deny})
}

func TestBoundSpace(t *testing.T) {
	for _, p := range []Policy{inMode(Guard, "a.co.uk"), {Rules: DefaultRules(), Bound: []string{"a.co.uk"}}} {
		p.Rules.Network.Allow = listed(patterns(t, "docs.com")...)
		p.Rules.Sites = []SiteRules{
			{Host: "a.co.uk", Mode: Setting[Mode]{Value: Full}, Companions: listed(patterns(t, "sso.com")...)},
			{Host: "z.com", Mode: Setting[Mode]{Value: Full}, Companions: listed(patterns(t, "other.com")...)},
		}
		expectHosts(t, p, map[string]Verdict{"x.a.co.uk:8443": Allow, "b.co.uk": Ask, "id.sso.com": Allow, "other.com": Ask, "docs.com": Allow})
		navigation := p.Host(to(t, "cdn.com"))
		for r, want := range map[HostRequest]Verdict{
			{Purpose: Subresource}:                             Allow,
			{Purpose: Subresource, Scripted: true, Seen: true}: Allow,
			{Purpose: Subresource, Scripted: true}:             Ask,
			{Purpose: ScriptFetch, Seen: true}:                 Ask,
			{Purpose: Navigation, Seen: true}:                  Ask,
		} {
			r.Host, r.Port = "cdn.com", 80
			d := p.Host(r)
			if expect(t, "cdn.com", d, want); want == Ask && d.Key != navigation.Key {
				t.Errorf("a grant of %q wouldn't serve %q", navigation.Key, d.Key)
			}
		}
	}
}
