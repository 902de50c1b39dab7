package helpers

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"run-browser/helpers/internal/args"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func codeHelpers() []helper {
	return []helper{{
		name: "js", classes: runsCode, result: "any", errors: []wire.Code{wire.PageError, wire.DialogOpen, wire.Denied},
		params: []param{
			{"code", "string | Function", "an expression, statements, or a function, which can't see the script's variables"},
			{"...args", "unknown", "a function's arguments, as JSON; after a string, the id of a tab or of a frame"},
		},
		doc: "Runs code in the page, awaits it, and returns its result by value. undefined comes back as null. " +
			"Where code may not change the page, it sees the DOM and copies of the page's globals, and can't call the page's functions. " +
			"Events that it dispatches are not trusted, so use click and fillInput to act.",
		example: "cliLog(await js('document.title'))\ncliLog(await js(css => [...document.querySelectorAll(css)].map(a => a.href), 'a'))",
		run:     js,
		chooseTab: func(ctx context.Context, c *call) error {
			_, _, err := c.frameOfCode(ctx)
			return err
		},
	}, {
		name: "jsOn", classes: runsCode, result: "any", errors: append(targetErrors[:3:3], wire.PageError),
		params:  []param{{"target", "Target", ""}, {"code", "string | Function", "a function of the element and args"}, {"...args", "unknown", ""}},
		doc:     "Calls a function in the page with the target's element, in whichever frame contains it.",
		example: "cliLog(await jsOn('text=Terms', (link, name) => link.getAttribute(name), 'href'))",
		run:     jsOn,
	}, {
		name: "cdp", sendsRawCDP: true, result: "any", errors: []wire.Code{wire.Denied, wire.BadArgument, wire.PageError},
		params:  []param{{"method", "string", ""}, {"params?", "object", ""}},
		options: []param{{"tab", "TabId", "another tab than the current one"}},
		doc:     "Sends a DevTools Protocol command to the tab. Only methods that affect just this space are allowed; see help('methods').",
		example: "cliLog((await cdp('Page.getLayoutMetrics')).cssContentSize)",
		run:     rawCDP,
	}}
}

// frameOfCode sets c.tab, and returns the code of a js call and the frame to run it in.
func (c *call) frameOfCode(ctx context.Context) (code pageCode, frame sandbox.Frame, err error) {
	code = codeOf(c.Named["code"], c.Rest)
	id := ""
	if !code.isFunction && len(c.Rest) > 0 {
		id = args.Text(c.Rest[0])
		if tab := args.Field(c.Rest[0], "tab"); tab != nil {
			id = args.Text(tab)
		} else if targetID := args.Field(c.Rest[0], "targetId"); targetID != nil {
			id = args.Text(targetID)
		}
		if len(c.Rest) > 1 || id == "" {
			return code, frame, c.helper.badArgument("only a tab or frame id may follow a string of code; to pass values, use a function")
		}
	}
	frame, err = c.chooseFrame(ctx, id)
	c.usedCurrentTab = id == "" && err == nil
	return code, frame, err
}

func js(ctx context.Context, c *call) (any, error) {
	code, frame, err := c.frameOfCode(ctx)
	if err != nil {
		return nil, err
	}
	var probe func(context.Context, sandbox.Document) error
	if !code.isFunction {
		// A string must be parsed by the browser anyway, which also shows that the page responds.
		probe = func(ctx context.Context, doc sandbox.Document) error {
			parsed, err := code.expression(ctx, doc)
			if err == nil {
				code.parsed = parsed
			}
			return err
		}
	}
	var value json.RawMessage
	err = c.inDocument(ctx, frame, probe, func(doc sandbox.Document) (err error) {
		value, err = c.evaluate(ctx, code, doc, 0)
		return err
	})
	return value, err
}

// chooseFrame sets c.tab, and returns the frame with that id, or else that tab's main frame.
func (c *call) chooseFrame(ctx context.Context, id string) (frame sandbox.Frame, err error) {
	tabs, err := c.run.Tabs(ctx)
	if err != nil {
		return frame, err
	}
	for _, tab := range tabs {
		for _, frame := range tab.Frames() {
			if string(frame.ID()) == id {
				c.tab = tab
				return frame, nil
			}
		}
	}
	if c.tab, err = c.run.TabOrBlank(ctx, id); err != nil {
		return frame, err
	}
	return c.tab.MainFrame(), nil
}

// inDocument runs a script's code in a frame's document, which counts as reading the tab. It retries only while the
// code is known not to have run. probe is for ResponsiveDocument.
func (c *call) inDocument(ctx context.Context, frame sandbox.Frame, probe func(context.Context, sandbox.Document) error, work func(sandbox.Document) error) error {
	giveUp := time.Now().Add(findTimeout * time.Second)
	if _, err := c.tab.AwaitParsed(ctx, time.Until(giveUp)); err != nil {
		return err
	}
	for {
		changed := c.tab.Changed()
		doc, err := frame.ResponsiveDocument(ctx, probe)
		if err == nil {
			err = work(doc)
		}
		if err == nil {
			c.tab.SetUnconfirmed(false)
		}
		if !errors.Is(err, sandbox.ErrDocumentGone) || time.Now().After(giveUp) {
			return err
		}
		if err := pause(ctx, pollInterval, changed); err != nil {
			return err
		}
	}
}

func jsOn(ctx context.Context, c *call) (any, error) {
	code := codeOf(c.Named["code"], c.Rest)
	code.isFunction = true
	if err := c.chooseTab(ctx); err != nil {
		return nil, err
	}
	c.deadline = time.Now().Add(findTimeout * time.Second)
	var value json.RawMessage
	err := c.inDocument(ctx, c.tab.MainFrame(), nil, func(sandbox.Document) error {
		found, err := c.find(ctx, "target", matchOptions{includeHidden: true})
		if err != nil {
			return err
		}
		node, err := found.BackendNode(ctx)
		if err != nil {
			return err
		}
		value, err = c.evaluate(ctx, code, found.Doc, node)
		return err
	})
	return value, err
}

func rawCDP(ctx context.Context, c *call) (any, error) {
	if err := c.run.CheckMethod(ctx, c.Text("method")); err != nil {
		return nil, err
	}
	if err := c.tabOrBlank(ctx); err != nil {
		return nil, err
	}
	params := c.Named["params"]
	if params == nil {
		params = json.RawMessage("{}")
	}
	result, err := c.tab.Raw(ctx, c.Text("method"), params)
	return json.RawMessage(result), err
}
