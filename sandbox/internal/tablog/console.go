package tablog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/plain"
	"run-browser/sandbox/internal/cdp"
)

// ConsoleEntry is a console message, an uncaught error, or a message from the browser.
type ConsoleEntry struct {
	Level string `json:"level"`
	Text  string `json:"text"`
	URL   string `json:"url,omitempty"`
	Line  int64  `json:"line,omitempty"`
}

// Console returns the console log, oldest first, and then empties it if told to.
func (l *Log) Console(empty bool) []ConsoleEntry {
	entries := slices.Clone(l.console)
	if empty {
		l.console = nil
	}
	return entries
}

func (l *Log) addConsole(level, text, url string, line int64) {
	if len(l.console) == maxEntries {
		l.console = l.console[1:]
	}
	// Cleaning a text takes several times its size, so it is shortened first.
	text, url = shorten(text, 8*maxText), shorten(url, maxText)
	l.console = append(l.console, ConsoleEntry{level, plain.Line(text, maxText), plain.Line(url, 300), line})
}

// ConsoleCalled records a call of console.log or one of its relatives.
func (l *Log) ConsoleCalled(event runtime.EventConsoleAPICalled) {
	words := make([]string, len(event.Args))
	for i, argument := range event.Args {
		words[i] = describeValue(argument)
	}
	url, line := "", int64(0)
	if event.StackTrace != nil && len(event.StackTrace.CallFrames) > 0 {
		url, line = event.StackTrace.CallFrames[0].URL, event.StackTrace.CallFrames[0].LineNumber+1
	}
	l.addConsole(string(event.Type), strings.Join(words, " "), url, line)
}

// ExceptionThrown records an uncaught error, without its stack.
func (l *Log) ExceptionThrown(event runtime.EventExceptionThrown) {
	details := event.ExceptionDetails
	text := details.Text
	if details.Exception != nil {
		thrown, _, _ := strings.Cut(describeValue(details.Exception), "\n    at ")
		text += " " + thrown
	}
	l.action.addError(shorten(text, maxText))
	l.addConsole("error", text, details.URL, details.LineNumber+1)
}

// BrowserLogged records a message from the browser, unless its level is verbose.
func (l *Log) BrowserLogged(event log.EventEntryAdded) {
	if event.Entry.Level != log.EntryLevelVerbose {
		l.addConsole(string(event.Entry.Level), event.Entry.Text, event.Entry.URL, 0)
	}
}

// describeValue formats a logged value much as the DevTools console does.
func describeValue(value *runtime.RemoteObject) string {
	var text string
	switch {
	case cdp.Unmarshal(value.Value, &text) == nil && value.Type == "string":
		return text
	case len(value.Value) > 0:
		return string(value.Value)
	case value.Preview != nil && (value.Subtype == "" || value.Subtype == "array"):
		return describePreview(value.Preview)
	case value.Description != "":
		return value.Description
	}
	return string(value.Type)
}

func describePreview(preview *runtime.ObjectPreview) string {
	var parts []string
	for _, property := range preview.Properties {
		part := property.Value
		if property.Type == "string" {
			part = strconv.Quote(part)
		}
		if preview.Subtype != "array" {
			part = property.Name + ": " + part
		}
		parts = append(parts, part)
	}
	if preview.Overflow {
		parts = append(parts, "…")
	}
	if preview.Subtype == "array" {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
