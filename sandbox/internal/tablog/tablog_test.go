package tablog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/cdp"
)

func decode[T any](t *testing.T, params string) (event T) {
	t.Helper()
	if err := cdp.Unmarshal([]byte(params), &event); err != nil {
		t.Fatal(err)
	}
	return event
}

func TestConsoleArguments(t *testing.T) {
	for args, want := range map[string]string{
		`{"type":"string","value":"a\u001b[2J\nb"},{"type":"number","value":1}`: "a[2J b 1",
		`{"type":"undefined"}`: "undefined",
		`{"type":"object","subtype":"node","description":"div#a","preview":{}}`:                                          "div#a",
		`{"type":"object","preview":{"overflow":true,"properties":[{"name":"a","type":"string","value":"b"}]}}`:          `{a: "b", …}`,
		`{"type":"object","subtype":"array","preview":{"subtype":"array","properties":[{"type":"number","value":"1"}]}}`: "[1]",
		`{"type":"string","value":"` + strings.Repeat("x", 1e5) + `"}`:                                                   strings.Repeat("x", maxText-1) + "…",
	} {
		var l Log
		l.ConsoleCalled("", decode[runtime.EventConsoleAPICalled](t, `{"type":"log","args":[`+args+`],"stackTrace":{"callFrames":[{"url":"u","lineNumber":4}]}}`))
		if got := l.Console(true); !slices.Equal(brief(got), []string{"log|" + want + "|u|5"}) || len(l.Console(false)) > 0 {
			t.Errorf("%.80s gave %.80v", args, got)
		}
	}
}

func TestErrorsAndBrowserMessages(t *testing.T) {
	var l Log
	l.ExceptionThrown("", decode[runtime.EventExceptionThrown](t, `{"exceptionDetails":{"text":"Uncaught","exception":{"description":"Error: no\n    at f"}}}`))
	l.BrowserLogged("", decode[log.EventEntryAdded](t, `{"entry":{"level":"verbose","text":"skipped"}}`))
	l.BrowserLogged("", decode[log.EventEntryAdded](t, `{"entry":{"level":"warning","text":"kept"}}`))
	if got := l.Console(false); !slices.Equal(brief(got), []string{"error|Uncaught Error: no||1", "warning|kept||0"}) {
		t.Errorf("got %v", got)
	}
}

func TestRequests(t *testing.T) {
	const sent = `sent "loaderId":"L","request":{"url":"/a"}`
	for name, test := range map[string]struct {
		steps    []string
		want     string
		inFlight bool
	}{
		"unanswered":       {[]string{sent}, "/a 0 ;", true},
		"still loading":    {[]string{sent, `response "response":{"status":200}`}, "/a 200 ;", true},
		"failed":           {[]string{sent, `finished "errorText":"net::ERR"`}, "/a 0 net::ERR;", false},
		"redirected":       {[]string{sent, `sent "loaderId":"L","request":{"url":"/b"},"redirectResponse":{"status":302}`}, "/a 302 ;/b 0 ;", true},
		"an event stream":  {[]string{sent, `response "response":{"status":200,"mimeType":"text/event-stream"}`}, "/a 200 ;", false},
		"media":            {[]string{sent + `,"type":"Media"`}, "/a 0 ;", false},
		"a worker script":  {[]string{`sent "request":{"url":"/a"}`}, "/a 0 ;", false},
		"an unknown start": {[]string{`response "type":"XHR"`, `finished "type":"XHR"`}, "", false},
	} {
		var l Log
		for _, step := range test.steps {
			kind, fields, _ := strings.Cut(step, " ")
			record := map[string]func(string, NetworkEvent){"sent": l.RequestSent, "response": l.ResponseReceived, "finished": l.RequestFinished}[kind]
			record("S", decode[NetworkEvent](t, `{"requestId":"1",`+fields+`}`))
		}
		var got strings.Builder
		for _, entry := range l.Network(true) {
			fmt.Fprintf(&got, "%s %d %s;", entry.URL, entry.Status, entry.Error)
		}
		if got.String() != test.want || (len(l.InFlight()) > 0) != test.inFlight || len(l.Network(false)) > 0 {
			t.Errorf("%s: got %q with %d in flight", name, &got, len(l.InFlight()))
		}
	}
}

func TestLogsAreBounded(t *testing.T) {
	var l Log
	long := strings.Repeat("x", 2*maxText)
	for i := range maxEntries + 5 {
		event := NetworkEvent{RequestID: fmt.Sprint(i), LoaderID: "L"}
		event.Request.URL, event.Request.Method = long, long
		l.RequestSent("S", event)
		l.addConsole(ConsoleEntry{Text: fmt.Sprint(i), Origin: &ConsoleOrigin{}})
		l.AddEvent(cdp.Event{Method: fmt.Sprint(i)})
	}
	l.AddEvent(cdp.Event{Params: make([]byte, maxEventBytes+1)})
	oldest := l.Requests()[0]
	if oldest.ID != "5" || len(oldest.URL)+len(oldest.Method) != 2*maxText || len(l.InFlight()) != maxEntries || l.Request("4").ID != "" {
		t.Errorf("the oldest request is %.20v", oldest)
	}
	if l.Console(false)[0].Text != "5" || l.TakeEvents()[0].Method != "5" {
		t.Error("the oldest message and event are not the sixth")
	}
	for range 3 {
		l.AddEvent(cdp.Event{Params: make([]byte, maxEventBytes/2)})
	}
	if kept := len(l.TakeEvents()); kept != 2 {
		t.Errorf("%d large events were kept", kept)
	}
}

func TestForgettingAndAbandoning(t *testing.T) {
	var l Log
	for _, host := range []string{"old", "new", "private"} {
		params := fmt.Sprintf(`{"requestId":%q,"loaderId":%[1]q,"request":{"url":%[1]q}}`, host)
		l.RequestSent("S", decode[NetworkEvent](t, params))
		l.AddEvent(cdp.Event{Params: []byte(params)})
	}
	l.ForgetHost("private")
	l.AbandonRequests("new")
	if inFlight := slices.Collect(maps.Keys(l.InFlight())); !slices.Equal(inFlight, []string{"new"}) || len(l.Requests()) != 2 || len(l.TakeEvents()) != 2 {
		t.Errorf("%v are in flight, of %d requests", inFlight, len(l.Requests()))
	}
}

func brief(entries []ConsoleEntry) (lines []string) {
	for _, entry := range entries {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%d", entry.Level, entry.Text, entry.URL, entry.Line))
	}
	return lines
}
