package chrome

import (
	"net"
	"slices"
	"strconv"

	"run-browser/sandbox/policy"
)

// DenyEndpoints returns a policy that also keeps pages and scripts away from these debugging endpoints.
func DenyEndpoints(p policy.Policy, endpoints []Endpoint) policy.Policy {
	p.OwnPorts, p.OwnHosts = slices.Clip(p.OwnPorts), slices.Clip(p.OwnHosts)
	for _, e := range endpoints {
		// The pages of a remote browser can reach its port on their own loopback.
		if policy.HostZone(e.Host()) == policy.Loopback || e.Port() != 80 && e.Port() != 443 {
			p.OwnPorts = append(p.OwnPorts, e.Port())
		}
		if host, err := policy.ParsePattern(net.JoinHostPort(e.Host(), strconv.Itoa(e.Port()))); err == nil {
			p.OwnHosts = append(p.OwnHosts, host)
		}
	}
	return p
}
