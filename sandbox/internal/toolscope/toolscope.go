// Package toolscope decides which hosts a run may reach while it runs site tools. The caller serializes all calls.
package toolscope

import (
	"maps"
	"strings"

	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

var allow = policy.Decision{Verdict: policy.Allow}

// Page is what a tab shows now. T identifies the tab, and Loader the page in it.
type Page[T comparable] struct {
	Tab         T
	URL, Loader string
}

// Scope limits a run to the domains of the site tools that it is running. A page may still load its subresources
// from anywhere. Once a tool's code has run in a page, any request could come from that code, so the page is limited to
// the hosts that it has already used.
type Scope[T comparable] struct {
	// layers has one entry for each tool, outermost first.
	layers   []policy.HostList
	scripted map[T]*scriptedPage
	// allowedHosts has the other hosts that pages may reach. The proxy needs it, because it can't tell tabs apart.
	allowedHosts map[string]bool
}

// scriptedPage is a page in which a tool's code has run.
type scriptedPage struct {
	loader string
	// hosts are the hosts that the page had used before the code ran.
	hosts map[string]bool
	// shared is set once the page has opened a popup. The two can script each other, whatever they load later.
	shared bool
}

// DecideHost returns the strictest decision of the running tools.
func (c *Scope[T]) DecideHost(host string, port int) policy.Decision {
	decision := allow
	for _, layer := range c.layers {
		decision = policy.Strictest(decision, layer.Host(host, port))
	}
	return decision
}

// DecideURL decides on a URL by the tools' domains. It denies any URL other than http, https and about:blank, and
// returns no host for those.
func (c *Scope[T]) DecideURL(address string) (host string, decision policy.Decision) {
	if len(c.layers) == 0 || strings.HasPrefix(address, "about:blank") {
		return "", allow
	}
	u, err := policy.ParseURL(strings.TrimPrefix(address, "blob:"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", c.Refusal("a site tool may use only web pages of its pack's domains")
	}
	return weburl.Host(u), c.DecideHost(u.Hostname(), policy.Port(u))
}

// Refusal denies something in the name of the innermost tool.
func (c *Scope[T]) Refusal(reason string) policy.Decision {
	return policy.Decision{Verdict: policy.Deny, Rule: c.layers[len(c.layers)-1].Label, Reason: reason}
}

// DecideDial decides for the proxy. It sees what interception misses, such as a WebSocket.
func (c *Scope[T]) DecideDial(host string, port int) policy.Decision {
	if c.scripted == nil || c.allowedHosts[weburl.HostPort(host, port)] {
		return allow
	}
	return c.DecideHost(host, port)
}

// Enter adds the domains of a tool that is starting.
func (c *Scope[T]) Enter(layer policy.HostList) { c.layers = append(c.layers, layer) }

// Leave removes the innermost tool. After the last one it forgets all pages, and returns true.
func (c *Scope[T]) Leave() (last bool) {
	if c.layers = c.layers[:len(c.layers)-1]; len(c.layers) > 0 {
		return false
	}
	*c = Scope[T]{}
	return true
}

// Active reports whether a tool is running.
func (c *Scope[T]) Active() bool { return len(c.layers) > 0 }

// AnyScripted reports whether a tool's code has run in any page.
func (c *Scope[T]) AnyScripted() bool { return c.scripted != nil }

// Scripted reports whether a tool's code may be running in the page.
func (c *Scope[T]) Scripted(p Page[T]) bool { return c.scriptedIn(p) != nil }

func (c *Scope[T]) scriptedIn(p Page[T]) *scriptedPage {
	scripted, onWeb := c.scripted[p.Tab], strings.HasPrefix(p.URL, "http")
	if scripted != nil && (scripted.shared || !onWeb || scripted.loader == p.Loader) {
		return scripted
	}
	return nil
}

// MarkScripted records that a tool's code is about to run in a page that has used these hosts.
func (c *Scope[T]) MarkScripted(p Page[T], hosts map[string]bool) {
	if c.scripted == nil {
		c.scripted, c.allowedHosts = map[T]*scriptedPage{}, map[string]bool{}
	}
	c.scripted[p.Tab] = &scriptedPage{loader: p.Loader, hosts: hosts}
	maps.Copy(c.allowedHosts, hosts)
}

// Inherit gives a popup the limits of its opener.
func (c *Scope[T]) Inherit(popup T, opener Page[T]) {
	if scripted := c.scriptedIn(opener); scripted != nil {
		scripted.shared, c.scripted[popup] = true, scripted
	}
}

// MayLoadFrom reports whether the page is free of the tool's code, or used the host before that code ran.
func (c *Scope[T]) MayLoadFrom(p Page[T], host string) bool {
	scripted := c.scriptedIn(p)
	return scripted == nil || scripted.hosts[host]
}

// DecideSubresource decides on a page's request. If it allows a host outside the tools' domains, so will DecideDial.
func (c *Scope[T]) DecideSubresource(p Page[T], address string) policy.Decision {
	host, decision := c.DecideURL(address)
	switch {
	case decision.Allowed() || host == "" || c.scripted == nil:
		return allow
	case c.MayLoadFrom(p, host):
		c.allowedHosts[host] = true
		return allow
	}
	return decision
}
