package purecall

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/cdp"
)

// checkedPage gives one reply to every command, and fails a command that lacks the side-effect check.
type checkedPage string

func (p checkedPage) Call(_ context.Context, method string, params, result any) error {
	if sent, _ := cdp.Marshal(params); !strings.Contains(string(sent), `"throwOnSideEffect":true`) {
		return errors.New(method + " is unchecked")
	}
	return cdp.Unmarshal([]byte(p), result)
}

func TestEveryStepIsCheckedAndOnlyAStringIsAResult(t *testing.T) {
	for reply, want := range map[checkedPage]error{
		`{"result":{"value":"text"}}`:                       nil,
		`{"result":{"value":1}}`:                            ErrSideEffect,
		`{"result":{"value":"text"},"exceptionDetails":{}}`: ErrSideEffect,
	} {
		for _, subject := range []runtime.RemoteObjectID{"", "element"} {
			text, err := Call(t.Context(), reply, func(runtime.RemoteObjectID) {}, "world", "f", subject)
			if !errors.Is(err, want) || (text == "text") != (want == nil) {
				t.Errorf("%s with subject %q: got %q, %v", reply, subject, text, err)
			}
		}
	}
}
