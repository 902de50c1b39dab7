package tablog

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/plain"
)

const (
	maxFrames    = 10
	maxURL       = 300
	maxArguments = 32
	// framePrefix starts each frame in the text of an Error.
	framePrefix = "\n    at "
)

// ConsoleEntry is a console message, an uncaught error, or a message from the browser.
type ConsoleEntry struct {
	Level  string `json:"level"`
	Text   string `json:"text"`
	URL    string `json:"url,omitempty"`
	Line   int64  `json:"line,omitempty"`
	Column int64  `json:"column,omitempty"`
	// Stack has a line for each frame. Only errors, warnings and traces have one.
	Stack string `json:"stack,omitempty"`

	// Origin is shared by all copies of the entry.
	Origin *ConsoleOrigin `json:"-"`
}

// ConsoleOrigin says when and where an entry was logged.
type ConsoleOrigin struct {
	Time    time.Time
	Session string
	Context runtime.ExecutionContextID
	// Resolved caches the entry with its nested values and source-mapped positions.
	Resolved atomic.Pointer[ConsoleEntry]

	// arguments is set only if the page has more to say about one of them.
	arguments []argument
}

// Console returns the console log, oldest first, and then empties it if told to.
func (l *Log) Console(empty bool) []ConsoleEntry {
	entries := slices.Clone(l.console)
	if empty {
		l.console = nil
	}
	return entries
}

func (l *Log) addConsole(entry ConsoleEntry) {
	if len(l.console) == maxEntries {
		l.console = l.console[1:]
	}
	entry.Text, entry.URL, entry.Origin.Time = clean(entry.Text, maxText), clean(entry.URL, maxURL), time.Now()
	l.console = append(l.console, entry)
}

// clean shortens a text first, because cleaning it takes several times its size.
func clean(text string, limit int) string { return plain.Line(shorten(text, 8*limit), limit) }

// ConsoleCalled records a call of console.log or one of its relatives.
func (l *Log) ConsoleCalled(session string, event runtime.EventConsoleAPICalled) {
	arguments := make([]argument, len(event.Args))
	for i, value := range event.Args {
		arguments[i] = newArgument(value)
	}
	entry := ConsoleEntry{
		Level: string(event.Type), Text: format(arguments), Origin: &ConsoleOrigin{Session: session, Context: event.ExecutionContextID},
	}
	if len(arguments) <= maxArguments && slices.ContainsFunc(arguments, argument.isPartial) {
		for i := range arguments {
			arguments[i].text = shorten(arguments[i].text, maxText)
		}
		entry.Origin.arguments = arguments
	}
	entry.placeAt(event.StackTrace)
	if slices.Contains([]string{"error", "warning", "assert", "trace"}, entry.Level) {
		entry.Stack = describeStack(event.StackTrace)
	}
	l.addConsole(entry)
}

// ExceptionThrown records an uncaught error.
func (l *Log) ExceptionThrown(session string, event runtime.EventExceptionThrown) {
	details := event.ExceptionDetails
	entry := ConsoleEntry{
		Level: "error", Text: details.Text, URL: details.URL, Line: details.LineNumber + 1, Column: details.ColumnNumber + 1,
		Stack: describeStack(details.StackTrace), Origin: &ConsoleOrigin{Session: session, Context: details.ExecutionContextID},
	}
	// The stack is that of the Error, while the event's own position may be that of a framework that threw it again.
	entry.placeAt(details.StackTrace)
	if details.Exception != nil {
		thrown, _, _ := strings.Cut(describeValue(details.Exception), framePrefix)
		entry.Text += " " + thrown
	}
	l.action.addError(shorten(entry.Text, maxText))
	l.addConsole(entry)
}

// BrowserLogged records a message from the browser, unless its level is verbose.
func (l *Log) BrowserLogged(_ string, event log.EventEntryAdded) {
	if event.Entry.Level != log.EntryLevelVerbose {
		l.addConsole(ConsoleEntry{Level: string(event.Entry.Level), Text: event.Entry.Text, URL: event.Entry.URL, Origin: &ConsoleOrigin{}})
	}
}

func (e *ConsoleEntry) placeAt(stack *runtime.StackTrace) {
	if stack != nil && len(stack.CallFrames) > 0 {
		top := stack.CallFrames[0]
		e.URL, e.Line, e.Column = top.URL, top.LineNumber+1, top.ColumnNumber+1
	}
}

// describeStack writes the top frames as an Error's stack does. It leaves out those of code that has no URL.
func describeStack(stack *runtime.StackTrace) string {
	if stack == nil {
		return ""
	}
	var lines []string
	for _, frame := range stack.CallFrames[:min(len(stack.CallFrames), maxFrames)] {
		position := fmt.Sprintf("%s:%d:%d", clean(frame.URL, maxURL), frame.LineNumber+1, frame.ColumnNumber+1)
		if frame.FunctionName != "" {
			position = clean(frame.FunctionName, 80) + " (" + position + ")"
		}
		if frame.URL != "" {
			lines = append(lines, "at "+position)
		}
	}
	return strings.Join(lines, "\n")
}
