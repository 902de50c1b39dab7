package cdp

import (
	"context"
	"errors"
	"testing"

	"run-browser/internal/wire"
)

func TestTranslate(t *testing.T) {
	for _, test := range []struct {
		given, is error
		code      wire.Code
	}{
		{given: ErrClosed, code: wire.BrowserUnavailable},
		{given: ErrTooLarge, code: wire.Limit},
		{given: &Error{Code: -32602}, code: wire.BadArgument},
		{given: &Error{Message: "Internal error"}, code: wire.PageError},
		{given: &Error{Message: "uniqueContextId not found"}, is: ErrDocumentGone},
		{given: &Error{Message: "Execution context was destroyed."}, is: ErrInterrupted},
		{given: context.Canceled, is: context.Canceled},
		{},
	} {
		if got := Translate(test.given); test.code != "" && !wire.HasCode(got, test.code) || test.code == "" && !errors.Is(got, test.is) {
			t.Errorf("%v became %v", test.given, got)
		}
	}
}
