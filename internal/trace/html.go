package trace

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

//go:embed trace.css
var styles string

// contentPolicy keeps the file from running or loading anything, even if text were ever to become markup.
const contentPolicy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

// The file is built as a tree of nodes, so that all text is escaped.
type node = *html.Node

// attribute is a name and a value, among the children of element.
type attribute [2]string

// element returns the element that spec describes, as in "p.note". A child is a node, an attribute or a text.
func element(spec string, children ...any) node {
	tag, classes, _ := strings.Cut(spec, ".")
	e := &html.Node{Type: html.ElementNode, Data: tag}
	if classes != "" {
		e.Attr = []html.Attribute{{Key: "class", Val: strings.ReplaceAll(classes, ".", " ")}}
	}
	return add(e, children...)
}

func add(parent node, children ...any) node {
	for _, child := range children {
		switch child := child.(type) {
		case attribute:
			parent.Attr = append(parent.Attr, html.Attribute{Key: child[0], Val: child[1]})
		case string:
			parent.AppendChild(&html.Node{Type: html.TextNode, Data: child})
		case node:
			if child != nil {
				parent.AppendChild(child)
			}
		}
	}
	return parent
}

type report struct {
	*Trace
	redact func(string) string
	source []string
}

// HTML returns the report of a run that has ended with the result. redact is applied to all text.
func (t *Trace) HTML(result wire.Result, redact func(string) string) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := report{t, redact, strings.Split(strings.TrimRight(t.script.Source, "\r\n"), "\n")}
	name, verdict := r.text(cmp.Or(t.script.Name, "Script")), "Passed"
	if result.Error != nil {
		verdict = "Failed"
	}
	main := element("main", element("header",
		element("div.title", element("span.verdict."+strings.ToLower(verdict), verdict), element("h1", name)), r.facts()), r.outcome(result))
	main.AppendChild(element("h2", "Steps"))
	if dropped := t.count - len(t.steps); dropped > 0 {
		add(main, element("p.note", fmt.Sprintf("The first %s left out.", counted(dropped, "step is", "steps are"))))
	} else if t.count == 0 {
		add(main, element("p.note", "The script called no helper."))
	}
	list := element("ol.steps")
	for _, s := range t.steps {
		add(list, r.step(s))
	}
	add(main, list, element("h2", "Script"), element("section.card", r.listing(1, min(len(r.source), 2000), result.Error, true)))
	page := element("html", attribute{"lang", "en"}, element("head",
		element("meta", attribute{"charset", "utf-8"}),
		element("meta", attribute{"http-equiv", "Content-Security-Policy"}, attribute{"content", contentPolicy}),
		element("meta", attribute{"name", "viewport"}, attribute{"content", "width=device-width, initial-scale=1"}),
		element("title", verdict+": "+name), element("style", styles)), element("body", main))
	out := bytes.NewBufferString("<!doctype html>\n")
	_ = html.Render(out, page) // A buffer doesn't fail.
	return out.Bytes()
}

// text prepares text from a page or a script.
func (r report) text(text string) string { return r.short(text, maxShown) }

func (r report) short(text string, limit int) string {
	runes := []rune(plain.Visible(r.redact(text)))
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}

func (r report) facts() node {
	var requests, failed, errors int
	for _, s := range append(slices.Clip(r.steps), cmp.Or(r.end, &step{})) {
		requests, failed, errors = requests+len(s.requests), failed+len(s.failedRequests()), errors+s.consoleErrors()
	}
	facts := element("ul.facts", element("li", r.started.Format("2 Jan 2006, 15:04:05 MST")), element("li", duration(time.Since(r.started))),
		element("li", counted(r.count, "step", "steps")))
	if len(r.script.Columns) > 0 {
		return add(facts, element("li", "The page's text and pictures are withheld by --columns"))
	}
	add(facts, element("li", counted(requests, "request", "requests")))
	if failed > 0 {
		add(facts, element("li.bad", counted(failed, "failed request", "failed requests")))
	}
	if errors > 0 {
		add(facts, element("li.bad", counted(errors, "console error", "console errors")))
	}
	return facts
}

// outcome shows the error or the value, beside the last state of the page.
func (r report) outcome(result wire.Result) node {
	end := cmp.Or(r.end, &step{})
	end.notices, end.output = append(end.notices, r.pending.notices...), append(end.output, r.pending.output...)
	card, body := element("section.card.split"), element("div.body")
	if failure := result.Error; failure != nil {
		card = element("section.card.split.failed")
		add(body, r.failure(failure))
		if failure.Line > 0 && failure.Line <= len(r.source) {
			add(body, r.listing(max(failure.Line-3, 1), min(failure.Line+2, len(r.source)), failure, false))
		}
	} else if add(body, element("p.summary", "The script ran to its end.")); result.Value != nil {
		add(body, element("pre", r.text(keep(result.Value))))
	}
	return add(card, r.logs(body, end), r.picture(end, "The page at the end"))
}

func (r report) failure(failure *wire.Error) node {
	box := element("div.error", element("p", element("code", r.text(string(failure.Code))), " ", r.text(failure.Message)))
	if failure.Hint != "" {
		add(box, element("p.note", r.text(failure.Hint)))
	}
	return box
}

