package savedstate

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"run-browser/sandbox/internal/logins"
)

func TestSavedStateOfFormat1(t *testing.T) {
	sample, err := os.ReadFile("../../../testdata/formats/state-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	store := In(t.TempDir())
	for name, content := range map[string]string{"old": string(sample), "newer": `{"version":2}`, "torn": string(sample[:90])} {
		if _, err := store.Save(name, logins.Login{}); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(store.path(name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	state, err := store.Load("old")
	if err != nil || state.Cookies[0].Value != "sid-51c07a9e" || !state.Cookies[0].HTTPOnly || state.Storage["http://app.test:3000"]["theme"] != "dark" {
		t.Errorf("got %+v, %v", state, err)
	}
	list, err := store.List()
	if err != nil || len(list) != 3 || list[0].Problem == "" || list[1].Problem != "" || list[2].Problem == "" {
		t.Errorf("got %+v, %v", list, err)
	}
	if err := store.Remove("torn"); err != nil || store.Remove("torn") == nil || store.Remove("../states/old") == nil {
		t.Errorf("a state must be removed once, and only by its name: %v", err)
	}
}

func TestParseCookies(t *testing.T) {
	for given, want := range map[string]any{
		`"url":"https://App.test/a/b"`:                       logins.Cookie{Name: "n", Value: "v", Domain: "app.test", Path: "/", Secure: true},
		`"domain":".app.test","sameSite":"lax","expires":-1`: logins.Cookie{Name: "n", Value: "v", Domain: ".app.test", Path: "/", SameSite: "Lax"},
		`"path":"/"`:                                "either url or domain",
		`"url":"app.test"`:                          "whole http",
		`"domain":"app.test:80"`:                    "without a port",
		`"domain":"a.test","expires":1893456000000`: "not milliseconds",
		`"domain":"a.test","sameSite":"None"`:       "need secure",
		`"domain":"a.test","value":"a;b"`:           "semicolon",
		`"domain":"a.test","value":1`:               "wrong type",
		`"domain":"a.test","maxAge":1`:              `unknown field "maxAge"`,
	} {
		cookies, _, err := ParseCookies([]json.RawMessage{[]byte(`{"name":"n","value":"v",` + given + "}")})
		if part, fails := want.(string); fails && (err == nil || !strings.Contains(err.Error(), part)) || !fails && (err != nil || cookies[0] != want) {
			t.Errorf("%s: got %#v, %v", given, cookies, err)
		}
	}
}
