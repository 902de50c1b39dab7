package helpers

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/locator"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func waitHelpers() []helper {
	const outcome = " It returns true, or false with a notice at the timeout."
	return []helper{{
		name: "wait", params: []param{{"seconds?", "Seconds", "1 by default"}}, result: "void",
		doc: "Waits for a fixed number of seconds. " +
			"Actions and the other wait helpers are faster and more reliable, because they wait for a condition.",
		example: "await wait(0.1)",
		run:     wait,
	}, {
		name: "waitForLoad", classes: reads, kind: onTab, timeout: loadTimeout, result: "boolean", errors: []wire.Code{wire.NavigationFailed},
		doc:     "Waits until the page has loaded." + outcome,
		example: "await gotoUrl('http://localhost:3000/terms.html')\nawait waitForLoad()",
		run:     waitForLoad,
	}, {
		name: "waitForElement", classes: reads, kind: waiting, params: []param{{"target", "Target", ""}}, result: "boolean",
		options: []param{{"visible", "boolean", "it must be visible, not only present"}, {"gone", "boolean", "wait until no match is visible"}},
		doc:     "Waits until something matches the target." + outcome,
		example: "await click('text=Go')\nawait waitForElement('#results li', { visible: true })",
		run:     waitForElement,
	}, {
		name: "waitForText", classes: reads, kind: waiting, params: []param{{"text", "string | RegExp", "a string is matched ignoring case"}}, result: "boolean",
		options: []param{{"gone", "boolean", "wait until the text is no longer shown"}},
		doc:     "Waits until the page, or a frame in it, shows the text." + outcome,
		example: "await click('text=Go')\nawait waitForText('results')",
		run:     waitForText,
	}, {
		name: "waitForUrl", classes: reads, kind: onTab, timeout: loadTimeout, result: "boolean",
		params:  []param{{"url", "string | RegExp | Function", "part of the URL, where * matches anything; or a pattern or function to test it"}},
		doc:     "Waits until the tab's URL matches, and its page is parsed." + outcome,
		example: "await gotoUrl('http://localhost:3000/terms.html')\nawait waitForUrl('/terms')",
		run:     waitForURL,
	}, {
		name: "waitFor", classes: runsCode, kind: waiting, params: []param{{"code", "string | Function", "runs in the page, as for js()"}}, result: "boolean",
		options: []param{{"args", "unknown[]", "the function's arguments"}}, errors: []wire.Code{wire.PageError},
		doc:     "Waits until code in the page returns a truthy value." + outcome,
		example: "await waitFor(() => document.querySelectorAll('#stock tr').length > 1)",
		run:     waitFor,
	}, {
		name: "waitForNetworkIdle", classes: reads, kind: onTab, timeout: 10, result: "boolean",
		options: []param{{"idleMs", "number", "500 by default"}},
		doc:     "Waits until the tab has had no request in flight for idleMs milliseconds." + outcome,
		example: "await waitForNetworkIdle({ idleMs: 100 })",
		run:     waitForNetworkIdle,
	}, {
		name: "waitForDownload", classes: reads, timeout: loadTimeout, result: "Download", errors: []wire.Code{wire.Timeout},
		doc: "Waits for the download that the last action started, or else for the next one, and returns where it was saved. " +
			"Each download is returned once.",
		example: "await click('text=Export')\nconst { path } = await waitForDownload()\ncliLog(await readFile(path))",
		run:     func(ctx context.Context, c *call) (any, error) { return c.run.AwaitDownload(ctx, c.timeout()) },
	}}
}

func wait(ctx context.Context, c *call) (any, error) {
	seconds := c.Number("seconds", 0)
	if seconds >= 100 && seconds >= c.run.Timeout().Seconds() {
		return nil, args.MillisecondsError("wait", seconds)
	}
	return nothing{}, pause(ctx, c.Seconds("seconds", 1), nil)
}

// waitResult returns met, and sends a timeout notice if it is false.
func (c *call) waitResult(met bool, why string) bool {
	if !met {
		c.run.Notify("timeout", "%s gave up after %v: %s", c.helper.name, c.timeout(), why)
	}
	return met
}

// until polls a condition until it is met. unmet describes what was seen instead, for the timeout notice.
func (c *call) until(ctx context.Context, condition func(context.Context) (met bool, unmet string, err error)) (any, error) {
	err := c.retry(ctx, c.deadline, func(ctx context.Context) error {
		met, unmet, err := condition(ctx)
		if met || err != nil {
			return err
		}
		return retryableError(wire.Errorf(wire.Timeout, "%s", unmet))
	})
	if wire.HasCode(err, wire.Timeout) {
		return c.waitResult(false, wire.AsError(err, wire.Timeout).Message), nil
	}
	return true, err
}

func waitForLoad(ctx context.Context, c *call) (any, error) {
	load, err := c.tab.AwaitLoad(ctx, c.timeout())
	if err == nil && !load.Loaded {
		err = c.tab.Blocked()
	}
	if err != nil {
		return nil, err
	}
	return c.waitResult(load.Loaded, load.URL+" is still loading"), nil
}