// listing shows lines of the script. With anchors, the steps can link to them.
func (r report) listing(first, last int, failure *wire.Error, anchors bool) node {
	listing := element("div.listing")
	for number := first; number <= last; number++ {
		line := element("div")
		if failure != nil && failure.Line == number {
			line = element("div.at")
		}
		if anchors {
			add(line, attribute{"id", "line-" + strconv.Itoa(number)})
		}
		add(listing, add(line, element("span", strconv.Itoa(number)), element("code", r.text(r.source[number-1]))))
	}
	return listing
}

func (r report) step(s *step) node {
	facts := element("ul.facts")
	if s.Line > 0 {
		add(facts, element("li", element("a", attribute{"href", "#line-" + strconv.Itoa(s.Line)}, "line "+strconv.Itoa(s.Line))))
	}
	add(facts, element("li", "at "+duration(s.Started.Sub(r.started))), element("li", "took "+duration(s.Took)),
		element("li.effect."+string(s.Effect), "effect: "+string(s.Effect)))
	if s.repeats > 0 {
		add(facts, element("li", "called "+strconv.Itoa(s.repeats+1)+" times"))
	}
	if s.unchanged {
		add(facts, element("li", "same picture"))
	}
	body := element("div.body", element("h3", element("b", s.Helper), "(", element("span", r.short(s.arguments, 300)), ")"), facts)
	card := element("li.card.split")
	if s.Error != nil {
		card = element("li.card.split.failed")
		add(body, r.failure(s.Error))
	} else if s.result != "" {
		add(body, element("details", element("summary", "Result ", element("span.preview", r.short(s.result, 160))), element("pre", r.text(s.result))))
	}
	return add(card, element("span.number", strconv.Itoa(s.number)), r.logs(body, s), r.picture(s, "The page after step "+strconv.Itoa(s.number)))
}

// logs adds a step's notices, requests, console messages and output to body.
func (r report) logs(body node, s *step) node {
	for _, notice := range s.notices {
		add(body, element("p.notice", r.text(notice)))
	}
	rows := element("table")
	failed := s.failedRequests()
	for _, request := range slices.Concat(failed, slices.DeleteFunc(slices.Clone(s.requests), (*Request).failed)) {
		row, status, took := element("tr"), "pending", ""
		if request.failed() {
			row = element("tr.bad")
		}
		if request.Status != 0 {
			status = strconv.Itoa(request.Status)
		} else if request.Error != "" {
			status = "failed"
		}
		if request.Duration > 0 {
			took = duration(time.Duration(request.Duration * float64(time.Millisecond)))
		}
		add(rows, add(row, element("td", status), element("td", r.short(request.Method, 20)),
			element("td.wide", r.short(request.URL, 300), " ", request.Error), element("td.right", size(request.Size)), element("td.right", took)))
	}
	add(body, section(counted(len(s.requests), "request", "requests"), len(failed), "failed", "failed", rows))
	rows = element("table")
	for _, message := range s.Page.Console {
		row := element("tr")
		if message.Level == "error" {
			row = element("tr.bad")
		}
		add(rows, add(row, element("td", message.Level), element("td.wide", r.text(message.Text), element("div.note", r.text(cmp.Or(message.Stack, message.URL))))))
	}
	add(body, section(counted(len(s.Page.Console), "console message", "console messages"), s.consoleErrors(), "error", "errors", rows))
	if s.output != nil {
		add(body, element("details", attribute{"open", ""}, element("summary", "Output"), element("pre", r.text(strings.Join(s.output, "")))))
	}
	return body
}

// section returns a table that can be folded, or nil if it is empty. It starts open if some of its rows are bad.
func section(title string, bad int, one, many string, table node) node {
	if table.FirstChild == nil {
		return nil
	}
	if bad == 0 {
		return element("details", element("summary", title), element("div.rows", table))
	}
	return element("details", attribute{"open", ""}, element("summary", title, ", ", element("span.bad", counted(bad, one, many))), element("div.rows", table))
}

// picture returns a figure that fills the window while its checkbox is checked.
func (r report) picture(s *step, description string) node {
	data := s.Page.Picture
	if data == nil {
		return nil
	}
	source := "data:" + http.DetectContentType(data) + ";base64," + base64.StdEncoding.EncodeToString(data)
	return element("figure", element("label", element("input", attribute{"type", "checkbox"}, attribute{"aria-label", "Enlarge"}),
		element("img", attribute{"alt", description}, attribute{"src", source})), element("figcaption", r.short(s.Page.URL, 200)))
}

func (r *Request) failed() bool {
	return r.Status >= http.StatusBadRequest || r.Status == 0 && r.Error != ""
}

func (s *step) failedRequests() []*Request {
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *Request) bool { return !r.failed() })
}

func (s *step) consoleErrors() int {
	return len(slices.DeleteFunc(slices.Clone(s.Page.Console), func(m Message) bool { return m.Level != "error" }))
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func size(bytes int64) string {
	switch {
	case bytes == 0:
		return ""
	case bytes < 1e3:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1e6:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
