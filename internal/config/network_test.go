package config

import (
	"fmt"
	"strings"
	"testing"

	"run-browser/sandbox/policy"
)

func TestProxySettings(t *testing.T) {
	c := must(Load(homeWith(t, `[network]
proxy = "socks5://ann:p%40ss@proxy.example:1080"
no_proxy = ["A.com", ".b.com", "c.com:8443", "10.1.2.3/8", "[fd00::1]"]
fake_ip = ["198.18.0.1/16", "fc00::/18"]`), nil))
	got := fmt.Sprint(c.Proxy.URL, policy.Values(c.Proxy.Bypass), policy.Values(c.Rules.FakeIP))
	if got != "socks5://ann:p%40ss@proxy.example:1080 [a.com *.b.com c.com:8443 10.0.0.0/8 fd00::1/128] [198.18.0.0/16 fc00::/18]" {
		t.Errorf("got %s", got)
	}
	for line, want := range map[string]string{
		"proxy = 'http://ann:hunter2@wpad/proxy.pac'": "PAC files are not read",
		"proxy = 'http://ann:hunter2%@proxy'":         "percent-encode",
		"proxy = 'proxy.example:3128'":                "write a URL such as",
		"no_proxy = ['a.com,b.com']":                  "not a host pattern",
		"fake_ip = ['198.18.0.1']":                    "not an address range",
		"fake_ip = ['0.0.0.0/0']":                     "overlaps 10.0.0.0/8",
		"fake_ip = ['::/0']":                          "overlaps ::1/128",
	} {
		_, err := Load(homeWith(t, "[network]\n"+line), nil)
		if text := fmt.Sprint(err); !strings.Contains(text, ":2: ") || !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
