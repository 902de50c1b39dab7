package logins

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"run-browser/internal/wire"
)

const cookiesTxt = "# Netscape HTTP Cookie File\n\n" +
	"#HttpOnly_.shop.example\tTRUE\t/\tTRUE\t4102444800\tsid\tsé cret\n" +
	"www.shop.example\tFALSE\t/app\tFALSE\t0\tempty\t\n"

const extensionJSON = `[
  {"domain": ".shop.example", "expirationDate": 4102444800, "hostOnly": false, "httpOnly": true, "name": "sid",
   "path": "/", "sameSite": "unspecified", "secure": true, "session": false, "storeId": null, "value": "sé cret"},
  {"domain": "www.shop.example", "hostOnly": true, "name": "empty", "path": "/app", "sameSite": null, "session": true, "value": ""}
]`

const playwrightJSON = `{"cookies": [
  {"name": "sid", "value": "sé cret", "domain": ".shop.example", "path": "/", "expires": 4102444800, "httpOnly": true, "secure": true},
  {"name": "empty", "value": "", "domain": "www.shop.example", "path": "/app", "expires": -1, "sameSite": "None"}
], "origins": []}`

func parse(t *testing.T, text string) Import {
	t.Helper()
	result, err := Parse("f", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return result
}

func TestFormatsAsPeopleSaveThem(t *testing.T) {
	want := []Login{shop(
		Cookie{Name: "sid", Value: "sé cret", Domain: ".shop.example", Path: "/", Expires: year2100, HTTPOnly: true, Secure: true},
		Cookie{Name: "empty", Domain: "www.shop.example", Path: "/app"},
	)}
	quickManager := `[{"Host raw": "https://.shop.example/", "Name raw": "sid", "Path raw": "/", "Content raw": "sé cret",
	  "Expires": "01-01-2100 00:00:00", "Expires raw": "4102444800", "Send for raw": "true", "HTTP only raw": "true"}]
	  {"url": "http://www.shop.example/", "name": "empty", "value": "", "path": "/app"}`
	for _, text := range []string{cookiesTxt, extensionJSON, playwrightJSON, quickManager, "// A comment\n" + extensionJSON, `{"result":` + playwrightJSON + `}`} {
		variants := []string{text, "\ufeff" + text, "\n " + strings.TrimSpace(text), text + "\n\ufeff" + text, "```\n" + text + "\n```"}
		for _, change := range [][2]string{
			{"\n", "\r\n"}, {"\n", "\r"}, {"\n", " \t\n"}, {"\t", " "}, {"\t", "    "}, {"\t", "\t\t"}, {"TRUE", "true"}, {"shop.example", "Shop.Example"},
			{"4102444800", "4102444800000"}, {"4102444800", "15746918400000000"}, {"4102444800", "4.1024448e9"},
			{" 4102444800", ` "2100-01-01T01:00:00.000+01:00"`}, {"\t4102444800", "\t2100-01-01"}, {"\t0\t", "\t\t"}, {`"expires"`, `"expiry"`},
		} {
			variants = append(variants, strings.ReplaceAll(text, change[0], change[1]))
		}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
				wide, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
				variants = append(variants, wide)
			}
		}
		for _, variant := range variants {
			same(t, variant, parse(t, variant).Logins, want)
		}
	}
}

func TestCookiesBecomeSettable(t *testing.T) {
	for text, want := range map[string]Cookie{
		strings.ReplaceAll(`"#HttpOnly_a.example" "FALSE" "/" "FALSE" "0" "n" "v"`, " ", "\t"): {Name: "n", Domain: "a.example", HTTPOnly: true},

		"a.example TRUE / FALSE 0 n v":           {Name: "n", Domain: ".a.example"},
		"localhost:8000 TRUE / FALSE 0 n v":      {Name: "n", Domain: "localhost"},
		".127.0.0.1 TRUE / FALSE 0 n v":          {Name: "n", Domain: "127.0.0.1"},
		"[::1] FALSE / FALSE 0 n v":              {Name: "n", Domain: "[::1]"},
		".github.io TRUE / FALSE 0 n v":          {Name: "n", Domain: "github.io"},
		"bücher.example FALSE / FALSE 0 n v":     {Name: "n", Domain: "xn--bcher-kva.example"},
		"a.example\tFALSE\t/\tFALSE\t0\t\tv":     {Domain: "a.example"},
		".a.example TRUE /x FALSE 0 __Host-n v":  {Name: "__Host-n", Domain: "a.example", Secure: true},
		".a.example TRUE / FALSE 0 __Secure-n v": {Name: "__Secure-n", Domain: ".a.example", Secure: true},
		`{"name": "n", "value": "v", "domain": "a.example", "sameSite": "no_restriction", "partitionKey": {"topLevelSite": "https://b.example"}}`: {
			Name: "n", Domain: "a.example", Secure: true, SameSite: "None", Partition: Partition{"https://b.example", true},
		},
	} {
		want.Value, want.Path = "v", "/"
		same(t, text, parse(t, text).Logins[0].Cookies, []Cookie{want})
	}
}

