package policy

import (
	"net/url"
	"strings"
	"testing"
)

// An empty string stands for an error in each of these tables.
var urlCases = map[string]string{
	" HTTP://Example.COM.:80/a/../b?q=1#f\n": "http://example.com/b?q=1#f",
	`http://a.com\@b.com/`:                   "http://a.com/@b.com/",
	"http://a.com:pw@b.com":                  "http://a.com:pw@b.com/",
	"http:a.com":                             "http://a.com/",
	"ht\ttp://0x7f.1:3000":                   "http://127.0.0.1:3000/",
	"http://[::FFFF:127.0.0.1]:81/":          "http://127.0.0.1:81/",
	"http://[0:0::1]/":                       "http://[::1]/",
	"https://bücher.example/ü ?ü":            "https://xn--bcher-kva.example/%C3%BC%20?%C3%BC",
	"http://a.com/x%2F..%2Fy|z":              "http://a.com/x%2F..%2Fy%7Cz",
	"http://a.com/%2e%2E/100%?":              "http://a.com/100%25?",
	"http://a.com/#/route?a=(b,c)!":          "http://a.com/#/route?a=(b,c)!",
	"file:///tmp/a b.html":                   "file:///tmp/a%20b.html",
	"file://localhost/tmp/a":                 "file:///tmp/a",
	"data:text/html,<p>a b?</p>":             "data:text/html,<p>a b?%3C/p%3E",
	"about:blank":                            "about:blank",
	"View-Source:http://a.com":               "view-source:http://a.com",
	"a.com/path":                             "",
	"http://":                                "",
	"http://a.com:99999":                     "",
	"http://127.0.0.1../":                    "",
}

func TestParseURL(t *testing.T) {
	for raw, want := range urlCases {
		got := ""
		if u, err := ParseURL(raw); err == nil {
			got = u.String()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

var hostCases = map[string]string{
	"A.Com.": "a.com", "BÜCHER.de": "xn--bcher-kva.de", "faß.de": "xn--fa-hia.de", "a。com": "a.com", "%61.com": "a.com",
	"ⓛocalhost": "localhost", "my_app.test": "my_app.test", "r3---sn.a.com": "r3---sn.a.com",
	"2130706433": "127.0.0.1", "0177.0.0.1": "127.0.0.1", "0x7F.1": "127.0.0.1", "127.0.0.1.": "127.0.0.1",
	"１２７.０.０.１": "127.0.0.1", "0": "0.0.0.0", "[::1]": "::1", "0:0:0:0:0:0:0:1": "::1", "::ffff:a00:1": "10.0.0.1",
	"": "", ".": "", "a..com": "", "a.com..": "", "a.com:80": "", "[::1]:80": "", "a@b.com": "", "a.com/": "", "a b": "",
	"1.2.3.4.5": "", "256.0.0.1": "", "fe80::1%eth0": "", "*.a.com": "", "a.com,b.com": "",
}

func TestCanonicalHost(t *testing.T) {
	for host, want := range hostCases {
		if got, err := CanonicalHost(host); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", host, got, err, want)
		}
	}
}

func TestSite(t *testing.T) {
	for host, want := range map[string]string{
		"www.a.com": "a.com", "x.a.co.uk": "a.co.uk", "x.me.github.io": "me.github.io", "www.shop.test": "shop.test",
		"localhost": "localhost", "a.localhost": "a.localhost", "10.0.0.1": "10.0.0.1", "::1": "::1",
	} {
		if got := Site(host); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}

var patternCases = map[string]string{
	"\tA.com\t": "a.com", "*.A.com:08443": "*.a.com:8443", "[::1]:80": "[::1]:80", "[::1]": "::1", "127.1:80": "127.0.0.1:80",
	"": "", "*": "", "*.": "", ".a.com": "", "a.*.com": "", "*a.com": "", "*.10.0.0.1": "", "a.com:": "", "a.com:0": "",
	"a.com:*": "", "a.com:65536": "", "https://a.com": "", "a.com/x": "", "10.0.0.0/8": "",
}

func TestParsePattern(t *testing.T) {
	for text, want := range patternCases {
		if got, err := ParsePattern(text); got.String() != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := ParsePattern("https://a.com:8443/x"); !strings.HasSuffix(err.Error(), `write "a.com:8443"`) {
		t.Errorf("got %v", err)
	}
}

func TestScheme(t *testing.T) {
	for want, urls := range map[Verdict]string{
		Allow: "http://a.com wss://a.com about:blank about:blank#x file:///tmp/a data:,x",
		Deny:  "chrome://settings CHROME:version devtools://devtools/x view-source:http://a.com about:version javascript:1 chrome-extension://abc/x ftp://a.com",
	} {
		for raw := range strings.FieldsSeq(urls) {
			expect(t, raw, Scheme(mustURL(t, raw)), want)
		}
	}
}

func FuzzCanonicalHost(f *testing.F) {
	for host := range hostCases {
		f.Add(host)
	}
	f.Fuzz(func(t *testing.T, host string) {
		once, err := CanonicalHost(host)
		if err != nil {
			return
		}
		if twice, err := CanonicalHost(once); err != nil || twice != once || !within(once, Site(once)) {
			t.Errorf("%q gave %q of site %q, then %q, %v", host, once, Site(once), twice, err)
		}
	})
}

// FuzzParseURL checks that a browser and net/url both read our spelling of a
// web URL as the place that we judged.
func FuzzParseURL(f *testing.F) {
	for raw := range urlCases {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := ParseURL(raw)
		if err != nil || !strings.HasPrefix(u.Scheme+":", "http:") && u.Scheme != "https" {
			return
		}
		for _, parse := range []func(string) (*url.URL, error){ParseURL, url.Parse} {
			again, err := parse(u.String())
			if err != nil || again.Host != u.Host || again.EscapedPath() != u.EscapedPath() {
				t.Errorf("%q gave %q, then %q, %v", raw, u, again, err)
			}
		}
	})
}

func FuzzParsePattern(f *testing.F) {
	for text := range patternCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pattern, err := ParsePattern(text)
		if err != nil {
			return
		}
		var again Pattern
		if err := again.UnmarshalText([]byte(pattern.String())); err != nil || again != pattern {
			t.Errorf("%q gave %q, then %q, %v", text, pattern, again, err)
		}
		if pattern.Match("x"+pattern.host, pattern.port) || pattern.Match(pattern.host, pattern.port) == pattern.belowOnly {
			t.Errorf("%q matches the wrong hosts", pattern)
		}
	})
}
