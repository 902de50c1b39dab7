package weburl

import (
	"net/netip"
	"net/url"

	"run-browser/sandbox/policy"
)

// IsSecureConnection accepts HTTPS and loopback. It trusts the host's name only if the dialled address is unknown.
func IsSecureConnection(u *url.URL, dialled netip.Addr) bool {
	return u.Scheme == "https" || dialled.IsLoopback() || !dialled.IsValid() && policy.HostZone(u.Hostname()) == policy.Loopback
}
