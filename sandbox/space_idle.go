package sandbox

import (
	"context"
	"slices"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/config"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/spacestore"
	"run-browser/sandbox/policy"
)

// ExpireIdle ends the spaces that no run has used for the configured time, unless the user controls them.
func (s *Sandbox) ExpireIdle() {
	s.closeUnneededBrowser()
	unlock := s.lock()
	unknown := s.spaceIdle == 0 && len(s.spaces) > 0
	unlock()
	if unknown {
		// No run has read the config yet. If it is invalid, nothing expires.
		if loaded, err := config.Load(s.options.Home, nil); err == nil {
			s.noteConfig(loaded)
		}
	}
	defer s.lock()()
	for _, sp := range slices.Clone(s.spaces) {
		if sp.leaseholder != nil || len(sp.waiting) > 0 {
			sp.lastUsed = time.Now()
		}
		switch {
		case sp.throwaway || sp.takeover != nil || s.closed:
		case sp.leaseholder == nil && len(sp.waiting) == 0 && s.spaceIdle > 0 && time.Since(sp.lastUsed) > s.spaceIdle:
			sp.expireLocked()
		case sp.lastUsed.Sub(sp.saved.used) > usedPrecision:
			sp.saved.used = sp.lastUsed
			s.saving.Request()
		}
	}
}

func (s *Sandbox) noteConfig(loaded *config.Config) {
	if proxy := loaded.Proxy; proxy.URL != nil {
		s.proxy.SetUpstream(egress.FixedUpstream(proxy.URL, policy.Values(proxy.Bypass)))
	} else {
		s.proxy.SetUpstream(egress.UpstreamFromEnv(s.options.Env))
	}
	defer s.lock()()
	s.spaceIdle = loaded.SpaceIdle
}

func (sp *space) expireLocked() {
	s := sp.sandbox
	sp.recordLocked(audit.Entry{Kind: audit.KindRun, Detail: "space expired"})
	s.expired = append(s.expired[max(0, len(s.expired)-spacestore.MaxNamed):], sp.name)
	wait := sp.endLocked()
	s.background.Go(func() { wait(context.Background()) })
}

// initLocked prepares a new space for saving, and adds a notice if an expired space had the same name.
func (sp *space) initLocked() {
	s := sp.sandbox
	sp.lastUsed = time.Now()
	sp.saved.used, sp.saved.lastRef = sp.lastUsed, refReserve
	sp.saveBeforeReplyLocked()
	if slices.Contains(s.expired, sp.name) {
		s.expired = without(s.expired, sp.name)
		sp.notifyLocked("expired", "space %q was closed after %v without use; this is a new one, without its tabs and logins", sp.name, s.spaceIdle)
	}
}
