package sandbox

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/toolscope"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// toolScope limits a run to the domains of the site tools that it is running.
type toolScope struct{ toolscope.Scope[*tab] }

func (t *tab) scopedPageLocked() toolscope.Page[*tab] {
	return toolscope.Page[*tab]{Tab: t, URL: t.main.url, Loader: string(t.main.navigation.Loader)}
}

func (c *toolScope) inheritFromOpenerLocked(popup, opener *tab) {
	c.Inherit(popup, opener.scopedPageLocked())
}

// EnterSiteTool also limits the run to the layer's hosts, until leave is called. leave returns the effect of everything
// done in between. Calls must nest.
func (r *Run) EnterSiteTool(layer policy.HostList) (leave func() wire.Effect) {
	defer r.lock()()
	c := &r.toolScope
	c.Enter(layer)
	before := r.effect
	r.effect = wire.None
	return func() wire.Effect {
		r.awaitToolRequests()
		unlock := r.lock()
		if c.Leave() {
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
	shown := t.scopedPageLocked()
	if !c.Scripted(shown) {
		return false
	}
	for _, f := range t.frames {
		if f.navigation.InProgress() {
			return true
		}
	}
	for _, entry := range t.logs.InFlight() {
		if host, decision := c.DecideURL(entry.URL); host != "" && !decision.Allowed() && !c.MayLoadFrom(shown, host) {
			return true
		}
	}
	return false
}

// toolScopeLocked returns the tool scope of the run that leases the space, or an empty one.
func (sp *space) toolScopeLocked() *toolScope {
	if sp.leaseholder == nil {
		return &toolScope{}
	}
	return &sp.leaseholder.toolScope
}

func (r *Run) inSiteTool() bool {
	defer r.lock()()
	return r.toolScope.Active()
}

// decideToolDomainLocked applies the domains of a running site tool to a tab's request.
func (r *pausedRequest) decideToolDomainLocked() policy.Decision {
	c := r.space.toolScopeLocked()
	switch {
	case r.topLevel:
		_, decision := c.DecideURL(r.Request.URL)
		return decision
	case r.tab == nil:
		return allow
	}
	return c.DecideSubresource(r.tab.scopedPageLocked(), r.Request.URL)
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
	}, r.failLocked)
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
	_, decision := t.run.toolScope.DecideURL(t.tab.main.url)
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
		refusal := run.toolScope.Refusal("a site tool may not put code into a page that is yet to load")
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
	if !c.Active() || c.Scripted(t.tab.scopedPageLocked()) {
		unlock()
		return nil
	}
	c.MarkScripted(t.tab.scopedPageLocked(), t.tab.hostsOfPageLocked())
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
