package helpers

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/textfile"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func fetchHelpers() []helper {
	address := []param{{"url", "string", ""}}
	request := []param{{"method", "string", "GET by default"}, {"headers", "object", ""}, {"body", "string | Buffer", "use JSON.stringify for an object"}}
	fetchOptions := []param{
		{"cache", "'default' | 'no-store' | 'reload' | 'no-cache' | 'force-cache' | 'only-if-cached'", ""},
		{"credentials", "'omit' | 'same-origin' | 'include'", ""},
		{"mode", "'cors' | 'no-cors' | 'same-origin'", ""},
		{"redirect", "'follow' | 'error' | 'manual'", ""},
	}
	failures := []wire.Code{wire.HTTPError, wire.Timeout, wire.Denied}
	return []helper{{
		name: "serverFetch", classes: fetches, params: address, options: request, egoOptions: fetchOptions, timeout: loadTimeout, result: "string", errors: failures,
		doc: "Fetches a URL outside the browser, without its cookies, and returns the body as text. " +
			"A status other than 2xx throws http_error, with error.status. The standard fetch() also works outside the browser.",
		example: "const products = JSON.parse(await serverFetch('http://localhost:3000/products.json'))",
		run:     serverFetch,
	}, {
		name: "browserFetch", classes: fetches, kind: onTab, params: address, options: request, egoOptions: fetchOptions, timeout: loadTimeout, result: "string", errors: failures,
		doc: "Fetches a URL from the current page, with its cookies and CORS rules, and returns the body as text. The URL may be relative. " +
			"A status other than 2xx throws http_error, with error.status.",
		example: "const products = JSON.parse(await browserFetch('/products.json'))",
		run:     browserFetch,
	}, {
		name: wire.FetchHelper, classes: fetches, kind: hidden, params: []param{{"request", "object", ""}},
		run: func(ctx context.Context, c *call) (any, error) {
			return c.run.Fetch(ctx, args.Decode(c.Named["request"], wire.FetchRequest{}))
		},
	}}
}

func (c *call) request() wire.FetchRequest {
	request := wire.FetchRequest{URL: c.Text("url"), Method: strings.ToUpper(cmp.Or(c.Text("method"), http.MethodGet)), Headers: [][2]string{}}
	request.Redirect = c.Text("redirect")
	if c.Has("body") {
		request.Body = c.Bytes("body")
	}
	headers := args.Decode(c.Named["headers"], args.Values{}.Named)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		request.Headers = append(request.Headers, [2]string{name, args.Text(headers[name])})
	}
	return request
}

func (c *call) untilFetchTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadlineCause(ctx, c.deadline,
		wire.Errorf(wire.Timeout, "%s did not answer within %v", plain.Line(c.Text("url"), 200), c.timeout()).WithHint("Pass a longer { timeout }."))
}

func serverFetch(ctx context.Context, c *call) (any, error) {
	ctx, cancel := c.untilFetchTimeout(ctx)
	defer cancel()
	response, err := c.run.Fetch(ctx, c.request())
	if err != nil {
		return nil, err
	}
	return bodyText(response)
}

func browserFetch(ctx context.Context, c *call) (any, error) {
	ctx, cancel := c.untilFetchTimeout(ctx)
	defer cancel()
	request := c.request()
	if _, err := c.tab.AwaitParsed(ctx, c.timeout()); err != nil {
		return nil, err
	}
	doc, err := c.tab.MainFrame().Document(ctx)
	if err != nil {
		return nil, err
	}
	if err := dom.Call(ctx, doc, page.AbsoluteURL, &request.URL, request.URL); err != nil {
		return nil, err
	}
	end, err := doc.BeginFetch(ctx, request.Method, request.URL)
	if err != nil {
		return nil, err
	}
	options := map[string]string{}
	for _, option := range c.helper.egoOptions {
		if c.Has(option.Name) {
			options[option.Name] = c.Text(option.Name)
		}
	}
	var response wire.FetchResponse
	err = dom.Call(ctx, doc, page.FetchFromPage, &response, request, c.timeout().Milliseconds(), sandbox.MaxBody, options)
	if refusal := end(); err != nil {
		return nil, cmp.Or(refusal, err)
	}
	return bodyText(response)
}

// bodyText decodes the body of a 2xx response by its charset. Any other status becomes an http_error.
func bodyText(response wire.FetchResponse) (any, error) {
	contentType := ""
	for _, header := range response.Headers {
		if header[0] == "content-type" {
			contentType = header[1]
		}
	}
	body := response.Body
	if _, params, _ := mime.ParseMediaType(contentType); params["charset"] != "" || !utf8.Valid(body) {
		if reader, err := charset.NewReader(bytes.NewReader(body), contentType); err == nil {
			body, _ = io.ReadAll(reader)
		}
	}
	if response.Status/100 == 2 {
		return textfile.TrimBOM(string(body)), nil
	}
	failure := wire.Errorf(wire.HTTPError, "%s answered %d %s", plain.Line(response.URL, 200), response.Status, http.StatusText(response.Status))
	failure.Status = response.Status
	if len(body) > 0 && !strings.Contains(contentType, "html") {
		failure.Hint = "Its body: " + plain.Line(string(body[:min(len(body), 2000)]), 300)
	}
	return nil, failure
}
