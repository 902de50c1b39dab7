// Package activity guesses which sites a user signed in to while they had control of a space.
package activity

import (
	"slices"
	"strings"

	"run-browser/sandbox/internal/weburl"
)

// Log records what the user did. Tabs are named by their ids. The zero value is empty.
type Log struct {
	// shown lists the sites that each tab has shown, used the tabs that got input, and typedIn the sites that got keys.
	shown         map[string][]string
	used, typedIn map[string]bool
}

func (l *Log) init() {
	if l.shown == nil {
		l.shown, l.used, l.typedIn = map[string][]string{}, map[string]bool{}, map[string]bool{}
	}
}

// Shown records that a tab has shown a page of a site.
func (l *Log) Shown(tab, site string) {
	if l.init(); site != "" && !slices.Contains(l.shown[tab], site) {
		l.shown[tab] = append(l.shown[tab], site)
	}
}

// Input records that the user has used the mouse or, if typed is true, the keyboard in a tab that shows a site.
func (l *Log) Input(tab, site string, typed bool) {
	l.Shown(tab, site)
	l.used[tab], l.typedIn[site] = true, l.typedIn[site] || typed
}

// Cookie is the part of a CDP cookie that shows whether it has changed.
type Cookie struct {
	Domain string `json:"domain"`
	Path   string `json:"path"`
	Name   string `json:"name"`
	Value  string `json:"value"`
}

// Cookies are those of the space before and after the user had control.
type Cookies struct {
	Before, After []Cookie
	// Unknown is true if the browser did not return After. Every site then counts as having set a cookie.
	Unknown bool
}

func (c Cookies) setBy(site string) bool {
	return c.Unknown || slices.ContainsFunc(c.After, func(cookie Cookie) bool {
		return weburl.Site("http://"+strings.TrimPrefix(cookie.Domain, ".")) == site && !slices.Contains(c.Before, cookie)
	})
}

// SignIns returns the sites that the user may have signed in to, sorted: those that they
// typed in, and those that set a cookie and were shown in the current tab or in a tab that they used.
func (l *Log) SignIns(currentTab string, cookies Cookies) (sites []string) {
	for tab, shown := range l.shown {
		for _, site := range shown {
			if l.typedIn[site] || (l.used[tab] || tab == currentTab) && cookies.setBy(site) {
				sites = append(sites, site)
			}
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}