func TestStorageAndNotes(t *testing.T) {
	result := parse(t, `{"cookies": [{"name": "n", "value": "v", "domain": "a.example", "expires": 5}],
	  "origins": [{"origin": "https://App.shop.example:443/", "localStorage": [{"name": "k", "value": "{\"a\": 1}"}], "indexedDB": [{}]}]}`)
	same(t, "logins", result.Logins, []Login{{Site: "shop.example", Storage: Storage{"https://app.shop.example": {"k": `{"a": 1}`}}}})
	same(t, "notes", len(result.Notes), 2)
}

func TestBadFilesAreNamedWithoutValues(t *testing.T) {
	for text, want := range map[string]string{
		cookiesTxt + "a.example\tTRUE\t/\tSECRET":                     "line 5: it has 4 of the 7 fields",
		cookiesTxt + "a.example SECRET / TRUE 0 n v":                  "line 5: the second field",
		cookiesTxt + "a.example TRUE / TRUE SECRET n v":               "line 5: the expiry",
		cookiesTxt + "SECRET! TRUE / TRUE 0 n v":                      "line 5: the domain",
		cookiesTxt + "a.example TRUE SECRET TRUE 0 n v":               "line 5: the path",
		cookiesTxt + "a.example TRUE / TRUE 0 n SECRET;":              "line 5: the value",
		cookiesTxt + "a.example TRUE / TRUE 0 n SECRET\xe9":           "line 5: the value",
		"a.example TRUE / TRUE 0 n " + strings.Repeat("x", 4096):      "line 1: the cookie is over",
		"a.example\tTRUE\t/\tTRUE\t0\t\tn=SECRET":                     "line 1: the cookie has no name",
		"a.example TRUE " + strings.Repeat("/x", 513) + " TRUE 0 n v": "line 1: the path",
		"sid=SECRET; b=2":                                                                 "Cookie header",
		"a=SECRET; b=2; c=3; d=4; e=5; f=6; g=7":                                          "Cookie header",
		strings.Replace(extensionJSON, `"empty"`, "SECRET", 1):                            "line 4: this is not valid JSON",
		strings.Replace(extensionJSON, `"name": "empty",`, "", 1):                         "line 4: entry 2: the cookie has no name",
		strings.Replace(playwrightJSON, "None", "SECRET", 1):                              "line 3: entry 2: sameSite",
		extensionJSON[:200]:                                                               "line 3: the JSON is cut short",
		`{"url": "https://a.example", "version": 2, "data": "SECRET"}`:                    "encrypted",
		`{"origins": [{"origin": "https://a.example", "localStorage": [{"name": "k"}]}]}`: "localStorage",
		"a.example TRUE / TRUE 5 n SECRET":                                                "has expired",
		"":                                                                                "contains no cookies",
		"[]":                                                                              "contains no cookies",
	} {
		result, err := Parse("f", []byte(text))
		if !wire.HasCode(err, wire.Usage) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") || result.Logins != nil {
			t.Errorf("%.80q: got %v and %v, want %q", text, result, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{cookiesTxt, extensionJSON, playwrightJSON} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result, _ := Parse("f", data)
		for _, login := range result.Logins {
			for _, cookie := range login.Cookies {
				again, err := cookie.settable()
				must(t, err)
				same(t, "the cookie, checked again", again, cookie)
			}
		}
	})
}
