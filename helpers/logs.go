package helpers

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"run-browser/helpers/internal/args"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func logHelpers() []helper {
	clearOption := param{"clear", "boolean", "empty the log after reading it"}
	return []helper{{
		name: "consoleLogs", classes: reads, kind: onTab, result: "{ level: string; text: string; url?: string; line?: number; column?: number; stack?: string }[]",
		options: []param{{"level", "string", "only messages of this level, such as error or warning"}, clearOption},
		doc: "Returns the tab's newest 1,000 console messages and uncaught errors, oldest first. " +
			"Errors and warnings have a stack. Positions are those in the original source, if the script has a source map.",
		example: "cliLog(await consoleLogs({ level: 'error' }))",
		run:     consoleLogs,
	}, {
		name: "networkLog", classes: reads, kind: onTab,
		result: "{ id: string; method: string; url: string; type: string; status?: number; mimeType?: string; error?: string; " +
			"duration?: number; size?: number; postData?: string; postDataOmitted?: true }[]",
		options: []param{{"url", "string", "only requests whose URL contains this text"}, clearOption},
		doc: "Returns the tab's newest 1,000 requests, oldest first. " +
			"duration is in milliseconds, size is the bytes transferred, and postData is a request body of up to 8 KB.",
		example: "cliLog((await networkLog()).filter(request => request.status >= 400))",
		run: func(_ context.Context, c *call) (any, error) {
			return slices.DeleteFunc(c.tab.Network(c.Bool("clear", false)), func(entry sandbox.NetworkEntry) bool {
				return !strings.Contains(entry.URL, c.Text("url"))
			}), nil
		},
	}, {
		name: "responseBody", classes: reads, kind: reading, params: []param{{"id", "string | { id }", "a request from networkLog"}},
		result: "string | Buffer", errors: []wire.Code{wire.NotFound},
		doc:     "Returns the response body of a request that the current page made. The result is text, or a Buffer if the body is binary.",
		example: "const request = (await networkLog({ url: 'products.json' })).at(-1)\ncliLog(JSON.parse(await responseBody(request.id)))",
		run:     responseBody,
	}, {
		name: "drainEvents", classes: reads, kind: onTab, result: "{ method: string; params: any }[]",
		doc:     "Returns the tab's CDP events since the last call, up to the newest 1,000. Cookie and authorization headers are removed.",
		example: "cliLog((await drainEvents()).map(event => event.method))",
		run:     func(_ context.Context, c *call) (any, error) { return c.tab.DrainEvents(), nil },
	}}
}

func responseBody(ctx context.Context, c *call) (any, error) {
	body, err := c.tab.ResponseBody(ctx, args.Text(c.ID("id", "id")))
	if utf8.Valid(body) {
		return string(body), err
	}
	return body, err
}
