package helpers

import (
	"context"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

func approvalHelpers() []helper {
	return []helper{{
		name: "waitForApproval", classes: reads, timeout: 60, result: "boolean", errors: []wire.Code{wire.Denied, wire.NotFound},
		params: []param{{"ask", "string", "the id of the approval request, which is error.ask of an approval_required error"}},
		doc: "Waits for the user to answer an approval request. It returns true if they approve. If the error's effect was none, repeat the call. " +
			"If its hint said that a request is paused, approval has sent that request, so go on without repeating. " +
			"It returns false at the timeout, and throws denied if they deny it. Other runs may use the space meanwhile.",
		example: "const save = () => writeFile('check.sh', 'npm test')\n" +
			"await save().catch(async error => {\n  if (error.code !== 'approval_required') throw error\n" +
			"  if (await waitForApproval(error.ask, { timeout: 0.1 })) await save()\n})",
		run: func(ctx context.Context, c *call) (any, error) {
			approved, err := c.run.AwaitAnswer(ctx, c.Text("ask"), time.Until(c.deadline))
			if err == nil && !approved {
				c.run.Notify("timeout", "approval request %s is still unanswered after %v", c.Text("ask"), c.timeout())
			}
			return approved, err
		},
	}}
}

// Classes returns the helper's classes, and false for cdp().
func (c *call) Classes() ([]policy.Class, bool) { return c.helper.classes, !c.helper.sendsRawCDP }

// Subject describes the call to the user. If the helper works on a page, an approval request is tied to that page.
func (c *call) Subject(ctx context.Context) (_ sandbox.Subject, err error) {
	switch h := c.helper; {
	case h.chooseTab != nil:
		err = h.chooseTab(ctx, c)
	case h.onTab() || h.classes[0] == policy.Script:
		err = c.chooseTab(ctx)
	}
	return sandbox.Subject{Code: c.summary(), Tab: c.tab}, err
}

// summary returns the part of the call that the user sees in an approval request. It leaves out typed text.
func (c *call) summary() string {
	for _, name := range []string{"url", "path", "code"} {
		if c.Has(name) {
			return codeOf(c.Named[name], c.Rest).String()
		}
	}
	return ""
}
