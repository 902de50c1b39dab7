package cdp

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

type discard struct{}

func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) Close() error                { return nil }

// receive sends commands 1 and 2, and lets the connection read the message and then a reply to command 2.
// It returns the events and the outcome of command 1, and fails the test if command 2 gets no reply.
func receive(t *testing.T, message ...string) (events []Event, result jsontext.Value, err error) {
	t.Helper()
	var parts []io.Reader
	for _, part := range append(message, "\x00"+`{"id":2,"result":{}}`+"\x00") {
		parts = append(parts, strings.NewReader(part))
	}
	conn := New(NewPipe(io.NopCloser(io.MultiReader(parts...)), discard{}))
	first, second := conn.Send("S", "A.b", nil), conn.Send("", "A.b", nil)
	conn.Listen(func(event Event) { events = append(events, event) })
	if err := second.Wait(t.Context(), nil); errors.Is(err, ErrClosed) {
		t.Fatal("the message ended the connection")
	}
	err = first.Wait(t.Context(), &result)
	return events, result, err
}

var deep = strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)

func TestNoReplyEndsTheConnection(t *testing.T) {
	for name, test := range map[string]struct {
		value string
		want  error
	}{
		"halves of two emoji as names": {`{"\ud83d":1,"\ud83c":2}`, nil},
		"duplicate names":              {`{"a":1,"a":2}`, nil},
		"invalid UTF-8":                {"\"\xff\"", nil},
		"a long string":                {`"` + strings.Repeat("x", 2*eventStringBudget) + `"`, nil},
		"deep nesting":                 {deep, ErrMalformed},
		"not JSON":                     {`nul`, ErrMalformed},
		"too large":                    {`"` + strings.Repeat("x", MaxReply) + `"`, ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			_, result, err := receive(t, `{"id":1,"result":`, test.value, `,"sessionId":"S"}`)
			if !errors.Is(err, test.want) || err == nil && string(result) != test.value {
				t.Errorf("got %.40s, %v; want the value unchanged or %v", result, err, test.want)
			}
		})
	}
}

func TestNoEventEndsTheConnection(t *testing.T) {
	for name, test := range map[string]struct {
		value   string
		decodes bool
	}{
		"halves of two emoji as names": {`{"\ud83d":1,"\ud83c":2}`, true},
		"a huge string":                {`"` + strings.Repeat(`x\"\\\u00e9`, maxEvent/8) + `"`, true},
		"many long strings":            {"[" + strings.Repeat(`"`+strings.Repeat("x", 1<<20)+`",`, 20) + "0]", true},
		"a huge array":                 {"[" + strings.Repeat("0,", maxEvent/2) + "0]", false},
		"deep nesting":                 {deep, false},
	} {
		t.Run(name, func(t *testing.T) {
			events, _, _ := receive(t, `{"method":"A.b","params":{"requestId":"R","value":`, test.value, `,"last":"kept"},"sessionId":"S"}`)
			if len(events) != 1 || events[0].Method != "A.b" || events[0].Session != "S" || Field(events[0].Params, "requestId") != "R" {
				t.Fatalf("got %.80v", events)
			}
			var params struct {
				Last string `json:"last"`
			}
			if err := Unmarshal(events[0].Params, &params); (err == nil) != test.decodes || test.decodes && params.Last != "kept" {
				t.Errorf("got %+v, %v", params, err)
			}
			if size := len(events[0].Params); size > eventStringBudget+1<<20 {
				t.Errorf("the event has %d bytes", size)
			}
		})
	}
}

func TestACommandWithDuplicateNamesIsNotSent(t *testing.T) {
	if _, err := Marshal(jsontext.Value(`{"url":"a","url":"b"}`)); err == nil {
		t.Error("duplicate names were encoded")
	}
}

// FuzzMessage checks that whatever a page puts in a reply or an event, it reaches the right command or session.
func FuzzMessage(f *testing.F) {
	for _, seed := range []string{`{"\ud83d":1,"\ud83c":2}`, `"\u00`, `[[[`, `1e999`, "\"\xff\\\\\"", `{"id":2,"sessionId":"T"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ReplaceAll(value, "\x00", "")
		reply := `{"id":1,"result":{"value":` + value + `},"sessionId":"S"}`
		if !jsontext.Value(value).IsValid(decoding) && jsontext.Value(reply).IsValid(decoding) {
			return // The value closes its own object, which the browser's encoder never lets it do.
		}
		if _, _, err := receive(t, reply); err != nil && !errors.Is(err, ErrMalformed) {
			t.Errorf("the reply gave %v", err)
		}
		events, _, _ := receive(t, `{"method":"A.b","params":{"value":`, value, `},"sessionId":"S"}`)
		if len(events) != 1 || events[0].Method != "A.b" || events[0].Session != "S" {
			t.Errorf("the event gave %v", events)
		}
	})
}

// FuzzStringCutter checks that JSON stays valid wherever a string is cut, and wherever a read ends.
func FuzzStringCutter(f *testing.F) {
	for padding := range uint8(8) {
		f.Add(`\u00e9\"\\\né`, padding, padding)
	}
	f.Fuzz(func(t *testing.T, text string, padding, split uint8) {
		whole := []byte(`["` + strings.Repeat("x", shortString-int(padding)) + text + `","end"]`)
		if !jsontext.Value(whole).IsValid(decoding) {
			return
		}
		var cutter stringCutter
		at := len(whole) - int(split)
		cut := append(cutter.filter(whole[:at], true), cutter.filter(whole[at:], true)...)
		if !jsontext.Value(cut).IsValid(decoding) || !bytes.HasSuffix(cut, []byte(`,"end"]`)) {
			t.Errorf("got …%s", cut[shortString-int(padding):])
		}
	})
}
