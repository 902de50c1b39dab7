package helpers

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func requestHelp(ctx context.Context, c *call) (any, error) {
	if strings.TrimSpace(c.Text("prompt")) == "" {
		return nil, c.helper.badArgument("the prompt is empty; say what the user should do")
	}
	observer, err := c.run.ReadOnlyObserver(ctx)
	if err != nil {
		return nil, err
	}
	if !c.run.MayAskForHelp() {
		return sandbox.HelpResult{Outcome: sandbox.HelpDisabled}, nil
	}
	until := helpCondition{NewSession(observer, func(wire.Event) {}), c.Named["until"]}
	// Errors in the condition are reported only now, while the agent may still read the page.
	if met, err := until.met(ctx); err != nil || met {
		return sandbox.HelpResult{Outcome: sandbox.Completed}, err
	}
	if err := c.highlightTargets(ctx); err != nil {
		return nil, err
	}
	help, err := c.run.AskForHelp(ctx, c.Text("prompt"), c.userTimeout())
	if err != nil {
		return nil, err
	}
	err = until.await(ctx, help)
	return help.End(), err
}

func (c *call) highlightTargets(ctx context.Context) (err error) {
	if !c.Has("targets") {
		return nil
	}
	if c.tab, err = c.run.Tab(ctx, ""); err != nil {
		return err
	}
	targets := []json.RawMessage{c.Named["targets"]}
	if args.Accepts("Target[]", targets[0]) {
		targets = args.Decode(targets[0], targets)
	}
	var elements []dom.Element
	for _, target := range targets {
		finder := &call{helper: c.helper, session: c.session, run: c.run, tab: c.tab, deadline: time.Now().Add(findTimeout * time.Second)}
		finder.Named = map[string]json.RawMessage{"target": target}
		found, err := finder.find(ctx, "target", matchOptions{})
		if err != nil {
			return err
		}
		elements = append(elements, found)
	}
	for i, found := range elements {
		// An element that has just gone needs no outline.
		_ = dom.Call(ctx, found.Doc, page.Highlight, nil, found.ID, i == 0)
	}
	return nil
}

// helpCondition is the until option of requestHelp. Its session reads a page that the user controls, so the script
// learns only whether the condition was met.
type helpCondition struct {
	session *Session
	until   json.RawMessage
}

// await returns when the help request has an outcome or its deadline passes.
func (g helpCondition) await(ctx context.Context, help *sandbox.Help) error {
	const interval = 250 * time.Millisecond
	for time.Now().Before(help.Deadline) {
		if result, err := help.Await(ctx, min(interval, time.Until(help.Deadline))); err != nil || result.Outcome != "" {
			return err
		}
		if met, _ := g.met(ctx); met && !g.showsPassword(ctx) {
			help.Complete()
		}
	}
	return nil
}

func (g helpCondition) met(ctx context.Context) (bool, error) {
	const once, gone = `{"timeout":0}`, `{"timeout":0,"gone":true}`
	switch kind := args.TypeOf(g.until); {
	case kind == "null":
		return false, nil
	case kind == "string":
		met, err := g.checkOnce(ctx, "waitForElement", g.until, `{"timeout":0,"visible":true}`)
		if !wire.HasCode(err, wire.BadArgument) {
			return met, err
		}
		return g.checkOnce(ctx, "waitFor", g.until, once)
	case kind == "Function":
		return g.checkOnce(ctx, "waitFor", g.until, once)
	case args.Field(g.until, "text") != nil:
		return g.checkOnce(ctx, "waitForText", args.Field(g.until, "text"), once)
	case args.Field(g.until, "gone") != nil:
		return g.checkOnce(ctx, "waitForElement", args.Field(g.until, "gone"), gone)
	case args.Accepts("string | RegExp", args.Field(g.until, "url")):
		return g.checkOnce(ctx, "waitForUrl", args.Field(g.until, "url"), once)
	}
	// A function would run in the script, which must not see the URLs that the user visits.
	return false, wire.Errorf(wire.BadArgument, "until.url must be a string or a RegExp")
}

// checkOnce runs one of the wait helpers with a timeout of zero.
func (g helpCondition) checkOnce(ctx context.Context, wait string, condition json.RawMessage, options string) (bool, error) {
	c := &call{helper: findHelper(wait), session: g.session, run: g.session.run, given: []json.RawMessage{condition, json.RawMessage(options)}}
	met, err := c.run.Perform(ctx, c)
	return err == nil && met == true, err
}

// showsPassword reports whether any tab may have a password in a field. The condition doesn't return control to the
// agent while one does.
func (g helpCondition) showsPassword(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, replyGrace)
	defer cancel()
	tabs, err := g.session.run.Tabs(ctx)
	shown := err != nil
	for _, tab := range tabs {
		err := dom.EachDocument(ctx, tab.Frames(), func(ctx context.Context, doc sandbox.Document) func() error {
			reply := dom.Send(ctx, doc, page.HasFilledPassword)
			return func() error {
				here := false
				err := reply.Wait(ctx, &here)
				shown = shown || here
				return err
			}
		})
		shown = shown || err != nil
	}
	return shown
}
