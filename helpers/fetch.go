package helpers

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"mime"
	"net/http"
	"path/filepath"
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
	"run-browser/sandbox/policy"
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
		name: "saveUrl", classes: []policy.Class{policy.Fetch, policy.File}, params: []param{{"url", "string", ""}, {"path", "string", "as for writeFile"}},
		options: []param{{"tab", "TabId", "the tab to use instead of the current one"}}, timeout: loadTimeout,
		result: "{ path: string; size: number; type: string }", errors: append(failures[:3:3], wire.Limit, wire.ApprovalRequired),
		doc: "Saves the bytes of a URL, such as a PDF or an image, to a file. " +
			"It sends the space's cookies, and CORS doesn't apply. The URL may be relative or a blob: URL, and the file may have up to 32 MB.",
		example: "const { path, size } = await saveUrl('/products.json', 'products.json')",
		run:     saveURL,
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
	return c.bodyText(response)
}

func browserFetch(ctx context.Context, c *call) (any, error) {
	ctx, cancel := c.untilFetchTimeout(ctx)
	defer cancel()
	doc, request, err := c.requestInPage(ctx)
	if err != nil {
		return nil, err
	}
	response, err := c.fetchFromPage(ctx, doc, request)
	if err != nil {
		return nil, err
	}
	return c.bodyText(response)
}

// requestInPage returns the tab's document, and the call's request with its URL resolved against that document.
func (c *call) requestInPage(ctx context.Context) (doc sandbox.Document, request wire.FetchRequest, err error) {
	request = c.request()
	if _, err = c.tab.AwaitParsed(ctx, c.timeout()); err != nil {
		return doc, request, err
	}
	if doc, err = c.tab.MainFrame().Document(ctx); err == nil {
		err = dom.Call(ctx, doc, page.AbsoluteURL, &request.URL, request.URL)
	}
	return doc, request, err
}

func (c *call) fetchFromPage(ctx context.Context, doc sandbox.Document, request wire.FetchRequest) (response wire.FetchResponse, err error) {
	end := func() error { return nil }
	if !isInPage(request.URL) || request.Method != http.MethodGet {
		if end, err = doc.BeginFetch(ctx, request); err != nil {
			return response, err
		}
	}
	options := map[string]string{}
	for _, option := range c.helper.egoOptions {
		if c.Has(option.Name) {
			options[option.Name] = c.Text(option.Name)
		}
	}
	err = dom.Call(ctx, doc, page.FetchFromPage, &response, request, c.timeout().Milliseconds(), sandbox.MaxBody, options)
	if refusal := end(); err != nil {
		return response, cmp.Or(refusal, err)
	}
	return response, nil
}

// isInPage reports whether a URL names bytes that the page already has, so that no request leaves the browser.
func isInPage(url string) bool {
	return strings.HasPrefix(url, "blob:") || strings.HasPrefix(url, "data:")
}

func saveURL(ctx context.Context, c *call) (any, error) {
	ctx, cancel := c.untilFetchTimeout(ctx)
	defer cancel()
	if err := c.tabOrBlank(ctx); err != nil {
		return nil, err
	}
	doc, request, err := c.requestInPage(ctx)
	if err != nil {
		return nil, err
	}
	// The page's own fetch has all of its credentials, but CORS keeps it from other origins, even after a redirect.
	var response wire.FetchResponse
	fromPage := isInPage(request.URL) || policy.Origin(request.URL) == policy.Origin(c.tab.URL())
	if fromPage {
		response, err = c.fetchFromPage(ctx, doc, request)
	}
	if !fromPage || wire.HasCode(err, wire.HTTPError) && !isInPage(request.URL) {
		response, err = c.tab.FetchWithCookies(ctx, request.URL)
	}
	if err != nil {
		return nil, err
	}
	if response.Status/100 != 2 {
		return c.bodyText(response)
	}
	path, err := c.run.WriteFile(ctx, c.Text("path"), response.Body)
	mediaType, _, _ := strings.Cut(contentTypeOf(response), ";")
	if mediaType == "text/html" && !strings.Contains(filepath.Ext(path), "htm") && err == nil {
		c.run.Notify("fetch", "saveUrl saved a web page as %s; the site may have sent a sign-in or error page", path)
	}
	return struct {
		Path string `json:"path"`
		Size int    `json:"size"`
		Type string `json:"type"`
	}{path, len(response.Body), plain.Line(mediaType, 100)}, err
}

func contentTypeOf(response wire.FetchResponse) (contentType string) {
	for _, header := range response.Headers {
		if header[0] == "content-type" {
			contentType = header[1]
		}
	}
	return contentType
}

// bodyText decodes the body of a 2xx response by its charset. Any other status becomes an http_error.
func (c *call) bodyText(response wire.FetchResponse) (any, error) {
	body, contentType := response.Body, contentTypeOf(response)
	if _, params, _ := mime.ParseMediaType(contentType); params["charset"] != "" || !utf8.Valid(body) {
		if reader, err := charset.NewReader(bytes.NewReader(body), contentType); err == nil {
			body, _ = io.ReadAll(reader)
		}
	}
	if response.Status/100 == 2 {
		if sniffed := http.DetectContentType(response.Body); !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(contentType, "text/") {
			c.run.Notify("fetch", "%s is binary (%s), so its text is garbled; saveUrl(url, path) saves its bytes", plain.Line(response.URL, 200), sniffed)
		}
		return textfile.TrimBOM(string(body)), nil
	}
	failure := wire.Errorf(wire.HTTPError, "%s answered %d %s", plain.Line(response.URL, 200), response.Status, http.StatusText(response.Status))
	failure.Status = response.Status
	if len(body) > 0 && !strings.Contains(contentType, "html") {
		failure.Hint = "Its body: " + plain.Line(string(body[:min(len(body), 2000)]), 300)
	}
	return nil, failure
}
