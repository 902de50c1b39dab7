package helpers

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/sourcemaps"
	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

// resolveTimeout is the longest that nested values and source maps may delay the reading of a console log.
const resolveTimeout = 5 * time.Second

func consoleLogs(ctx context.Context, c *call) (any, error) {
	// The requests are read first, because this also waits for the end of a sign-in.
	_, requests, _ := c.tab.History(ctx)
	levels := strings.Fields("error warning info log debug verbose assert trace table dir dirxml count timeEnd clear startGroup startGroupCollapsed endGroup")
	if level := c.Text("level"); !slices.ContainsFunc(levels, func(known string) bool { return strings.HasPrefix(known, level) }) {
		c.run.Notify("console", "%.20q is not a level; use error, warning, info, log or debug", level)
	}
	entries := []sandbox.ConsoleEntry{}
	for _, entry := range c.tab.Console(c.Bool("clear", false)) {
		if strings.HasPrefix(entry.Level, c.Text("level")) {
			entries = append(entries, entry)
		}
	}
	c.resolveConsole(ctx, entries, requests, false)
	return entries, nil
}

// resolveConsole adds nested values to the entries, and converts their positions through source maps. An entry stays as
// it is where that fails. The newest come first, in case the time runs out. With onlyStacks, no source map is read for
// an entry that has no stack.
func (c *call) resolveConsole(ctx context.Context, entries []sandbox.ConsoleEntry, requests []sandbox.NetworkEntry, onlyStacks bool) {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	mapper := sourcemaps.Mapper{
		Script: func(address string) ([]byte, string) { return c.loadedScript(ctx, requests, address) },
		Fetch:  func(address string) []byte { return c.fetchSource(ctx, address) },
	}
	for i, entry := range slices.Backward(entries) {
		if resolved := entry.Origin.Resolved.Load(); resolved != nil {
			entries[i] = *resolved
			continue
		}
		if doc, readable := c.tab.DocumentOf(entry); readable && ctx.Err() == nil {
			entry.Text = entry.Expanded(func(id runtime.RemoteObjectID) (found runtime.GetPropertiesResult, err error) {
				params := runtime.GetPropertiesParams{ObjectID: id, OwnProperties: new(true), GeneratePreview: new(true)}
				err = doc.Call(ctx, runtime.CommandGetProperties, params, &found)
				return found, err
			}, c.run.RedactText)
		}
		if onlyStacks && entry.Stack == "" {
			entries[i] = entry
			continue
		}
		at := mapper.Original(sourcemaps.Position{URL: entry.URL, Line: entry.Line, Column: entry.Column})
		entry.URL, entry.Line, entry.Column = at.URL, at.Line, at.Column
		entry.Text, entry.Stack = mapper.Text(entry.Text), mapper.Text(entry.Stack)
		if entries[i] = entry; ctx.Err() == nil && c.tab.Dialog() == nil {
			entry.Origin.Resolved.Store(&entry)
		}
	}
}

// loadedScript returns the text and the SourceMap header of a script. A page can give its code any URL, so only one
// that the tab has really loaded counts.
func (c *call) loadedScript(ctx context.Context, requests []sandbox.NetworkEntry, address string) (text []byte, header string) {
	for _, request := range slices.Backward(requests) {
		if request.URL != address || request.Type != "script" || request.Status == 0 || request.Error != "" {
			continue
		}
		_, headers := request.Exchange.Headers()
		if i := slices.IndexFunc(headers, func(h [2]string) bool { return strings.TrimPrefix(h[0], "x-") == "sourcemap" }); i >= 0 {
			return nil, headers[i][1]
		}
		text, err := c.tab.ResponseBody(ctx, request.ID)
		if wire.HasCode(err, wire.NotFound) {
			text = c.fetchSource(ctx, address)
		}
		return text, ""
	}
	return nil, ""
}

// fetchSource returns a script or a source map, or nil. It fetches only what the rules allow without an approval.
func (c *call) fetchSource(ctx context.Context, address string) []byte {
	rules, ownOrigin := c.run.Policy(), policy.Origin(address) == policy.Origin(c.tab.URL())
	request := wire.FetchRequest{URL: address, Method: http.MethodGet, Headers: [][2]string{}, Redirect: "error"}
	if !ownOrigin && len(rules.Bound)+len(rules.Logins) > 0 {
		return nil
	}
	if rules.Tool("serverFetch", policy.Fetch).Allowed() {
		if response, err := c.run.Fetch(ctx, request); err == nil && response.Status == http.StatusOK {
			return response.Body
		}
	}
	// The page has the cookies and the accepted certificate that a server may need. A login's cookies are not sent to an
	// address that the script didn't choose.
	if !ownOrigin || len(rules.Logins) > 0 || !rules.Tool("browserFetch", policy.Fetch).Allowed() {
		return nil
	}
	doc, ready := c.tab.MainFrame().ReadyDocument()
	if !ready {
		return nil
	}
	end, err := doc.BeginFetch(ctx, request)
	if err != nil {
		return nil
	}
	var response wire.FetchResponse
	err = dom.Call(ctx, doc, page.FetchFromPage, &response, request, resolveTimeout.Milliseconds(), sourcemaps.MaxSize, map[string]string{"redirect": "error"})
	if end() != nil || err != nil || response.Status != http.StatusOK {
		return nil
	}
	return response.Body
}
