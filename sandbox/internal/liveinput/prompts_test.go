package liveinput

import (
	"maps"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/fetch"
)

func TestAnAddressWithoutASchemeTriesBoth(t *testing.T) {
	for typed, want := range map[string][]string{
		" localhost:3000 ":      {"https://localhost:3000", "http://localhost:3000"},
		"a.test/?to=http://b":   {"https://a.test/?to=http://b", "http://a.test/?to=http://b"},
		"HTTPS://secure.test/x": {"HTTPS://secure.test/x"},
	} {
		if got := Addresses(typed); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
	for name, want := range map[string]bool{
		"SSL_PROTOCOL_ERROR": true, "TUNNEL_CONNECTION_FAILED": true, "CONNECTION_CLOSED": true,
		"CERT_AUTHORITY_INVALID": false, "ABORTED": false, "BLOCKED_BY_CLIENT": false, "": false,
	} {
		if LacksHTTPS("net::ERR_"+name) != want {
			t.Errorf("LacksHTTPS(%s) is not %v", name, want)
		}
	}
}

func TestCredentialsGoOnlyToTheChallengeThatWasShown(t *testing.T) {
	var challenges Challenges
	got := map[string]string{}
	for _, c := range []Challenge{
		{ID: "old page", Origin: "https://a", Page: "earlier"},
		{ID: "shown", Origin: "https://a"}, {ID: "same", Origin: "https://a"},
		{ID: "other origin", Origin: "https://b"}, {ID: "other realm", Origin: "https://a", Realm: "admin"},
	} {
		c.Respond = func(response *fetch.AuthChallengeResponse) {
			got[c.ID] += string(response.Response) + response.Password
		}
		challenges.Add(c)
	}
	answer := Input{Kind: "authenticate", Challenge: challenges.First("").ID, Password: " secret"}
	if first, again := challenges.Answer(answer), challenges.Answer(answer); first != "https://a" || again != "" {
		t.Errorf("the answer went to %q, and its repeat to %q", first, again)
	}
	if challenges.First("later") != nil {
		t.Error("a later page shows the prompt")
	}
	challenges.CancelAll()
	const sent, cancelled = "ProvideCredentials secret", "CancelAuth"
	want := map[string]string{"old page": cancelled, "shown": sent, "same": sent, "other origin": cancelled, "other realm": cancelled}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
