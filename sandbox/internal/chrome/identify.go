package chrome

import (
	"context"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// LaunchTimeout is how long a browser may take to answer for the first time.
const LaunchTimeout = 60 * time.Second

// Identity is what a browser says about itself.
type Identity struct {
	// Version looks like "Chrome/156.0.1.2". It is empty if the browser has not answered.
	Version, UserAgent string
}

// Identify waits for the browser to answer, and refuses one that is too old.
func Identify(ctx context.Context, browser cdp.Session) (Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, LaunchTimeout)
	defer cancel()
	version, err := cdp.Call(ctx, browser, protobrowser.GetVersion, proto.Empty{})
	if err != nil {
		return Identity{}, err
	}
	return Identity{version.Product, version.UserAgent}, CheckVersion(version.Product, version.UserAgent)
}

// ExplainUnidentified returns the reason for an error of Identify, given the version that it returned. Call it after Stop.
func (p *Process) ExplainUnidentified(ctx context.Context, version string, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case version != "":
		// The browser answered, but we refused it.
		return err
	}
	return p.Explain()
}

// ExplainUnusable returns the reason for an error in the first commands to a browser that we have attached to.
func (e Endpoint) ExplainUnusable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cause, hint := wire.AsError(err, wire.PageError), "browser.connect must name a whole Chromium-based browser, not one of its pages, and one that allows private windows."
	if cause.Code == wire.BrowserUnavailable {
		hint = cause.Hint
	}
	return wire.Errorf(wire.BrowserUnavailable, "the browser at %s can't be used: %s", e, cause.Message).WithHint("%s", hint)
}

// consentTimeout is the longest that one run waits for the user to allow remote debugging.
const consentTimeout = 60 * time.Second

// Await waits for the attempt to end, for most of a script's time limit. It calls slow once if that takes a while.
// After an error the attempt is still open.
func (a *Attempt) Await(ctx context.Context, timeLimit time.Duration, slow func()) error {
	defer time.AfterFunc(time.Second, slow).Stop()
	select {
	case <-a.Done():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(min(consentTimeout, timeLimit*3/4)):
		return wire.Errorf(wire.BrowserUnavailable, "the browser of browser.connect has not accepted the connection yet").
			WithHint("Ask the user to choose Allow in the browser's prompt about remote debugging, which stays open; then run again.")
	}
}
