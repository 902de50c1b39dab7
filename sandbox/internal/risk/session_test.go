package risk

import (
	"net/url"
	"testing"
)

func TestChangesSession(t *testing.T) {
	for _, row := range []struct {
		address string
		sends   bool
		body    string
		want    bool
	}{
		{"/logout", false, "", true},
		{"/api/sign-in", true, "", true},
		{"/oauth/callback?code=1", false, "", true},
		{"/graphql", true, `{"Password":"x"}`, true},
		{"/login", false, "", false},
		{"/basket", true, "item=1", false},
	} {
		u, _ := url.Parse("https://shop.test" + row.address)
		if got := ChangesSession(u, row.sends, row.body); got != row.want {
			t.Errorf("%+v: got %v", row, got)
		}
	}
}
