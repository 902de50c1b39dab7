package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// scriptMaySee reports whether DrainEvents may show events of the method. The
// others carry cookies, or belong to the sandbox's own work.
func scriptMaySee(method string) bool {
	domain, name, _ := strings.Cut(method, ".")
	switch domain {
	case "Network":
		return !strings.HasSuffix(name, "ExtraInfo") && name != "dataReceived" && name != "policyUpdated"
	case "Runtime":
		return name == "consoleAPICalled" || name == "exceptionThrown"
	case "Page":
		return !strings.HasPrefix(name, "screencast")
	default:
		return slices.Contains([]string{"Log", "DOM", "CSS", "Performance", "Accessibility", "Inspector"}, domain)
	}
}

// stripAuthHeaders removes cookie and authorization headers from a result or
// an event, and the raw header texts that would repeat them.
func stripAuthHeaders(value jsontext.Value) ([]byte, error) {
	var out bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowInvalidUTF8(true))
	encoder := jsontext.NewEncoder(&out, jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return out.Bytes(), nil
		}
		if err != nil {
			return nil, err
		}
		kind, length := decoder.StackIndex(decoder.StackDepth())
		if isName := kind == '{' && length%2 == 1 && token.Kind() == '"'; isName && isCredential(token.String(), decoder.StackPointer()) {
			err = decoder.SkipValue()
		} else {
			err = encoder.WriteToken(token)
		}
		if err != nil {
			return nil, err
		}
	}
}

func isCredential(name string, path jsontext.Pointer) bool {
	switch strings.ToLower(name) {
	case "headerstext", "requestheaderstext":
		return true
	case "cookie", "cookie2", "set-cookie", "set-cookie2", "authorization", "proxy-authorization":
		return strings.HasSuffix(strings.ToLower(path.Parent().LastToken()), "headers")
	}
	return false
}

// Event is a CDP event as a script sees it.
type Event struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

// DrainEvents returns the tab's newest events since the last call.
func (t Tab) DrainEvents() []Event {
	unlock := t.run.lock()
	kept := t.tab.logs.TakeEvents()
	unlock()
	events := make([]Event, 0, len(kept))
	for _, event := range kept {
		if params, err := stripAuthHeaders(event.Params); err == nil && len(params) > 0 {
			events = append(events, Event{event.Method, params})
		}
	}
	return events
}
