package liveinput

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
)

func TestCommand(t *testing.T) {
	for _, row := range []struct {
		in           Input
		method, part string
	}{
		{Input{Kind: "mousePressed", Button: "left", Clicks: 2}, "Input.dispatchMouseEvent", `"clickCount":2`},
		{Input{Kind: "keyDown", Key: "a", Modifiers: 2}, "Input.dispatchKeyEvent", `"commands":["selectAll"]`},
		{Input{Kind: "keyDown", Key: "Z", Modifiers: 4 | 8}, "Input.dispatchKeyEvent", `"commands":["redo"]`},
		{Input{Kind: "keyUp", Key: "1", Location: 3}, "Input.dispatchKeyEvent", `"isKeypad":true`},
		{Input{Kind: "text", Text: "hi"}, "Input.insertText", `"text":"hi"`},
		{Input{Kind: "dismissDialog"}, "Page.handleJavaScriptDialog", `"accept":false`},
		{Input{Kind: "Runtime.evaluate"}, "", "null"},
	} {
		method, params, err := row.in.Command()
		encoded, _ := json.Marshal(params)
		if method != row.method || (err != nil) != (method == "") || !strings.Contains(string(encoded), row.part) {
			t.Errorf("%+v: got %s %s, %v", row.in, method, encoded, err)
		}
	}
}

// TestQueue runs steps such as "keyDown:a", which adds that input, and compares what was sent.
func TestQueue(t *testing.T) {
	for steps, want := range map[string]string{
		"keyDown:a keyUp:a":                        "keyDown:a",
		"keyDown:a keyUp:a flush":                  "keyDown:a keyUp:a",
		"text:x mouseMoved:1 mouseMoved:2 flush":   "text:x mouseMoved:2",
		"keyDown:a keyDown:b keyUp:b keyUp:a drop": "keyDown:a keyUp:a",
		"keyDown:a keyUp:a forget drop flush":      "keyDown:a",
	} {
		var q Queue
		var sent []string
		for step := range strings.FieldsSeq(steps) {
			switch kind, key, _ := strings.Cut(step, ":"); kind {
			case "flush":
				q.Flush()
			case "drop":
				q.Drop()
			case "forget":
				q.Forget()
			default:
				_ = q.Add(Input{Kind: kind, Key: key}, func() func(context.Context) {
					sent = append(sent, step)
					return func(context.Context) {}
				})
				if !q.Busy() {
					q.Flush()
				}
			}
		}
		if got := strings.Join(sent, " "); got != want {
			t.Errorf("%s: sent %s, want %s", steps, got, want)
		}
	}
}

func TestAFullQueueAcceptsOnlyARelease(t *testing.T) {
	var q Queue
	for range maxWaiting {
		_ = q.Add(Input{Kind: "keyDown", Key: "a"}, nil)
	}
	if q.Add(Input{Kind: "keyUp", Key: "b"}, nil) == nil || q.Add(Input{Kind: "keyUp", Key: "a"}, nil) != nil || q.Add(Input{Kind: "keyUp", Key: "a"}, nil) == nil {
		t.Error("a full queue must accept one release of a pressed key, and nothing else")
	}
}
