package helpers

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	cdppage "github.com/chromedp/cdproto/page"

	"run-browser/helpers/internal/har"
	"run-browser/helpers/internal/page"
	"run-browser/internal/picture"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

func evidenceHelpers() []helper {
	return []helper{{
		name: "expect", kind: inWorker, result: "any", errors: []wire.Code{wire.AssertionFailed},
		params: []param{{"value", "unknown", ""}, {"message?", "string", "starts the text of a failure"}},
		doc: "Checks a value, as in Jest and Playwright. The matchers are toBe, toEqual, toMatchObject, toContain, toContainEqual, toMatch, " +
			"toHaveLength, toHaveProperty, toBeTruthy, toBeFalsy, toBeNull, toBeUndefined, toBeDefined, toBeNaN, toBeInstanceOf, " +
			"toBeGreaterThan(OrEqual), toBeLessThan(OrEqual), toBeCloseTo and toThrow. Each may follow .not, .resolves or .rejects. " +
			"expect.poll(fn) and expect(fn).toPass() retry. For the matchers of a locator or a page, see help('page').",
		example: "expect((await pageInfo()).url).toContain('localhost')\nexpect(await consoleLogs({ level: 'error' })).toEqual([])",
	}, {
		name: "compareScreenshot", classes: reads, kind: reading, result: "{ same: boolean; ratio: number; diff: string | null }",
		errors: []wire.Code{wire.NotFound, wire.Denied, wire.ApprovalRequired},
		params: []param{{"path", "string", "the saved picture, which ends in .png"}},
		options: []param{
			{"update", "boolean", "save the new screenshot at path instead of comparing"},
			{"maxRatio", "number", "the share of pixels that may differ; 0 by default"},
			{"threshold", "number", "how far a pixel's colour may differ, from 0 to 1; 0.1 by default"},
			{"full", "boolean", "the whole page"}, {"clip", "object", "an area, as in captureScreenshot"}, {"target", "Target", "only this element"},
		},
		doc: "Compares a new screenshot with a saved one. " +
			"ratio is the share of pixels that differ. Unless same is true, diff is the path of a picture that shows them in red.",
		example: "await compareScreenshot('home.png', { update: true })\ncliLog(await compareScreenshot('home.png'))",
		run:     compareScreenshot,
	}, {
		name: "pageMetrics", classes: reads, kind: reading,
		result: "{ ttfb: number | null; fcp: number | null; lcp: number | null; cls: number; inp: number | null; " +
			"domContentLoaded: number | null; load: number | null; longTasks: { count: number; total: number; longest: number }; " +
			"requests: { count: number; size: number; slowest: any[]; largest: any[] } }",
		doc: "Returns the page's web vitals, its long tasks, and its five slowest and largest requests. " +
			"Times are in milliseconds and sizes in bytes. A value is null until the page has had such an event.",
		example: "cliLog(await pageMetrics())",
		run:     pageMetrics,
	}, {
		name: "saveHar", classes: reads, kind: onTab, result: "string", errors: []wire.Code{wire.Denied, wire.ApprovalRequired},
		params:  []param{{"path?", "string", "ends in .har; a new file in the space's folder by default"}},
		doc:     "Saves the tab's newest 1,000 requests as a HAR file, and returns its path. Cookies, credentials in headers and response bodies are left out.",
		example: "cliLog(await saveHar('page.har'))",
		run:     saveHar,
	}}
}

type comparison struct {
	Same  bool    `json:"same"`
	Ratio float64 `json:"ratio"`
	Diff  *string `json:"diff"`
}

