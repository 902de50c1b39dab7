package sandbox

import (
	"context"
	_ "embed"
	"net/url"
	"slices"
	"time"

	"run-browser/sandbox/policy"
)

//go:embed page/links-to.js
var linksToScript string

// decideSecretInURL decides on a URL that may carry a secret. A URL that a page of the space has loaded or links to is
// allowed, because the script did not make it.
func (r *Run) decideSecretInURL(ctx context.Context, u *url.URL) policy.Decision {
	decision := policy.Leak(u, r.secretsOfOtherSites(policy.Site(u.Hostname())))
	if !decision.Allowed() && r.pageLinksTo(ctx, u) {
		return allow
	}
	return decision
}

// containsSecret reports whether a URL is allowed only if a page has loaded it or links to it.
func (r *Run) containsSecret(address string) bool {
	u, err := policy.ParseURL(address)
	return err == nil && !policy.Leak(u, r.secretsOfOtherSites(policy.Site(u.Hostname()))).Allowed()
}

func (r *Run) pageLinksTo(ctx context.Context, u *url.URL) bool {
	// A page that is too busy to answer counts as having no such link.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var tabs []Tab
	unlock := r.lock()
	if sp := r.leasedSpaceLocked(); sp != nil {
		for _, t := range sp.tabs {
			tabs = append(tabs, Tab{r, t})
		}
	}
	unlock()
	same := func(address string) bool {
		other, err := policy.ParseURL(address)
		return err == nil && other.String() == u.String()
	}
	return slices.ContainsFunc(tabs, func(t Tab) bool {
		return slices.ContainsFunc(t.loaded(), same) || slices.ContainsFunc(t.Frames(), func(f Frame) bool { return f.linksTo(ctx, u) })
	})
}

// loaded returns the URLs from which the tab has had a response.
func (t Tab) loaded() (addresses []string) {
	defer t.run.lock()()
	for _, entry := range t.tab.logs.Requests() {
		if entry.Status != 0 {
			addresses = append(addresses, entry.URL)
		}
	}
	return addresses
}

func (f Frame) linksTo(ctx context.Context, u *url.URL) bool {
	unlock := f.Tab.run.lock()
	doc := f.frame.document
	unlock()
	return doc != nil && doc.unchecked().CallFunction(linksToScript, u.String()).ReturnsTrue(ctx)
}
