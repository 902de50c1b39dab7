package sandbox

import (
	"cmp"
	"context"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/redact"
)

// secretSets returns the secrets of every space that the run has used.
func (r *Run) secretSets() redact.Sets {
	defer r.lock()()
	return slices.Clip(r.secrets)
}

// secretsOfOtherSites returns the secrets that the run could know, except those of the given site.
func (r *Run) secretsOfOtherSites(site string) []string { return r.secretSets().OfOtherSites(site) }

// RedactText hides the secrets of the logins that the run has used, wherever they appear verbatim.
func (r *Run) RedactText(text string) string { return r.secretSets().Text(text) }

// redactReply hides secrets in a helper's reply. The call may have caused new cookies, so it first reads those of the
// run's space, and of the space that the call started in. That also writes back renewed cookies before a later call can
// stop the write-back. If the cookies can't be read, everything that could have come from a page is withheld.
func (r *Run) redactReply(ctx context.Context, reply wire.Reply, effect wire.Effect, startedIn *space) wire.Reply {
	var unread error
	for _, sp := range slices.Compact([]*space{startedIn, r.leasedSpaceWithLogins()}) {
		if sp != nil {
			unread = cmp.Or(unread, sp.learnSecrets(ctx))
		}
	}
	if unread != nil {
		const why = "the browser did not return the cookies that are needed to redact it"
		withoutPageText := []wire.Code{wire.BrowserUnavailable, wire.Cancelled, wire.UserInControl}
		if failure := reply.Error; failure != nil && !slices.Contains(withoutPageText, failure.Code) {
			return wire.Reply{Error: wire.Errorf(failure.Code, "the call failed, and its message is withheld because %s", why).WithEffect(effect)}
		} else if failure == nil && len(reply.Value) > 0 {
			return wire.Reply{Error: wire.Errorf(wire.BrowserUnavailable, "the call succeeded, but its result is withheld because %s", why).
				WithHint("Read the page again, and don't repeat an action. If this continues, run `run doctor`.").WithEffect(effect)}
		}
	}
	return r.secretSets().Reply(reply)
}