func compareScreenshot(ctx context.Context, c *call) (_ any, err error) {
	path, threshold, maxRatio := c.Text("path"), c.Number("threshold", 0.1), c.Number("maxRatio", 0)
	if !strings.EqualFold(filepath.Ext(path), ".png") {
		return nil, c.helper.badArgument("path must end in .png")
	}
	if min(threshold, maxRatio) < 0 || max(threshold, maxRatio) > 1 {
		return nil, c.helper.badArgument("threshold and maxRatio must be from 0 to 1")
	}
	var saved []byte
	if !c.Bool("update", false) {
		if saved, err = c.run.ReadFile(path); wire.HasCode(err, wire.NotFound) {
			return nil, wire.AsError(err, wire.NotFound).WithHint("Pass { update: true } once to save the picture to compare with.")
		} else if err != nil {
			return nil, err
		}
	}
	taken, err := c.screenshot(ctx, cdppage.CaptureScreenshotParams{Format: cdppage.CaptureScreenshotFormatPng})
	if err != nil {
		return nil, err
	}
	if c.Bool("update", false) {
		_, err := c.run.WriteFile(ctx, path, taken)
		return comparison{Same: true}, err
	}
	difference, err := picture.Compare(saved, taken, threshold)
	if err != nil {
		return nil, wire.Errorf(wire.BadArgument, "%s can't be compared, because %v", plain.Line(path, 200), err).WithHint("Pass { update: true } to replace it.")
	}
	if was, is := difference.Sizes[0], difference.Sizes[1]; was != is {
		c.run.Notify("screenshot", "the saved picture is %d×%d, and the new one is %d×%d", was.X, was.Y, is.X, is.Y)
	}
	if difference.Ratio <= maxRatio {
		return comparison{Same: true, Ratio: difference.Ratio}, nil
	}
	// It goes beside the saved picture, because a test's space and its folder end with the test.
	diff, err := c.run.WriteFile(ctx, strings.TrimSuffix(path, filepath.Ext(path))+".diff.png", difference.PNG)
	c.session.showInTrace(c, difference.PNG)
	return comparison{Ratio: difference.Ratio, Diff: &diff}, err
}

func pageMetrics(ctx context.Context, c *call) (any, error) {
	type request struct {
		URL      string  `json:"url"`
		Duration float64 `json:"duration"`
		Size     int64   `json:"size"`
	}
	var metrics map[string]json.RawMessage
	if err := c.callMain(ctx, page.WebVitals, &metrics); err != nil {
		return nil, err
	}
	_, log, err := c.tab.History(ctx)
	if err != nil {
		return nil, err
	}
	requests, size := []request{}, int64(0)
	for _, entry := range log {
		if entry.Exchange.OfCurrentPage && !strings.HasPrefix(entry.URL, "data:") {
			requests, size = append(requests, request{entry.URL, entry.Duration, entry.Size}), size+entry.Size
		}
	}
	top := func(order func(a, b request) int) []request {
		slices.SortStableFunc(requests, order)
		return slices.Clone(requests[:min(len(requests), 5)])
	}
	metrics["requests"], err = wire.Marshal(map[string]any{
		"count": len(requests), "size": size,
		"slowest": top(func(a, b request) int { return cmp.Compare(b.Duration, a.Duration) }),
		"largest": top(func(a, b request) int { return cmp.Compare(b.Size, a.Size) }),
	})
	return metrics, err
}

func saveHar(ctx context.Context, c *call) (any, error) {
	if extension := strings.ToLower(filepath.Ext(c.Text("path"))); c.Has("path") && extension != ".har" && extension != ".json" {
		return nil, c.helper.badArgument("path must end in .har")
	}
	if c.session.hasColumns {
		return nil, c.run.Decide(ctx, policy.Decision{Verdict: policy.Deny, Rule: "--columns", Reason: "a HAR file would contain the page's text"})
	}
	_, requests, err := c.tab.History(ctx)
	if err != nil {
		return nil, err
	}
	redact, err := c.run.Redactor(ctx)
	if err != nil {
		return nil, err
	}
	data, err := har.Encode(slices.DeleteFunc(requests, func(entry sandbox.NetworkEntry) bool { return !strings.HasPrefix(entry.URL, "http") }), redact)
	if err != nil {
		return nil, err
	}
	return c.saveArtifact(ctx, "network", ".har", data)
}
