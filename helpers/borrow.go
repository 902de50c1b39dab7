package helpers

import (
	"context"
	"time"

	"run-browser/helpers/internal/args"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func borrowHelpers() []helper {
	return []helper{{
		name: "listUserTabs", classes: reads, result: "{ targetId: string; id: string; title: string; url: string; borrowedBy?: string }[]",
		doc:     "Lists the tabs in the user's own browser, after they approve. This needs browser.connect in the config.",
		errors:  []wire.Code{wire.ApprovalRequired, wire.BrowserUnavailable},
		example: "cliLog(await listUserTabs().catch(error => error.hint))",
		run:     func(ctx context.Context, c *call) (any, error) { return c.run.UserTabs(ctx) },
	}, {
		name: "borrowTab", classes: reads, params: []param{{"tab", "TabId", "a tab from listUserTabs"}}, result: "Tab & { until: string }",
		options: []param{{"seconds", "number", "how long the loan lasts; 900 by default"}},
		doc: "Makes one of the user's tabs the current tab, after they approve that tab. " +
			"Its site counts as a login of the space, and navigating to another site needs approval again. " +
			"Prefer useLogin unless the task needs this exact page.",
		errors: []wire.Code{wire.ApprovalRequired, wire.Denied, wire.NotFound, wire.BrowserUnavailable},
		example: "try {\n  const [tab] = await listUserTabs()\n  await borrowTab(tab, { seconds: 300 })\n  cliLog(await snapshotText())\n" +
			"  await returnTab(tab)\n} catch (error) {\n  cliLog(error.hint)\n}",
		run: borrowTab,
	}, {
		name: "returnTab", params: []param{{"tab?", "TabId", "the current one by default"}}, result: "{ done: boolean }",
		doc: "Returns a borrowed tab to the user, and leaves it open as it is. " +
			"done is false if the space had not borrowed it, or the loan had ended.",
		example: "cliLog(await returnTab())",
		run: func(ctx context.Context, c *call) (any, error) {
			had, err := c.run.ReturnTab(ctx, args.Text(c.ID("tab", "targetId")))
			return map[string]bool{"done": had}, err
		},
	}}
}

func borrowTab(ctx context.Context, c *call) (any, error) {
	duration, err := c.loanDuration()
	if err != nil {
		return nil, err
	}
	var result struct {
		sandbox.TabInfo
		Until time.Time `json:"until"`
	}
	if c.tab, result.Until, err = c.run.BorrowTab(ctx, args.Text(c.ID("tab", "targetId")), duration); err != nil {
		return nil, err
	}
	result.TabInfo, err = c.tab.Info(ctx)
	return result, err
}
