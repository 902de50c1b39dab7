package approval

import (
	"slices"

	"run-browser/sandbox/policy"
)

// TabGrants holds the one-use grants for hosts that a tab is using. Such a grant covers one
// navigation with its redirects, and then whatever the new page loads from that host.
type TabGrants struct {
	// URL is the latest hop of the pending navigation, and Host is its host and port.
	URL, Host string

	// next is the key for a navigation that a call has sent and the browser has not begun.
	next string
	// page has the keys for the current page, and pending those for the pending navigation.
	page, pending []string
}

// Expect carries a call's grant over to the navigation that the call has sent, which may outlive it.
func (g *TabGrants) Expect(key string) { g.next = key }

// Hop notes a request of the tab's navigation. One that is not a redirect starts a new navigation.
func (g *TabGrants) Hop(url, host string, redirected bool) {
	g.URL, g.Host = url, host
	if redirected {
		return
	}
	if g.pending = nil; g.next != "" {
		g.pending, g.next = []string{g.next}, ""
	}
}

// Commit ends the navigation, and keeps only the grant for the host that it arrived at.
func (g *TabGrants) Commit() {
	g.page = slices.DeleteFunc(g.pending, func(key string) bool { return key != policy.HostKey(g.Host) })
	g.pending, g.Host = nil, ""
}

// CoversPage reports whether the current page was opened on a grant for the key.
func (g *TabGrants) CoversPage(key string) bool { return slices.Contains(g.page, key) }

// Covers reports whether the current page or the pending navigation has a grant for the key.
func (g *TabGrants) Covers(key string) bool {
	return g.CoversPage(key) || slices.Contains(g.pending, key)
}

// AdmitNavigation reports whether a grant covers a hop of a tab's navigation, and moves a one-use grant to that tab.
func (s *Store) AdmitNavigation(by Requester, d policy.Decision, subject Subject, tab *TabGrants) bool {
	if slices.Contains(tab.pending, d.Key) {
		return true
	}
	r := s.findGrant(by, d, subject, func(r *request) bool { return !r.spent })
	if r != nil && !r.standing {
		tab.pending, r.spent = append(tab.pending, d.Key), true
		if r.claimedBy == nil {
			r.state = used
		}
	}
	return r != nil
}
