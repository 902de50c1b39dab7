package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// row is a piece of work. measure does it once, and fails unless it was done right.
type row struct {
	key, title string
	// page is opened once, before the rounds.
	page    string
	measure func(t tool, base string) (time.Duration, error)
	// others names the tools that take turns with run.
	others []string
	// slow limits the rounds to three.
	slow bool
}

const largePage = "/wikipedia-new-zealand.html"

var (
	peers = []string{"agent-browser", "playwright", "puppeteer", "cdp", "release"}
	rows  = []row{
		{key: "form", title: "Load a form, 20 fills, 20 clicks", page: "/form", measure: measureForm, others: peers},
		{key: "click", title: "One warm click, whole process", page: "/form", measure: measureClick, others: peers},
		{key: "snapshot", title: "Whole snapshot, just changed", page: largePage, measure: measureSnapshot, others: peers},
		{key: "parts", title: "Whole snapshot, and its parts", page: largePage, measure: measureSnapshot, others: []string{"viewport", "within"}},
		{key: "text", title: "Wait for a text that is there", page: largePage, measure: measureText, others: []string{"playwright", "release"}},
		{key: "role", title: "Read a link that is found by role and name", page: largePage, measure: measureRole, others: []string{"playwright", "release"}},
		{key: "space", title: "A new space to its first loaded page", page: "/form", measure: measureSpace, others: []string{"playwright", "release"}},
		{key: "batch", title: fmt.Sprintf("A batch of %d small pages", batchRows), page: "/form", measure: measureBatch, others: []string{"release"}, slow: true},
		{key: "cold", title: "Cold start to the first snapshot", page: "/form", measure: measureCold, others: peers},
		{key: "images", title: "A 200-image page, by its own clock", page: "/form", measure: measureImages, others: peers},
		{key: "login", title: "The form, and the form in a login", page: "/form", measure: measureForm, others: []string{"risky", "every-write"}},
	}
)

func timed(t tool, work, argument string) (string, time.Duration, error) {
	began := time.Now()
	printed, err := t.do(work, argument)
	return printed, time.Since(began), err
}

// number evaluates an expression in the tool's page.
func number(t tool, expression string) (float64, error) {
	printed, err := t.do("evaluate", expression)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(printed), 64)
}

func expect(t tool, expression string, want float64) error {
	got, err := number(t, expression)
	if err == nil && got != want {
		return fmt.Errorf("%s is %v, not %v", expression, got, want)
	}
	return err
}

func measureForm(t tool, base string) (time.Duration, error) {
	_, took, err := timed(t, "form", base+"/form")
	if err != nil {
		return 0, err
	}
	return took, expect(t, "clicks === right ? right : -1", fields)
}

func measureClick(t tool, _ string) (time.Duration, error) {
	if err := expect(t, "clicks = 0", 0); err != nil {
		return 0, err
	}
	_, took, err := timed(t, "click", "")
	if err != nil {
		return 0, err
	}
	return took, expect(t, "clicks", 1)
}

// change puts a new text in an element of the large page, so that no tool can answer from a cache.
func change(t tool, selector string) (mark string, err error) {
	mark = fmt.Sprint("Changed", time.Now().UnixNano())
	return mark, expect(t, fmt.Sprintf("document.querySelector(%q).textContent = %q, 1", selector, mark), 1)
}

func measureSnapshot(t tool, _ string) (time.Duration, error) {
	mark, err := change(t, ".infobox th")
	if err != nil {
		return 0, err
	}
	text, took, err := timed(t, "snapshot", "")
	run, isOurs := t.(ours)
	isPart := isOurs && run.part != ""
	if err == nil && (!strings.Contains(text, mark) || strings.Contains(text, "Privacy policy") == isPart) {
		err = fmt.Errorf("a snapshot of %d bytes lacks the change, or ends in the wrong place", len(text))
	}
	return took, err
}

// measureLookup changes a link at the end of the large page, and times work that must then print the new text.
func measureLookup(t tool, work string) (time.Duration, error) {
	mark, err := change(t, "#footer-places-about a")
	if err != nil {
		return 0, err
	}
	printed, took, err := timed(t, work, mark)
	if err == nil && strings.TrimSpace(printed) != mark {
		err = fmt.Errorf("it printed %.100q, not %q", printed, mark)
	}
	return took, err
}

func measureText(t tool, _ string) (time.Duration, error) { return measureLookup(t, "text") }

func measureRole(t tool, _ string) (time.Duration, error) { return measureLookup(t, "role") }

func measureSpace(t tool, base string) (time.Duration, error) {
	_, took, err := timed(t, "space", base+"/form")
	if err != nil {
		return 0, err
	}
	state, err := t.do("endSpace", "[document.readyState, document.title, localStorage.length, localStorage.used = 1].join()")
	if err == nil && strings.TrimSpace(state) != "complete,Form,0,1" {
		err = fmt.Errorf("the page has not loaded, or its storage is not new: %s", state)
	}
	return took, err
}

const batchRows = 20

func measureBatch(t tool, base string) (time.Duration, error) {
	results, took, err := timed(t, "batch", base+"/form")
	if count := strings.Count(results, `"value":"Form"`); err == nil && count != batchRows {
		err = fmt.Errorf("%d rows of %d read the page's title: %.200s", count, batchRows, results)
	}
	return took, err
}

func measureCold(t tool, base string) (time.Duration, error) {
	text, took, err := t.cold(base + "/form")
	if err == nil && !strings.Contains(text, "Check 19") {
		err = fmt.Errorf("the first snapshot lacks the form: %.200s", text)
	}
	return took, err
}

func measureImages(t tool, base string) (time.Duration, error) {
	if _, err := t.do("open", base+"/gallery"); err != nil {
		return 0, err
	}
	if err := expect(t, "[...document.images].filter(image => image.naturalWidth).length", images); err != nil {
		return 0, err
	}
	ms, err := number(t, "performance.getEntriesByType('navigation')[0].loadEventStart")
	return time.Duration(ms * float64(time.Millisecond)), err
}
