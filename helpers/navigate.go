package helpers

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	cdppage "github.com/chromedp/cdproto/page"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func navigationHelpers() []helper {
	address := param{"url", "string", "a URL, or the path of a local file"}
	tab := param{"tab", "TabId", "the tab to use instead of the current one"}
	settle := param{"settle", "Seconds", "an extra wait after the page loads"}
	wait := param{"wait", "boolean", "false returns as soon as the server responds"}
	failures := []wire.Code{wire.NavigationFailed, wire.Timeout, wire.Denied}
	return []helper{{
		name: "openOrReuseTab", selectsTab: true, classes: navigates, opensPage: true, params: []param{address}, timeout: loadTimeout,
		options: []param{{"match", "'exact' | 'origin' | 'origin+path' | 'includes'", "how an open tab's URL must match; exact by default"}, wait, settle},
		result:  "Tab & { reused: boolean; status?: number; download?: Download }", errors: failures,
		doc: "Switches to a tab that shows the URL, or opens a new tab and waits for it to load. A reused tab is not reloaded. " +
			"An HTTP error is returned as status, not thrown.",
		example: "const { title, status } = await openOrReuseTab('http://localhost:3000/terms.html')",
		run:     openOrReuseTab,
	}, {
		name: "gotoAndWait", classes: navigates, opensPage: true, params: []param{address}, options: []param{wait, settle, tab}, timeout: loadTimeout,
		result: "Loaded", errors: failures,
		doc: "Loads a URL in the current tab, and waits for it. " +
			"loaded is false if the page arrived but had not finished loading at the timeout.",
		example: "const { status } = await gotoAndWait('http://localhost:3000/terms.html')",
		run:     gotoAndWait,
	}, {
		name: "gotoUrl", classes: navigates, opensPage: true, params: []param{address}, options: []param{tab}, timeout: loadTimeout,
		result: "Loaded", errors: failures,
		doc:     "Starts loading a URL in the current tab, without waiting for the page.",
		example: "await gotoUrl('http://localhost:3000/terms.html')\nawait waitForLoad()",
		run:     gotoURL,
	}, {
		name: "goBack", classes: navigates, kind: onTab, timeout: loadTimeout, result: "Loaded", errors: failures,
		doc:     "Goes back one page, and waits for it to load.",
		example: "await gotoAndWait('http://localhost:3000/terms.html')\nawait goBack()",
		run:     func(ctx context.Context, c *call) (any, error) { return goThroughHistory(ctx, c, -1) },
	}, {
		name: "goForward", classes: navigates, kind: onTab, timeout: loadTimeout, result: "Loaded", errors: failures,
		doc:     "Goes forward one page, and waits for it to load.",
		example: "await gotoAndWait('http://localhost:3000/terms.html')\nawait goBack()\nawait goForward()",
		run:     func(ctx context.Context, c *call) (any, error) { return goThroughHistory(ctx, c, +1) },
	}, {
		name: "reload", classes: navigates, kind: onTab, timeout: loadTimeout, result: "Loaded", errors: failures,
		doc:     "Reloads the page, and waits for it. If a form led to the page, the form is not submitted again: the URL is loaded with GET.",
		example: "await reload()",
		run:     reload,
	}}
}

type loaded struct {
	Loaded   bool              `json:"loaded"`
	URL      string            `json:"url"`
	Status   int               `json:"status,omitempty"`
	Download *sandbox.Download `json:"download,omitempty"`
}

func openOrReuseTab(ctx context.Context, c *call) (any, error) {
	match := c.Text("match")
	address, err := c.run.Address(c.Text("url"))
	if err != nil && match != "includes" {
		return nil, err
	}
	tabs, listErr := c.run.Tabs(ctx)
	if listErr != nil {
		return nil, listErr
	}
	var result struct {
		sandbox.TabInfo
		Reused   bool              `json:"reused"`
		Status   int               `json:"status,omitempty"`
		Download *sandbox.Download `json:"download,omitempty"`
	}
	var load loaded
	if current, err := c.run.Tab(ctx, ""); err == nil {
		tabs = append([]sandbox.Tab{current}, tabs...)
	}
	i := slices.IndexFunc(tabs, func(tab sandbox.Tab) bool {
		return !tab.Failed() && urlMatches(tab.URL(), c.Text("url"), address, match)
	})
	switch {
	case i >= 0:
		if err := tabs[i].CheckToolDomain(ctx); err != nil {
			return nil, err
		}
		c.tab, result.Reused = tabs[i], true
		c.tab.Activate()
		load, err = awaitLoad(ctx, c, c.Bool("wait", true))
	case err == nil:
		load, err = openTab(ctx, c, address)
	}
	if err != nil {
		return nil, err
	}
	result.Status, result.Download = load.Status, load.Download
	if result.TabInfo, err = c.tab.Info(ctx); err == nil && load.Loaded {
		// The browser's tab list gets the title some time after the load, so ask the page.
		result.Title = pageTitle(ctx, c, result.Title)
	}
	return result, err
}

// openTab opens a URL in a new tab, and closes the tab again if the navigation fails.
func openTab(ctx context.Context, c *call, address string) (load loaded, err error) {
	if err := c.run.CheckNavigation(ctx, address); err != nil {
		return load, err
	}
	if c.tab, err = c.run.NewTab(ctx); err != nil {
		return load, err
	}
	c.startClock()
	if load, err = navigate(ctx, c, address, c.Bool("wait", true)); err != nil {
		_ = c.tab.Close(context.WithoutCancel(ctx))
	}
	return load, err
}

func pageTitle(ctx context.Context, c *call, fallback string) string {
	ctx, cancel := context.WithTimeout(ctx, replyGrace)
	defer cancel()
	title := fallback
	_ = c.callMain(ctx, page.PageTitle, &title)
	return plain.Line(title, 300)
}

