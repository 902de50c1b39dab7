package helpers

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"slices"

	"run-browser/helpers/internal/args"
	"run-browser/internal/wire"
)

func mockHelpers() []helper {
	pattern := param{"pattern", "string | RegExp", "a glob for the whole URL, such as **/api/items, or a path such as /api/*"}
	reply := []param{
		{"status", "number", "200 by default"},
		{"json", "unknown", "a value to send as JSON"},
		{"body", "string | Buffer", ""},
		{"contentType", "string", "detected from the body by default"},
		{"headers", "object", ""},
		{"delay", "Seconds", ""},
		{"abort", "boolean | string", "fail with a network error instead; a string names it, such as timedout"},
	}
	filter := []param{{"method", "string", "only requests with this method"}, {"times", "number", "only this many requests"}}
	return []helper{{
		name: "mockRoute", classes: runsCode, chooseTab: noTab, params: []param{pattern}, options: slices.Concat(reply, filter), result: "void",
		errors: []wire.Code{wire.BadArgument, wire.Denied},
		doc: "Fakes the response to matching requests of the space's pages, frames and workers, in this run and later ones. " +
			"The newest match wins. Host rules still apply, and a faked response counts as page-changing code.",
		example: "await mockRoute('**/products.json', { json: [], times: 1 })\nawait reload()",
		run:     mockRoute,
	}, {
		name: "clearMocks", classes: reads, result: "number", doc: "Removes all of the space's mocks, and returns how many there were.",
		example: "await mockRoute(/products/, { status: 500 })\nawait clearMocks()",
		run:     func(ctx context.Context, c *call) (any, error) { return c.run.RemoveMocks(ctx, 0) },
	}, {
		// routeRequests returns the id of a mock whose requests the script answers. It lasts until the run ends.
		name: "routeRequests", classes: runsCode, chooseTab: noTab, kind: hidden, params: []param{pattern}, options: filter,
		run: func(ctx context.Context, c *call) (any, error) { return c.addMock(ctx, nil) },
	}, {
		name: "unrouteRequests", classes: reads, kind: hidden, params: []param{{"route", "number", ""}},
		run: func(ctx context.Context, c *call) (any, error) {
			return c.run.RemoveMocks(ctx, int(c.Number("route", 0)))
		},
	}, {
		// nextRoutedRequest waits for a wire.RoutedRequest, and returns null once the route is gone.
		name: "nextRoutedRequest", classes: reads, kind: hidden, params: []param{{"route", "number", ""}},
		run: func(ctx context.Context, c *call) (any, error) {
			return c.run.NextRoutedRequest(ctx, int(c.Number("route", 0)))
		},
	}, {
		// answerRoutedRequest returns false if the request is no longer waiting. Only fulfill uses more than headers.
		name: "answerRoutedRequest", classes: reads, kind: hidden, options: reply,
		params: []param{{"request", "number", ""}, {"how", "'fulfill' | 'continue' | 'fallback'", ""}},
		run:    answerRoutedRequest,
	}}
}

// noTab is the chooseTab of a helper that changes the whole space.
func noTab(context.Context, *call) error { return nil }

func mockRoute(ctx context.Context, c *call) (any, error) {
	reply, err := c.mockReply()
	if err == nil {
		_, err = c.addMock(ctx, reply)
	}
	return nothing{}, err
}

func (c *call) addMock(ctx context.Context, reply *wire.MockReply) (int, error) {
	if times := c.Number("times", 1); times < 1 || times > math.MaxInt32 || times != math.Trunc(times) {
		return 0, c.helper.badArgument("times must be a whole number, 1 or more")
	}
	special := c.Special("pattern")
	return c.run.AddMock(ctx, wire.Mock{
		Pattern: wire.URLPattern{Glob: c.Text("pattern"), RegExp: special.RegExp, Flags: special.Flags},
		Method:  c.Text("method"), Times: int(c.Number("times", 0)), Reply: reply,
	})
}

func (c *call) mockReply() (_ *wire.MockReply, err error) {
	reply := &wire.MockReply{Status: http.StatusOK, Body: c.Bytes("body"), Delay: c.Number("delay", 0), Abort: c.Text("abort")}
	if c.Bool("abort", false) {
		reply.Abort = "failed"
	}
	if c.Has("status") {
		reply.Status = args.Decode(c.Named["status"], 0)
	}
	switch value := c.Named["json"]; {
	case reply.Abort != "" && slices.ContainsFunc([]string{"status", "json", "body", "headers"}, c.Has):
		return nil, c.helper.badArgument("an aborted request has no response, so leave out status, json, body and headers")
	case value != nil && c.Has("body"):
		return nil, c.helper.badArgument("pass json or body, not both")
	case slices.Contains([]string{"Function", "Buffer", "RegExp"}, args.TypeOf(value)):
		return nil, c.helper.badArgument("json must be plain data, not %s", args.Describe(value))
	case value != nil:
		reply.Body, reply.ContentType = bytes.Clone(value), "application/json"
	default:
		reply.ContentType = http.DetectContentType(reply.Body)
	}
	if c.Has("contentType") {
		reply.ContentType = c.Text("contentType")
	}
	reply.Headers, err = c.headerFields()
	return reply, err
}

// headerFields returns the headers argument, whose values must be strings or numbers.
func (c *call) headerFields() (map[string]string, error) {
	fields := map[string]string{}
	for name, value := range args.Decode(c.Named["headers"], map[string]json.RawMessage{}) {
		if !args.Accepts("string | number", value) {
			return nil, c.helper.badArgument("the header %.60q must be a string, not %s", name, args.TypeOf(value))
		}
		fields[name] = args.Text(value)
	}
	return fields, nil
}

func answerRoutedRequest(ctx context.Context, c *call) (any, error) {
	reply, err := c.mockReply()
	if err != nil {
		return nil, err
	}
	answer := wire.RouteAnswer{Reply: reply}
	if how := c.Text("how"); how != "fulfill" {
		answer = wire.RouteAnswer{Headers: reply.Headers, Fallback: how == "fallback"}
	}
	if len(answer.Headers) > 0 {
		if err := c.run.Decide(ctx, c.run.Policy().Tool("setHeaders", fetches...)); err != nil {
			return nil, err
		}
	}
	return c.run.AnswerRoutedRequest(ctx, int(c.Number("request", 0)), answer)
}
