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
	"run-browser/sandbox/policy"
)

// confinement holds a run to the hosts of the site tools that it is in. A page
// still loads its own parts from anywhere. Once a tool's code has run in it,
// its requests could be that code's, and it keeps to the hosts that it has used.
type confinement struct {
	// layers has one entry for each tool, outermost first.
	layers   []policy.HostList
	scripted map[*tab]*scriptedPage
	// passed holds the other hosts that pages may reach, for the proxy, which can't tell tabs apart.
	passed map[string]bool
}

// scriptedPage is a page in which a tool's code has run.
type scriptedPage struct {
	loader proto.LoaderID
	// hosts are those that it had loaded from before.
	hosts map[string]bool
	// shared says that it has opened a popup. Each can script the other, whatever it goes on to show.
	shared bool
}

// Confine holds the run to the layer's hosts as well, until leave, which returns
// the effect of all that was done meanwhile. Calls must nest.
func (r *Run) Confine(layer policy.HostList) (leave func() wire.Effect) {
	defer r.lock()()
	c := &r.confinement
	c.layers = append(c.layers, layer)
	before := r.effect
	r.effect = wire.None
	return func() wire.Effect {
		r.awaitJudged()
		unlock := r.lock()
		if c.layers = c.layers[:len(c.layers)-1]; len(c.layers) == 0 {
			*c = confinement{}
			if sp := r.held(); sp != nil {
				sp.updateInterception()
			}
		}
		effect := r.effect
		unlock()
		r.Record(before)
		return effect
	}
}

// awaitJudged gives what a tool has set in motion the time to meet its layer.
func (r *Run) awaitJudged() {
	unlock := r.lock()
	sp := r.held()
	unlock()
	if sp != nil {
		_, _ = sp.awaitFor(context.Background(), startGrace, func() bool { return !slices.ContainsFunc(sp.tabs, r.confinement.awaits) })
	}
}

func (c *confinement) awaits(t *tab) bool {
	if t.main.navigation.underWay() || t.happened.popup == nil && time.Since(t.happened.popupExpected) < startGrace {
		return true
	}
	scripted := c.scriptedIn(t)
	if scripted == nil {
		return false
	}
	for _, f := range t.frames {
		if f.navigation.underWay() {
			return true
		}
	}
	for _, entry := range t.logs.inFlight {
		if host, decision := c.judgeURL(entry.URL); host != "" && !decision.Allowed() && !scripted.hosts[host] {
			return true
		}
	}
	return false
}

// confined returns the confinement of the space's holder, or else an empty one.
func (sp *space) confined() *confinement {
	if sp.holder == nil {
		return &confinement{}
	}
	return &sp.holder.confinement
}

func (r *Run) isConfined() bool {
	defer r.lock()()
	return len(r.confinement.layers) > 0
}

func (c *confinement) judge(host string, port int) policy.Decision {
	decision := policy.Strictest()
	for _, layer := range c.layers {
		decision = policy.Strictest(decision, layer.Host(host, port))
	}
	return decision
}

