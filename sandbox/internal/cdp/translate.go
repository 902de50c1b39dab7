package cdp

import (
	"errors"
	"fmt"

	"run-browser/internal/wire"
)

// ErrDocumentGone means that a document was replaced, or its frame was removed, before it answered. A call that only
// reads can be retried.
var ErrDocumentGone = errors.New("the page changed")

// ErrInterrupted is an ErrDocumentGone for a command that may have started to run.
var ErrInterrupted = fmt.Errorf("%w during the call", ErrDocumentGone)

// BrowserLost returns the error for work that needed a browser which has ended.
func BrowserLost() error {
	return wire.Errorf(wire.BrowserUnavailable, "the browser ended").WithHint("The next run starts it, or attaches to it, again.")
}

// Translate turns an error of the connection into one that a script can act on.
func Translate(err error) error {
	if errors.Is(err, ErrClosed) {
		return BrowserLost()
	}
	if errors.Is(err, ErrTooLarge) {
		return wire.Errorf(wire.Limit, "the result is over %d MB", MaxReply>>20).WithHint("Ask for less at a time.")
	}
	refusal, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return err
	case refusal.Interrupted():
		return ErrInterrupted
	case refusal.DocumentGone():
		return ErrDocumentGone
	case refusal.InvalidParams():
		return wire.Errorf(wire.BadArgument, "the browser refused the parameters: %v", refusal)
	}
	return wire.Errorf(wire.PageError, "the browser answered: %v", refusal)
}
