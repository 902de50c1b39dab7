package sandbox

import (
	"net/netip"
	"testing"

	"run-browser/sandbox/internal/egress"
)

func TestACertificateIsRefusedUnlessLoopbackWasDialled(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		wantCode(t, s.tab.Emulate(t.Context(), true, func(e *Emulation) { e.AcceptLocalCertificates = true }), "")
		s.play(`sT1 Security.certificateError {"eventId":1,"errorType":"net::ERR_CERT_INVALID","requestURL":"https://app.example/"}`,
			`sT1 Security.certificateError {"eventId":2,"errorType":"net::ERR_CERT_INVALID","requestURL":"https://localhost/"}`)
		s.wantSent(handleCertificateError, "action", "cancel", "cancel")
	})
	c := certificates{accepted: map[string]bool{"app.example": true}}
	for address, want := range map[string]bool{"127.0.0.1": true, "203.0.113.7": false} {
		if c.decideDial(egress.Destination{Host: "app.example", Port: 443, Addr: netip.MustParseAddr(address)}).Allowed() != want {
			t.Errorf("dialling %s: want %v", address, want)
		}
	}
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