func waitForElement(ctx context.Context, c *call) (any, error) {
	target, err := locator.ParseTarget(c.Named["target"])
	if err != nil {
		return nil, err
	}
	gone := c.Bool("gone", false)
	mustBeVisible := gone || c.Bool("visible", false)
	return c.until(ctx, func(ctx context.Context) (bool, string, error) {
		found, err := c.locate(ctx, target, matchOptions{includeHidden: true, allowMany: true})
		shown := false
		if err == nil {
			err = dom.Call(ctx, found.Doc, page.IsElementLaidOut, &shown, found.ID)
		}
		if wire.HasCode(err, wire.StaleRef) && found.ID != 0 && target.Ref() == 0 {
			// The page has replaced the match since it was found, so it was present, and its copy may be visible.
			return !mustBeVisible, "the page keeps replacing " + target.Text, nil
		}
		switch {
		case isRetryable(err) || gone && wire.HasCode(err, wire.StaleRef):
			return gone, "nothing matches " + target.Text, nil
		case err != nil:
			return false, "", err
		case mustBeVisible && (!shown || !dom.FrameIsShown(ctx, found.Doc.Frame)):
			return gone, target.Text + " is hidden", nil
		}
		return !gone, target.Text + " is still there", nil
	})
}

func waitForText(ctx context.Context, c *call) (any, error) {
	pattern, gone := c.Special("text"), c.Bool("gone", false)
	wanted := plain.Line(c.Text("text")+pattern.RegExp, 100)
	isShown := func(ctx context.Context) (shown bool, err error) {
		err = dom.EachDocument(ctx, c.tab.Frames(), func(ctx context.Context, doc sandbox.Document) func() error {
			reply := dom.Send(ctx, doc, page.HasVisibleText, c.Text("text"), pattern.RegExp, pattern.Flags)
			return func() error {
				here := false
				err := reply.Wait(ctx, &here)
				shown = shown || here && dom.FrameIsShown(ctx, doc.Frame)
				return err
			}
		})
		return shown, err
	}
	return c.until(ctx, func(ctx context.Context) (bool, string, error) {
		shown, err := isShown(ctx)
		if err == nil && !shown && c.revealAll(ctx) {
			shown, err = isShown(ctx)
		}
		if shown {
			return !gone, "the page still shows " + wanted, err
		}
		return gone, "the page doesn't show " + wanted, err
	})
}

func waitForURL(ctx context.Context, c *call) (any, error) {
	matches, err := c.urlTest()
	if err != nil {
		return nil, err
	}
	return c.until(ctx, func(ctx context.Context) (bool, string, error) {
		parsed, err := c.tab.AwaitParsed(ctx, 0)
		if err != nil {
			return false, "", err
		}
		url := c.tab.URL()
		met, err := matches(ctx, url)
		return met && parsed, "the tab is at " + url, err
	})
}

func (c *call) urlTest() (func(context.Context, string) (bool, error), error) {
	given := c.Special("url")
	if given.Function != "" {
		return func(ctx context.Context, url string) (bool, error) { return c.evaluateCondition(ctx, given, url) }, nil
	}
	source := regexp.MustCompile(`(\\\*)+`).ReplaceAllString(regexp.QuoteMeta(c.Text("url")), ".*")
	if given.RegExp != "" {
		if source = given.RegExp; strings.Contains(given.Flags, "i") {
			source = "(?i)" + source
		}
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, wire.Errorf(wire.BadArgument, "waitForUrl doesn't support this regular expression").WithHint("Pass a function instead: url => /.../.test(url).")
	}
	return func(_ context.Context, url string) (bool, error) { return pattern.MatchString(url), nil }, nil
}

// evaluateCondition calls a function in the script, and reports whether it returned a truthy value.
func (c *call) evaluateCondition(ctx context.Context, function wire.Special, argument any) (bool, error) {
	encoded, err := wire.Marshal(argument)
	if err != nil {
		return false, err
	}
	value, err := c.invoke(ctx, function.Handle, encoded)
	return isTruthy(value), err
}

func isTruthy(value json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", "false", "0", `""`}, string(value))
}

func waitFor(ctx context.Context, c *call) (any, error) {
	code := codeOf(c.Named["code"], args.Decode(c.Named["args"], []json.RawMessage{}))
	return c.until(ctx, func(ctx context.Context) (bool, string, error) {
		doc, err := c.tab.MainFrame().Document(ctx)
		if err != nil {
			return false, "", err
		}
		value, err := c.evaluate(ctx, code, doc, 0)
		// Keep waiting if the code read from something that doesn't exist yet, or if the page navigated meanwhile.
		if failure := wire.AsError(err, ""); failure != nil && failure.Code == wire.PageError &&
			(strings.HasPrefix(failure.Message, "TypeError: Cannot read") || failure.Effect == "" && !c.tab.Failed()) {
			return false, failure.Message, nil
		}
		return isTruthy(value), "the code returns " + plain.Line(string(value), 60), err
	})
}

func waitForNetworkIdle(ctx context.Context, c *call) (any, error) {
	quiet := time.Duration(c.Number("idleMs", 500) * float64(time.Millisecond))
	idle, busyWith, err := c.tab.AwaitIdle(ctx, quiet, c.timeout())
	if err != nil {
		return nil, err
	}
	return c.waitResult(idle, "the page keeps loading "+busyWith), nil
}