func urlMatches(open, given, address, match string) bool {
	if match == "includes" {
		return strings.Contains(open, given)
	}
	have, haveErr := url.Parse(open)
	want, wantErr := url.Parse(address)
	if haveErr != nil || wantErr != nil || have.Opaque != "" || match == "" || match == "exact" {
		return open == address
	}
	samePath := strings.TrimRight(have.Path, "/") == strings.TrimRight(want.Path, "/")
	return have.Scheme == want.Scheme && have.Host == want.Host && (match == "origin" || samePath)
}

// prepareNavigation resolves the call's url, selects its tab and starts the timeout.
func (c *call) prepareNavigation(ctx context.Context) (address string, err error) {
	if address, err = c.run.Address(c.Text("url")); err == nil {
		err = c.tabOrBlank(ctx)
	}
	if args.Text(c.ID("tab", "targetId")) == "" {
		c.session.race.forget()
	}
	c.startClock()
	return address, err
}

func gotoAndWait(ctx context.Context, c *call) (any, error) {
	address, err := c.prepareNavigation(ctx)
	if err != nil {
		return nil, err
	}
	defer c.session.race.beginLoad(c)()
	return navigate(ctx, c, address, c.Bool("wait", true))
}

func gotoURL(ctx context.Context, c *call) (any, error) {
	address, err := c.prepareNavigation(ctx)
	if err != nil {
		return nil, err
	}
	// Report an immediate failure, but don't wait for a slow server.
	const errorWindow = 100 * time.Millisecond
	errorCtx, cancel := context.WithTimeout(ctx, errorWindow)
	defer cancel()
	if _, err := c.tab.Navigate(ctx, errorCtx, address); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	return loaded{URL: address}, nil
}

func navigate(ctx context.Context, c *call, address string, wait bool) (loaded, error) {
	watch := c.tab.Watch()
	responseCtx, cancel := context.WithDeadline(ctx, c.deadline)
	defer cancel()
	download, err := c.tab.Navigate(ctx, responseCtx, address)
	if errors.Is(err, context.DeadlineExceeded) {
		return loaded{}, stopLoading(ctx, c, address)
	}
	if err != nil {
		return loaded{}, err
	}
	if download {
		outcome, err := watch.Settle(ctx, time.Until(c.deadline))
		return loaded{URL: c.tab.URL(), Download: outcome.Download}, err
	}
	return awaitLoad(ctx, c, wait)
}

// stopLoading cancels a navigation that got no response, because it would block every later call.
func stopLoading(ctx context.Context, c *call, address string) error {
	c.tab.Send(ctx, cdppage.CommandStopLoading, nil)
	return wire.Errorf(wire.Timeout, "%s did not answer within %v", plain.Line(address, 200), c.timeout()).
		WithHint("Pass a longer { timeout }. If this tab's page is hung, call reload() or closeTab() first.")
}

func awaitLoad(ctx context.Context, c *call, wait bool) (loaded, error) {
	timeout := time.Until(c.deadline)
	if !wait {
		if err := c.tab.AwaitCommit(ctx, timeout); err != nil {
			return loaded{}, err
		}
		timeout = 0
	}
	load, err := c.tab.AwaitLoad(ctx, timeout)
	if err != nil {
		return loaded{}, err
	}
	if wait && !load.Loaded && c.tab.Dialog() == nil {
		c.run.Notify("timeout", "%s is still loading after %v", load.URL, c.timeout())
	}
	return loaded{Loaded: load.Loaded, URL: load.URL, Status: load.Status}, pause(ctx, c.Seconds("settle", 0), nil)
}

func goThroughHistory(ctx context.Context, c *call, step int) (any, error) {
	var history cdppage.GetNavigationHistoryResult
	if err := c.tab.Call(ctx, cdppage.CommandGetNavigationHistory, nil, &history); err != nil {
		return nil, err
	}
	i := int(history.CurrentIndex) + step
	if i < 0 || i >= len(history.Entries) || i == 0 && !isRealPage(history.Entries[0].URL) {
		return nil, wire.Errorf(wire.NavigationFailed, "%s: the tab's history has no such page", c.helper.name)
	}
	to := history.Entries[i]
	return renavigate(ctx, c, to.URL, cdppage.CommandNavigateToHistoryEntry, cdppage.NavigateToHistoryEntryParams{EntryID: to.ID})
}

func reload(ctx context.Context, c *call) (any, error) {
	// A page stuck in an endless loop would block the reload, so interrupt it. A navigating page doesn't respond
	// either, but must be left alone.
	if doc, ready := c.tab.MainFrame().ReadyDocument(); ready && c.tab.AwaitCommit(ctx, 0) == nil {
		dom.InterruptIfBusy(ctx, doc)
	}
	if c.tab.Posted() {
		address, _, _ := strings.Cut(c.tab.URL(), "#")
		return navigate(ctx, c, address, true)
	}
	return renavigate(ctx, c, c.tab.URL(), cdppage.CommandReload, cdppage.ReloadParams{})
}

// renavigate sends a command that returns before its navigation starts, and waits for that navigation.
func renavigate(ctx context.Context, c *call, address, method string, params any) (loaded, error) {
	c.tab.ExpectNavigation()
	if err := c.tab.Call(ctx, method, params, nil); err != nil {
		return loaded{}, err
	}
	if err := c.tab.AwaitCommit(ctx, time.Until(c.deadline)); wire.HasCode(err, wire.Timeout) {
		return loaded{}, stopLoading(ctx, c, address)
	}
	return awaitLoad(ctx, c, true)
}
