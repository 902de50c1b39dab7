package sandbox

import "testing"

func TestACertificateIsRefusedUnlessLoopbackWasDialled(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		wantCode(t, s.tab.Emulate(t.Context(), true, func(e *Emulation) { e.AcceptLocalCertificates = true }), "")
		s.play(`sT1 Security.certificateError {"eventId":1,"errorType":"net::ERR_CERT_INVALID","requestURL":"https://app.example/"}`,
			`sT1 Security.certificateError {"eventId":2,"errorType":"net::ERR_CERT_INVALID","requestURL":"https://localhost/"}`)
		s.wantSent("Security.handleCertificateError", "action", "cancel", "cancel")
	})
}

func TestStateIsNotSavedAfterATakeover(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		_, err := s.run.SaveState(t.Context(), "before")
		wantCode(t, err, "")
		unlock := s.sandbox.lock()
		s.tab.tab.space.handToUserLocked(&takeover{})
		s.tab.tab.space.takeover = nil
		unlock()
		_, err = s.run.SaveState(t.Context(), "after")
		wantCode(t, err, "denied")
	})
}
