package policy

import (
	"fmt"
	"time"
)

const userTabsRule = "the user's own tabs, in every mode"

// ListUserTabs decides on showing a script the user's own tabs. It always needs approval.
func ListUserTabs() Decision {
	return Decision{
		Verdict: Ask, Rule: userTabsRule, Key: "tabs:list", Change: "approve it",
		Reason: "listing the titles and addresses of the user's tabs needs approval",
	}
}

// BorrowTab decides on lending one of the user's tabs while it shows that site. It always needs approval, and a grant
// covers no other tab or site.
func (p Policy) BorrowTab(id, site string, lasts time.Duration) Decision {
	return p.tabAt(id, site, fmt.Sprintf("borrowing the user's tab %s for %v, signed in as they are, needs approval", id, lasts))
}

// MoveTab decides on taking a borrowed tab to another site, where the user's profile may be signed in too.
func (p Policy) MoveTab(id, site string) Decision {
	d := p.tabAt(id, site, fmt.Sprintf("taking the borrowed tab to %s, with the user's own login there, needs approval", site))
	if d.Verdict == Ask {
		d.Change += ", or have it opened by openOrReuseTab, in a tab without that login"
	}
	return d
}

func (p Policy) tabAt(id, site, reason string) Decision {
	if login := p.Login(site); login.Verdict == Deny {
		return login
	}
	return Decision{Verdict: Ask, Rule: userTabsRule, Key: "tab:" + id + ":" + site, Change: "approve it", Reason: reason}
}
