package profile

import (
	"strings"
	"testing"

	"run-browser/sandbox/internal/logins"
)

func TestLikelyOrigins(t *testing.T) {
	const usual = "https://shop.test https://www.shop.test"
	for _, row := range []struct {
		page   string
		cookie logins.Cookie
		want   string
	}{
		{"https://other.test/", logins.Cookie{Domain: ".shop.test"}, usual},
		{"http://app.shop.test:81/a?b", logins.Cookie{Domain: "other.test"}, "http://app.shop.test:81 " + usual},
		{"chrome://settings", logins.Cookie{Domain: "id.shop.test", SourceScheme: "NonSecure", SourcePort: 8080}, usual + " http://id.shop.test:8080"},
	} {
		if got := strings.Join(likelyOrigins([]string{"shop.test"}, []string{row.page}, []logins.Cookie{row.cookie}), " "); got != row.want {
			t.Errorf("%+v: got %s", row, got)
		}
	}
}
