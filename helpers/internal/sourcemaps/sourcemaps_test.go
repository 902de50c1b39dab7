package sourcemaps

import (
	"net/url"
	"testing"
)

func TestText(t *testing.T) {
	const good = `{"version":3,"sources":["a.ts"],"mappings":"AAWA;AACA"}`
	for _, c := range []struct{ name, link, header, served, want, fetched string }{
		{"inline", "data:application/json," + url.PathEscape(good), "", "", "http://a.test/js/a.ts:13:1", ""},
		{"file", "/maps/a.map", "", good, "http://a.test/maps/a.ts:13:1", "http://a.test/maps/a.map"},
		{"header", "", "a.map", good, "http://a.test/js/a.ts:13:1", "http://a.test/js/a.map"},
		{"no map", "", "", good, "", ""},
		{"another host", "http://b.test/a.map", "", good, "", ""},
		{"another port", "http://a.test:81/a.map", "", good, "", ""},
		{"not a map", "a.map", "", "<!doctype html>", "", "http://a.test/js/a.map"},
		{"index out of range", "a.map", "", `{"version":3,"sources":[],"mappings":"AAWA;AACA"}`, "", "http://a.test/js/a.map"},
	} {
		fetched := ""
		m := Mapper{
			Script: func(string) ([]byte, string) { return []byte("x\n//# sourceMappingURL=" + c.link + "\r\n"), c.header },
			Fetch:  func(address string) []byte { fetched += address; return []byte(c.served) },
		}
		const position = "http://a.test/js/a.js?t=1:2:9"
		if c.want == "" {
			c.want = position
		}
		if got := m.Text("at f (" + position + ") at " + position); got != "at f ("+c.want+") at "+c.want || fetched != c.fetched {
			t.Errorf("%s: got %q after fetching %q", c.name, got, fetched)
		}
	}
}
