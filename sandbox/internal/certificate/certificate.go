// Package certificate decides on the untrusted certificates that a space's pages meet. It accepts one only from an
// address on loopback.
package certificate

import (
	"net/netip"
	"strings"

	"github.com/chromedp/cdproto/security"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// Security.setIgnoreCertificateErrors would cover every host that a tab reaches. These older commands let us decide on
// each error. A browser that lacks them accepts no certificate.
const (
	overrideErrors = "Security.setOverrideCertificateErrors"
	handleError    = "Security.handleCertificateError"
)

const maxHosts = 1000

// Watch records whether a session asks us about its certificate errors.
type Watch struct{ on bool }

// Set turns the questions on or off, and returns the commands that it sent.
func (w *Watch) Set(session cdp.Session, on bool) []*cdp.Pending {
	if w.on == on {
		return nil
	}
	w.on = on
	session.Send(security.CommandEnable, nil)
	return []*cdp.Pending{session.Send(overrideErrors, map[string]bool{"override": on})}
}

// Event is the parameters of Security.certificateError.
type Event struct {
	ID    int64  `json:"eventId"`
	Error string `json:"errorType"`
	URL   string `json:"requestURL"`
}

// Decisions records the answers for one space. The zero value has none. It is not safe for concurrent use.
type Decisions struct {
	// accepted has hosts as weburl.HostPort writes them.
	accepted map[string]bool
	// refusedHost and refusedError describe the latest refusal, which the browser reports only as an aborted request.
	refusedHost, refusedError string
}

// Answer accepts the certificate if allowed is set and the route, which may be nil, dialled loopback for it.
func (d *Decisions) Answer(session cdp.Session, event Event, route *egress.Route, allowed bool) {
	action := security.CertificateErrorActionCancel
	if u, err := policy.ParseURL(event.URL); err == nil && route != nil {
		if dialled, _ := route.Dialled(u.Hostname(), policy.Port(u)); d.decide(weburl.Host(u), event.Error, dialled, allowed) {
			action = security.CertificateErrorActionContinue
		}
	}
	session.Send(handleError, map[string]any{"eventId": event.ID, "action": action})
}

func (d *Decisions) decide(host, problem string, dialled netip.Addr, allowed bool) bool {
	if !allowed || !dialled.IsLoopback() || !d.accepted[host] && len(d.accepted) >= maxHosts {
		d.refusedHost, d.refusedError = host, problem
		return false
	}
	if d.accepted == nil {
		d.accepted = map[string]bool{}
	}
	d.accepted[host] = true
	return true
}

// Revoke forgets the accepted certificates, and cuts the connections that use them. The route may be nil.
func (d *Decisions) Revoke(route *egress.Route) {
	if accepted := d.accepted; accepted != nil && route != nil {
		route.Cut(func(host string, port int) bool { return accepted[weburl.HostPort(host, port)] })
		*d = Decisions{}
	}
}

// DecideDial keeps a host on loopback once its certificate has been accepted, because the browser connects again.
func (d *Decisions) DecideDial(to egress.Destination) policy.Decision {
	if host := weburl.HostPort(to.Host, to.Port); d.accepted[host] && to.Addr.IsValid() && !to.Addr.IsLoopback() {
		return policy.Never("the certificate of %s was accepted on loopback, and its name now leads elsewhere", host)
	}
	return policy.Decision{Verdict: policy.Allow}
}

// Cause returns the certificate's error if a refusal is why a navigation was aborted, and otherwise browserError.
func (d *Decisions) Cause(address, browserError string) string {
	if u, ok := weburl.Parse(address); ok && weburl.Host(u) == d.refusedHost && strings.Contains(browserError, "ERR_ABORTED") {
		return d.refusedError
	}
	return browserError
}
