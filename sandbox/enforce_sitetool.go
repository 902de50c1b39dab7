package sandbox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// toolScope limits a run to the domains of the site tools that it is running. A page may still load its subresources
// from anywhere. Once a tool's code has run in a page, any request could come from that code, so the page is limited to
// the hosts that it has already used.
type toolScope struct {
	// layers has one entry for each tool, outermost first.
	layers   []policy.HostList
	scripted map[*tab]*scriptedPage
	// allowedHosts has the other hosts that pages may reach. The proxy needs it, because it can't tell tabs apart.
	allowedHosts map[string]bool
}

// scriptedPage is a page in which a tool's code has run.
type scriptedPage struct {
	loader proto.LoaderID
	// hosts are the hosts that the page had used before the code ran.
	hosts map[string]bool
	// shared is set once the page has opened a popup. The two can script each other, whatever they load later.
	shared bool
}

// EnterSiteTool also limits the run to the layer's hosts, until leave is called. leave returns the effect of everything
// done in between. Calls must nest.
func (r *Run) EnterSiteTool(layer policy.HostList) (leave func() wire.Effect) {
	defer r.lock()()
	c := &r.toolScope
	c.layers = append(c.layers, layer)
	before := r.effect
	r.effect = wire.None
	return func() wire.Effect {
		r.awaitToolRequests()
		unlock := r.lock()
		if c.layers = c.layers[:len(c.layers)-1]; len(c.layers) == 0 {
			*c = toolScope{}
			if sp := r.leasedSpaceLocked(); sp != nil {
				sp.updateInterceptionLocked()
			}
		}
		effect := r.effect
		r.effect = combineEffects(effect, before)
		unlock()
		return effect
	}
}

// awaitToolRequests waits briefly for the navigations and requests that a tool has started, so that its domains still
// apply to them.
func (r *Run) awaitToolRequests() {
	unlock := r.lock()
	sp := r.leasedSpaceLocked()
	unlock()
	if sp != nil {
		_, _ = sp.awaitFor(context.Background(), startGrace, func() bool { return !slices.ContainsFunc(sp.tabs, r.toolScope.hasPendingWorkLocked) })
	}
}

func (c *toolScope) hasPendingWorkLocked(t *tab) bool {
	if t.main.navigation.InProgress() || t.events.popup == nil && time.Since(t.events.popupExpected) < startGrace {
		return true
	}
	scripted := c.scriptedInLocked(t)
	if scripted == nil {
		return false
	}
	for _, f := range t.frames {
		if f.navigation.InProgress() {
			return true
		}
	}
	for _, entry := range t.logs.InFlight() {
		if host, decision := c.decideURLLocked(entry.URL); host != "" && !decision.Allowed() && !scripted.hosts[host] {
			return true
		}
	}
	return false
}

// toolScopeLocked returns the tool scope of the run that leases the space, or an empty one.
func (sp *space) toolScopeLocked() *toolScope {
	if sp.lessee == nil {
		return &toolScope{}
	}
	return &sp.lessee.toolScope
}

func (r *Run) inSiteTool() bool {
	defer r.lock()()
	return len(r.toolScope.layers) > 0
}

func (c *toolScope) decideHostLocked(host string, port int) policy.Decision {
	decision := allow
	for _, layer := range c.layers {
		decision = policy.Strictest(decision, layer.Host(host, port))
	}
	return decision
}

