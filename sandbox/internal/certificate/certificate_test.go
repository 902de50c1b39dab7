package certificate

import (
	"net/netip"
	"testing"

	"run-browser/sandbox/internal/egress"
)

func TestOnlyLoopbackIsAcceptedAndItsNameStaysThere(t *testing.T) {
	const invalid, aborted = "net::ERR_CERT_INVALID", "net::ERR_ABORTED"
	loopback, public := netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("203.0.113.7")
	for name, test := range map[string]struct {
		dialled           netip.Addr
		allowed, accepted bool
		cause             string
	}{
		"loopback":        {loopback, true, true, aborted},
		"IPv6 loopback":   {netip.IPv6Loopback(), true, true, aborted},
		"not allowed":     {loopback, false, false, invalid},
		"public":          {public, true, false, invalid},
		"nothing dialled": {netip.Addr{}, true, false, invalid},
	} {
		var d Decisions
		if got := d.decide("app.example", invalid, test.dialled, test.allowed); got != test.accepted {
			t.Errorf("%s: accepted is %v", name, got)
		}
		if got := d.Cause("https://app.example/", aborted); got != test.cause || d.Cause("https://other.example/", aborted) != aborted {
			t.Errorf("%s: the cause is %s", name, got)
		}
		for address, want := range map[netip.Addr]bool{loopback: true, public: !test.accepted} {
			if d.DecideDial(egress.Destination{Host: "app.example", Port: 443, Addr: address}).Allowed() != want {
				t.Errorf("%s: dialling %s: want %v", name, address, want)
			}
		}
	}
}