// judgeURL returns no host for a URL that isn't of the web, and allows only a blank page of those.
func (c *confinement) judgeURL(address string) (host string, decision policy.Decision) {
	if len(c.layers) == 0 || strings.HasPrefix(address, blankURL) {
		return "", policy.Strictest()
	}
	u, err := policy.ParseURL(strings.TrimPrefix(address, "blob:"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return "", c.refusal("a site tool may use only web pages of its pack's domains")
	}
	return hostAndPort(u.Hostname(), policy.Port(u)), c.judge(u.Hostname(), policy.Port(u))
}

func (c *confinement) refusal(reason string) policy.Decision {
	return policy.Decision{Verdict: policy.Deny, Rule: c.layers[len(c.layers)-1].Label, Reason: reason}
}

// judgeDial decides for the proxy. It sees what interception misses, such as a WebSocket.
func (c *confinement) judgeDial(host string, port int) policy.Decision {
	if c.scripted == nil || c.passed[hostAndPort(host, port)] {
		return policy.Strictest()
	}
	return c.judge(host, port)
}

func (c *confinement) scriptedIn(t *tab) *scriptedPage {
	scripted, onWeb := c.scripted[t], strings.HasPrefix(t.main.url, "http")
	if scripted != nil && (scripted.shared || !onWeb || scripted.loader == t.main.navigation.loader) {
		return scripted
	}
	return nil
}

func (c *confinement) adopt(popup, opener *tab) {
	if scripted := c.scriptedIn(opener); scripted != nil {
		scripted.shared, c.scripted[popup] = true, scripted
	}
}

// judgePaused decides on a tab's request. If the decision must wait, the request comes round again.
func (s *session) judgePaused(paused pausedRequest, topLevel bool) (decision policy.Decision, waits bool) {
	t, c := s.tab, s.tab.space.confined()
	host, decision := c.judgeURL(paused.Request.URL)
	switch scripted := c.scriptedIn(t); {
	case topLevel:
		t.space.holder.noteReached(paused.Request.URL)
		return decision, false
	case decision.Allowed() || host == "" || c.scripted == nil:
	case scripted == nil || scripted.hosts[host]:
		c.passed[host] = true
	case t.main.navigation.pending != "" && isPreloaded(paused.Type):
		// The next page's first requests may overtake the news that it has come.
		t.space.sandbox.background.Go(func() {
			_ = t.space.await(context.Background(), func() bool { return t.main.navigation.pending == "" || t.closed != nil })
			defer t.space.sandbox.lock()()
			if t.closed == nil && !s.dead {
				s.requestPaused(paused)
			}
		})
		return decision, true
	default:
		return decision, false
	}
	return policy.Strictest(), false
}

// isPreloaded names only kinds of request that end with the page that made them.
func isPreloaded(kind network.ResourceType) bool {
	return kind == network.ResourceTypeStylesheet || kind == network.ResourceTypeScript || kind == network.ResourceTypeImage || kind == network.ResourceTypeFont
}

// PermitUse refuses a tab whose page lies outside the domains of the site tool that the run is in.
func (t Tab) PermitUse(ctx context.Context) error {
	decision := t.judgeUse()
	if decision.Allowed() {
		return nil
	}
	decision.Reason = "the tab shows another site: " + decision.Reason
	return wire.AsError(t.Decide(ctx, decision, Subject{}), wire.Denied).WithHint("Open a page of the pack's domains first.")
}

// WithinLayer reports whether PermitUse would pass, and records no refusal.
func (t Tab) WithinLayer() bool { return t.judgeUse().Allowed() }

func (t Tab) judgeUse() policy.Decision {
	defer t.run.lock()()
	if t.tab.stub {
		return policy.Strictest()
	}
	_, decision := t.run.confinement.judgeURL(t.tab.main.url)
	return decision
}

// confine applies a site tool's layer to a command.
func (o *outgoing) confine(rule method) error {
	run := o.tab.run
	switch isCode := o.class == policy.Script; {
	case !run.isConfined():
		return nil
	case isCode && (rule.inBrowser || o.method == page.CommandAddScriptToEvaluateOnNewDocument):
		unlock := run.lock()
		refusal := run.confinement.refusal("a site tool may not put code into a page that is yet to load")
		unlock()
		return run.Decide(o.ctx, refusal)
	case rule.inBrowser && o.class != policy.Input:
		return nil
	case isCode:
		return o.tab.WillRunCode(o.ctx)
	}
	return o.tab.PermitUse(o.ctx)
}

// WillRunCode comes before the tab's page makes requests on a script's behalf.
// In a site tool, it returns once those requests will be judged.
func (t Tab) WillRunCode(ctx context.Context) error {
	if err := t.PermitUse(ctx); err != nil {
		return err
	}
	unlock := t.run.lock()
	c := &t.run.confinement
	if len(c.layers) == 0 || c.scriptedIn(t.tab) != nil {
		unlock()
		return nil
	}
	if c.scripted == nil {
		c.scripted, c.passed = map[*tab]*scriptedPage{}, map[string]bool{}
	}
	c.scripted[t.tab] = &scriptedPage{loader: t.tab.main.navigation.loader, hosts: t.tab.hostsOfPage()}
	maps.Copy(c.passed, c.scripted[t.tab].hosts)
	updates := t.tab.space.updateInterception()
	unlock()
	// A page that doesn't answer in this time gets the update before the code all the same.
	ctx, cancel := context.WithTimeout(ctx, startGrace)
	defer cancel()
	for _, update := range updates {
		_ = update.Wait(ctx, nil)
	}
	return nil
}

// hostsOfPage returns the hosts that the tab's page has loaded from.
func (t *tab) hostsOfPage() map[string]bool {
	hosts := map[string]bool{}
	for _, entry := range slices.Backward(t.logs.network) {
		if u, err := policy.ParseURL(entry.URL); err == nil && entry.Error == "" {
			hosts[hostAndPort(u.Hostname(), policy.Port(u))] = true
		}
		if entry.ID == string(t.main.navigation.loader) {
			break
		}
	}
	return hosts
}

// stay is what choosing a space comes to in a site tool, which works in its caller's.
func (r *Run) stay(ctx context.Context) (wire.Space, error) {
	sp, err := r.hold(ctx)
	if err != nil {
		return wire.Space{}, err
	}
	defer r.lock()()
	return sp.info(), nil
}
