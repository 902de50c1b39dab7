// Package helpers implements the functions that scripts call, such as click and snapshotText.
//
// Each helper is one row of a table. The row gives its name, policy classes, arguments, help text and Go function.
// The script's globals, the argument checks, help(), the TypeScript declarations and docs/helpers.md all come from
// the rows.
//
// # Adding a helper
//
// Add a row to the function that lists the helpers of its subject, such as tabHelpers in tabs.go. For a new subject,
// add a file with such a function, and list that function in groups (table.go).
//
//	{
//		name: "pageTitle", classes: reads, kind: reading, result: "string",
//		doc:     "Returns the title of the page.",
//		example: "cliLog(await pageTitle())",
//		run: func(ctx context.Context, c *call) (any, error) {
//			info, err := c.tab.Info(ctx)
//			return info.Title, err
//		},
//	}
//
// The classes tell the policy what the helper does. The kind selects what is done for it, such as choosing the tab or
// applying the timeout. By the time run is called, the arguments have been checked against params and options, and
// c.Text, c.Number and c.Bool return them by name. Always give classes, because tools.default doesn't apply to a
// helper that has none.
//
// To run code in the page, export a function from internal/page/index.js, run `go generate ./helpers/internal/page`,
// and call it with dom.Call. The sandbox counts our own page code as a read, so a helper whose page code changes the
// page must be of the acting kind and call checkInput first.
//
// Then run `make docs`, and add a case to testdata/cases. A test runs every row's example in a real browser. If the
// helper does what another helper or a CDP method does, add it to sandbox/policy/routes.go, so that one rule covers both.
//
// # Where things are
//
//   - session.go takes a call from the script to its reply.
//   - action.go, gesture.go and hitpoint.go send input and track its effect: none, committed or unknown.
//   - target.go finds the element that a target names, and retry.go waits for it.
//   - internal/args, internal/locator, internal/keys and internal/readback hold logic that needs no browser.
//   - internal/page is the JavaScript that runs in the page, and internal/dom calls it.
//   - internal/readonlyjs runs a script's own code in a page that it may not change.
//
// Every route to the browser, the network, files or secrets goes through package sandbox.
package helpers
