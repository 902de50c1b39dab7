package helpers

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func tabHelpers() []helper {
	return []helper{{
		name: "listTabs", classes: reads, result: "Tab[]", doc: "Lists the space's tabs, oldest first.",
		options: []param{{"includeChrome", "boolean", "false omits blank tabs"}},
		example: "cliLog(await listTabs())",
		run:     listTabs,
	}, {
		name: "currentTab", classes: reads, kind: onTab, result: "Tab", doc: "Returns the current tab, which is the one that helpers use by default.",
		errors: []wire.Code{wire.NotFound}, example: "cliLog((await currentTab()).url)",
		run: func(ctx context.Context, c *call) (any, error) { return c.tab.Info(ctx) },
	}, {
		name: "switchTab", selectsTab: true, classes: reads, params: []param{{"tab", "TabId", ""}}, result: "string",
		doc: "Makes a tab the current one, and returns its id.", errors: []wire.Code{wire.NotFound},
		example: "const { popup } = await click('text=Terms')\nawait switchTab(popup.targetId)",
		run:     switchTab,
	}, {
		name: "closeTab", classes: navigates, params: []param{{"tab?", "TabId", "the current one by default"}}, result: "string",
		doc: "Closes a tab, and returns its id. The tab that was current before it becomes current again.", errors: []wire.Code{wire.NotFound},
		example: "const tab = await openOrReuseTab('http://localhost:3000/terms.html')\nawait closeTab(tab)",
		run:     closeTab,
	}, {
		name: "ensureRealTab", classes: reads, result: "Tab | null",
		doc:     "Switches to a tab that shows a web page, unless the current tab does. It returns null if there is no such tab.",
		example: "cliLog(await ensureRealTab())",
		run:     ensureRealTab,
	}, {
		name: "pageInfo", classes: reads, kind: reading,
		result:  "{ url: string; title: string; w: number; h: number; sx: number; sy: number; pw: number; ph: number } | { dialog: Dialog }",
		doc:     "Returns the viewport size (w, h), the scroll position (sx, sy) and the page size (pw, ph), or the dialog that blocks the page.",
		example: "cliLog(await pageInfo())",
		run:     pageInfo,
	}, {
		name: "iframeTarget", classes: reads, kind: onTab, params: []param{{"urlPart", "string", ""}}, result: "string | null",
		doc:     "Finds the frame whose URL contains the text, and returns its id for js(source, id). Targets search all frames without it.",
		example: "const frame = await iframeTarget('terms')\ncliLog(await js('document.title', frame))",
		run:     iframeTarget,
	}}
}

func isRealPage(url string) bool { return !strings.HasPrefix(url, "about:") }

func listTabs(ctx context.Context, c *call) (any, error) {
	tabs, err := c.run.Tabs(ctx)
	list := []sandbox.TabInfo{}
	for _, tab := range tabs {
		info, err := tab.Info(ctx)
		if wire.HasCode(err, wire.BrowserUnavailable) {
			return nil, err
		}
		// A tab may close while it is being listed.
		if err == nil && (isRealPage(info.URL) || c.Bool("includeChrome", true)) {
			list = append(list, info)
		}
	}
	return list, err
}

func switchTab(ctx context.Context, c *call) (any, error) {
	if err := c.chooseTab(ctx); err != nil {
		return nil, err
	}
	c.tab.Activate()
	return c.tab.ID(), nil
}

func closeTab(ctx context.Context, c *call) (any, error) {
	if err := c.chooseTab(ctx); err != nil {
		return nil, err
	}
	c.usedCurrentTab = false // Closing the tabs one by one works in any order.
	return c.tab.ID(), c.tab.Close(ctx)
}

func ensureRealTab(ctx context.Context, c *call) (any, error) {
	tabs, err := c.run.Tabs(ctx)
	if err != nil {
		return nil, err
	}
	if current, err := c.run.Tab(ctx, ""); err == nil {
		tabs = append([]sandbox.Tab{current}, tabs...)
	}
	i := slices.IndexFunc(tabs, func(tab sandbox.Tab) bool { return isRealPage(tab.URL()) })
	if i < 0 {
		return nil, nil
	}
	tabs[i].Activate()
	return tabs[i].Info(ctx)
}

func pageInfo(ctx context.Context, c *call) (any, error) {
	var info struct {
		URL   string      `json:"url"`
		Title string      `json:"title"`
		W     json.Number `json:"w"`
		H     json.Number `json:"h"`
		SX    json.Number `json:"sx"`
		SY    json.Number `json:"sy"`
		PW    json.Number `json:"pw"`
		PH    json.Number `json:"ph"`
	}
	err := c.callMain(ctx, page.PageInfo, &info, c.tab.Mobile())
	if dialog := c.tab.Dialog(); dialog != nil {
		return map[string]any{"dialog": dialog}, nil
	}
	info.URL = c.tab.URL()
	return info, err
}

func iframeTarget(_ context.Context, c *call) (any, error) {
	for _, frame := range c.tab.Frames()[1:] {
		if strings.Contains(frame.URL(), c.Text("urlPart")) {
			return frame.ID(), nil
		}
	}
	return nil, nil
}
