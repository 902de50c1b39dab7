package policy

import (
	"net/netip"
	"strings"
	"testing"
)

func TestFakeIPsCountAsPublicOnlyForPublicNames(t *testing.T) {
	p := Policy{Rules: DefaultRules()}
	if d := p.Host(to(t, "example.com=198.18.0.7")); d.Verdict != Ask || !strings.Contains(d.Change, "network.fake_ip") {
		t.Errorf("without the setting: %+v", d)
	}
	for _, text := range []string{"198.18.0.0/15", "fc00::/7", "169.254.0.0/16", "127.0.0.0/8"} {
		p.Rules.FakeIP = append(p.Rules.FakeIP, Setting[netip.Prefix]{Value: netip.MustParsePrefix(text)})
	}
	expectHosts(t, p, map[string]Verdict{
		"example.com=198.18.0.7": Allow, "a.github.io:8443=198.19.255.1": Allow, "a.co.za=fc00::7": Allow,

		"198.18.0.7": Ask, "198.18.0.7=198.18.0.7": Ask, "0xc6120007=198.18.0.7": Ask, "[fc00::7]=fc00::7": Ask,
		"router=198.18.0.7": Ask, "nas.lan=198.18.0.7": Ask, "db.internal=198.18.0.7": Ask, "tv.home.arpa=198.18.0.7": Ask,
		"example.com=10.0.0.1": Ask,

		"example.com=127.0.0.1": Deny, "example.com=169.254.169.254": Deny, "example.com=fd00:ec2::254": Deny,
		"metadata.goog=198.18.0.7": Deny,
	})
}