// decideURLLocked decides on a URL by the tools' domains. It denies any URL other than http, https and about:blank, and
// returns no host for those.
func (c *toolScope) decideURLLocked(address string) (host string, decision policy.Decision) {
	if len(c.layers) == 0 || strings.HasPrefix(address, blankURL) {
		return "", allow
	}
	u, err := policy.ParseURL(strings.TrimPrefix(address, "blob:"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", c.refusalLocked("a site tool may use only web pages of its pack's domains")
	}
	return weburl.Host(u), c.decideHostLocked(u.Hostname(), policy.Port(u))
}

func (c *toolScope) refusalLocked(reason string) policy.Decision {
	return policy.Decision{Verdict: policy.Deny, Rule: c.layers[len(c.layers)-1].Label, Reason: reason}
}

// decideDialLocked decides for the proxy. It sees what interception misses, such as a WebSocket.
func (c *toolScope) decideDialLocked(host string, port int) policy.Decision {
	if c.scripted == nil || c.allowedHosts[weburl.HostPort(host, port)] {
		return allow
	}
	return c.decideHostLocked(host, port)
}

func (c *toolScope) scriptedInLocked(t *tab) *scriptedPage {
	scripted, onWeb := c.scripted[t], strings.HasPrefix(t.main.url, "http")
	if scripted != nil && (scripted.shared || !onWeb || scripted.loader == t.main.navigation.Loader) {
		return scripted
	}
	return nil
}

func (c *toolScope) inheritFromOpenerLocked(popup, opener *tab) {
	if scripted := c.scriptedInLocked(opener); scripted != nil {
		scripted.shared, c.scripted[popup] = true, scripted
	}
}

// decideToolDomainLocked applies the domains of a running site tool to a tab's request.
func (r *pausedRequest) decideToolDomainLocked() policy.Decision {
	c := r.space.toolScopeLocked()
	host, decision := c.decideURLLocked(r.Request.URL)
	switch {
	case r.topLevel:
		return decision
	case r.tab == nil || decision.Allowed() || host == "" || c.scripted == nil:
		return allow
	case c.mayLoadFromLocked(r.tab, host):
		c.allowedHosts[host] = true
		return allow
	}
	return decision
}

// mayLoadFromLocked reports whether the tab's page is free of the tool's code, or used the host before that code ran.
func (c *toolScope) mayLoadFromLocked(t *tab, host string) bool {
	scripted := c.scriptedInLocked(t)
	return scripted == nil || scripted.hosts[host]
}

// awaitToolNavigationLocked delays a request that the tool's domains would refuse while a navigation
// is pending. It may come from the next page, whose first requests can arrive before its commit event.
func (r *pausedRequest) awaitToolNavigationLocked() requestAction {
	t := r.tab
	if t == nil || t.main.navigation.Pending == "" || !isPreloaded(r.Type) || r.decideToolDomainLocked().Allowed() {
		return undecided
	}
	return r.waitLocked(func() error {
		return r.space.await(context.Background(), func() bool { return t.main.navigation.Pending == "" || t.closed != nil })
	}, r.refuseLocked)
}

// isPreloaded reports whether a page can make this type of request before its commit event. These types also end with
// their page.
func isPreloaded(kind network.ResourceType) bool {
	return kind == network.ResourceTypeStylesheet || kind == network.ResourceTypeScript || kind == network.ResourceTypeImage || kind == network.ResourceTypeFont
}

// CheckToolDomain refuses a tab whose page is outside the domains of the running site tool.
func (t Tab) CheckToolDomain(ctx context.Context) error {
	decision := t.decideToolDomain()
	if decision.Allowed() {
		return nil
	}
	decision.Reason = "the tab shows another site: " + decision.Reason
	return wire.AsError(t.Decide(ctx, decision, Subject{}), wire.Denied).WithHint("Open a page of the pack's domains first.")
}

// WithinToolDomains reports whether CheckToolDomain would pass, without recording a refusal.
func (t Tab) WithinToolDomains() bool { return t.decideToolDomain().Allowed() }

func (t Tab) decideToolDomain() policy.Decision {
	defer t.run.lock()()
	if t.tab.stub {
		return allow
	}
	_, decision := t.run.toolScope.decideURLLocked(t.tab.main.url)
	return decision
}

// checkToolScope applies the domains of a running site tool to a command.
func (o *outgoing) checkToolScope() error {
	run := o.tab.run
	switch isCode := o.Class == policy.Script; {
	case !run.inSiteTool():
		return nil
	case isCode && (o.InBrowser || o.Method == page.CommandAddScriptToEvaluateOnNewDocument):
		unlock := run.lock()
		refusal := run.toolScope.refusalLocked("a site tool may not put code into a page that is yet to load")
		unlock()
		return run.Decide(o.ctx, refusal)
	case o.InBrowser && o.Class != policy.Input:
		return nil
	case isCode:
		return o.tab.willRunCode(o.ctx)
	}
	return o.tab.CheckToolDomain(o.ctx)
}

// willRunCode must be called before the tab's page makes requests for a script. In a site tool, it returns once those
// requests will be paused and checked.
func (t Tab) willRunCode(ctx context.Context) error {
	if err := t.CheckToolDomain(ctx); err != nil {
		return err
	}
	unlock := t.run.lock()
	c := &t.run.toolScope
	if len(c.layers) == 0 || c.scriptedInLocked(t.tab) != nil {
		unlock()
		return nil
	}
	if c.scripted == nil {
		c.scripted, c.allowedHosts = map[*tab]*scriptedPage{}, map[string]bool{}
	}
	c.scripted[t.tab] = &scriptedPage{loader: t.tab.main.navigation.Loader, hosts: t.tab.hostsOfPageLocked()}
	maps.Copy(c.allowedHosts, c.scripted[t.tab].hosts)
	updates := t.tab.space.updateInterceptionLocked()
	unlock()
	awaitInterception(ctx, updates)
	return nil
}

// hostsOfPageLocked returns the hosts that the tab's page has loaded from.
func (t *tab) hostsOfPageLocked() map[string]bool {
	hosts := map[string]bool{}
	for _, entry := range slices.Backward(t.logs.Requests()) {
		if u, err := policy.ParseURL(entry.URL); err == nil && entry.Error == "" {
			hosts[weburl.Host(u)] = true
		}
		if entry.ID == string(t.main.navigation.Loader) {
			break
		}
	}
	return hosts
}

// currentSpaceInfo describes the run's space. A site tool can't switch spaces, so it gets this in place of the space
// that it asks for.
func (r *Run) currentSpaceInfo(ctx context.Context) (wire.Space, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return wire.Space{}, err
	}
	defer r.lock()()
	return sp.infoLocked(), nil
}
