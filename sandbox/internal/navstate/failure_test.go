package navstate

import (
	"strings"
	"testing"
)

func TestAFailureNamesItsCause(t *testing.T) {
	for _, c := range []struct {
		browserError, want string
		atProxy            bool
	}{
		{"", "its error page", true},
		{"net::ERR_TUNNEL_CONNECTION_FAILED", "load: ERR_TUNNEL", true},
		{"net::ERR_CERT_DATE_INVALID", "certificate", false},
		{"net::ERR_SSL_PROTOCOL_ERROR", "rather than https", false},
	} {
		err := Explain("https://a.test/", c.browserError)
		if !strings.Contains(err.Message+err.Hint, c.want) || MayBeAtProxy(c.browserError) != c.atProxy {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
