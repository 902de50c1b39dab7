package sandbox

import (
	"github.com/chromedp/cdproto/security"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// Security.setIgnoreCertificateErrors would cover every host that a tab reaches. These older commands let us decide on
// each error. A browser that lacks them accepts no certificate.
const (
	overrideCertificateErrors = "Security.setOverrideCertificateErrors"
	handleCertificateError    = "Security.handleCertificateError"
)

// certificates records the decisions about a space's untrusted certificates. Hosts are written by weburl.HostPort.
type certificates struct {
	accepted map[string]bool
	// refusedHost and refusedError describe the latest refusal, which the browser reports only as an aborted request.
	refusedHost, refusedError string
}

// updateCertificatesLocked applies a change of acceptLocalCertificates to the space's tabs and connections.
func (sp *space) updateCertificatesLocked() (replies []*cdp.Pending) {
	for _, t := range sp.tabs {
		replies = append(replies, t.main.session.watchCertificatesLocked()...)
	}
	if accepted := sp.certificates.accepted; !sp.emulation.AcceptLocalCertificates && accepted != nil && sp.route != nil {
		sp.route.Cut(func(host string, port int) bool { return accepted[weburl.HostPort(host, port)] })
		sp.certificates = certificates{}
	}
	return replies
}

func (s *session) watchCertificatesLocked() []*cdp.Pending {
	wanted := s.tab.space.emulation.AcceptLocalCertificates && s.root == s.tab.main && !s.tab.unproxiedLocked()
	if wanted == s.watchesCertificates {
		return nil
	}
	s.watchesCertificates = wanted
	s.browser.conn.Send(s.id, security.CommandEnable, nil)
	return []*cdp.Pending{s.browser.conn.Send(s.id, overrideCertificateErrors, map[string]bool{"override": wanted})}
}

// certificateErrorLocked accepts a certificate only if the proxy dialled loopback for it, and the space has no login.
func (s *session) certificateErrorLocked(event struct {
	ID    int64  `json:"eventId"`
	Error string `json:"errorType"`
	URL   string `json:"requestURL"`
},
) {
	sp, action := s.tab.space, security.CertificateErrorActionCancel
	if u, err := policy.ParseURL(event.URL); err == nil && sp.route != nil {
		c, host := &sp.certificates, weburl.Host(u)
		dialled, _ := sp.route.Dialled(u.Hostname(), policy.Port(u))
		if dialled.IsLoopback() && sp.emulation.AcceptLocalCertificates && sp.logins.Count() == 0 && (c.accepted[host] || firstTime(&c.accepted, host)) {
			action = security.CertificateErrorActionContinue
		} else {
			c.refusedHost, c.refusedError = host, event.Error
		}
	}
	s.browser.conn.Send(s.id, handleCertificateError, map[string]any{"eventId": event.ID, "action": action})
}

// decideDial keeps a host on loopback once its certificate has been accepted, because the browser connects again.
func (c *certificates) decideDial(to egress.Destination) policy.Decision {
	if host := weburl.HostPort(to.Host, to.Port); c.accepted[host] && to.Addr.IsValid() && !to.Addr.IsLoopback() {
		return policy.Never("the certificate of %s was accepted on loopback, and its name now leads elsewhere", host)
	}
	return allow
}
