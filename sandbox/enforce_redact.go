package sandbox

import (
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

// Redact applies RedactText to the whole of a helper's reply.
func (r *Run) Redact(reply wire.Reply) wire.Reply { return r.secretSets().Reply(reply) }
