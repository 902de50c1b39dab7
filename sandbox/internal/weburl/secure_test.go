package weburl

import (
	"net/netip"
	"testing"

	"run-browser/sandbox/policy"
)

func TestAPasswordNeedsHTTPSOrLoopback(t *testing.T) {
	for _, row := range []struct {
		address, dialled string
		want             bool
	}{
		{"https://shop.test", "192.0.2.1", true}, {"http://shop.test", "127.0.0.1", true}, {"http://shop.test", "::1", true}, {"http://localhost:3000", "", true},
		{"http://shop.test", "192.0.2.1", false}, {"http://shop.test", "10.0.0.1", false}, {"http://shop.test", "", false}, {"http://localhost", "192.0.2.1", false},
	} {
		u, err := policy.ParseURL(row.address)
		if err != nil {
			t.Fatal(err)
		}
		dialled, _ := netip.ParseAddr(row.dialled)
		if got := IsSecureConnection(u, dialled); got != row.want {
			t.Errorf("%+v: got %v", row, got)
		}
	}
}
