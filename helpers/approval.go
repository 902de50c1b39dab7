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
		doc: "Waits for the user to answer an approval request. It returns true if they approve, and the call can then be repeated. " +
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

// checkPolicy applies the [tools] config to the helper. If the helper works on a page, an approval request is tied to
// that page's origin.
func (c *call) checkPolicy(ctx context.Context) error {
	h := c.helper
	switch {
	case h.sendsRawCDP:
		return nil
	case h.classes == nil:
		return c.run.Decide(ctx, c.run.Policy().NamedTool(h.name))
	}
	decision := c.run.Policy().Tool(h.name, h.classes...)
	if decision.Verdict != policy.Ask {
		return c.run.Decide(ctx, decision)
	}
	subject := sandbox.Subject{Code: c.summary()}
	if !h.onTab() && h.classes[0] != policy.Script {
		return c.run.DecideOn(ctx, decision, subject)
	}
	var err error
	if h.chooseTab != nil {
		err = h.chooseTab(ctx, c)
	} else {
		err = c.chooseTab(ctx)
	}
	if err != nil {
		return err
	}
	return c.tab.Decide(ctx, decision, subject)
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
