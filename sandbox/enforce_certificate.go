package sandbox

import (
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/certificate"
)

// updateCertificatesLocked applies a change of acceptLocalCertificates to the space's tabs and connections.
func (sp *space) updateCertificatesLocked() (replies []*cdp.Pending) {
	for _, t := range sp.tabs {
		replies = append(replies, t.main.session.watchCertificatesLocked()...)
	}
	if !sp.emulation.AcceptLocalCertificates {
		sp.certificates.Revoke(sp.route)
	}
	return replies
}

func (s *session) watchCertificatesLocked() []*cdp.Pending {
	return s.certificates.Set(s.unchecked(), s.tab.space.emulation.AcceptLocalCertificates && s.root == s.tab.main && !s.tab.unproxiedLocked())
}

func (s *session) certificateErrorLocked(event certificate.Event) {
	sp := s.tab.space
	sp.certificates.Answer(s.unchecked(), event, sp.route, sp.emulation.AcceptLocalCertificates && sp.logins.Count() == 0)
}
