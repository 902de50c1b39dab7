package weburl

import "testing"

func TestPartsOfAURL(t *testing.T) {
	for _, c := range []struct {
		address, site, origin string
		zone                  Zone
	}{
		{"https://www.shop.co.uk/cart?x=1", "shop.co.uk", "https://www.shop.co.uk", Remote},
		{"http://localhost:3000/", "localhost", "http://localhost:3000", Loopback},
		{"http://[::1]:8080/a", "::1", "http://[::1]:8080", Loopback},
		{"blob:http://127.0.0.1:81/4f2a", "127.0.0.1", "", Loopback},
		{"about:blank", "", "", Blank},
		{"data:text/html,hello", "", "", Remote},
		{"file:///tmp/page.html", "", "", Remote},
		{"%", "", "", Remote},
	} {
		origin, _ := OriginAndSite(c.address)
		if site, cut, zone := Site(c.address), CutToOrigin(c.address), ZoneOf(c.address); site != c.site || origin != c.origin || cut != c.origin || zone != c.zone {
			t.Errorf("%s: site %q, origin %q, cut to %q, zone %d", c.address, site, origin, cut, zone)
		}
	}
}

func TestHostLeavesOutDefaultPorts(t *testing.T) {
	for address, want := range map[string]string{"http://a.test/": "a.test", "https://a.test/": "a.test", "https://a.test:8443/": "a.test:8443", "http://[::1]:81/": "[::1]:81"} {
		if u, _ := Parse(address); Host(u) != want {
			t.Errorf("%s: got %s, want %s", address, Host(u), want)
		}
	}
}

func TestParseSite(t *testing.T) {
	for given, want := range map[string]string{
		" .Example.COM ": "example.com", "https://mail.example.com/inbox": "example.com", "localhost:3000": "localhost", "*.example.com": "", "": "",
	} {
		if got, err := ParseSite(given); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q and %v, want %q", given, got, err, want)
		}
	}
}
