package helpers

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
	"run-browser/learnings"
	"run-browser/sandbox/policy"
)

// maxToolDepth is how deeply site tools may be nested.
const maxToolDepth = 4

// siteState is a session's state for site packs and tools.
type siteState struct {
	learner *Learner
	// recorder is nil for a script that can't be saved.
	recorder *recorder
	// packStack lists the packs of the site tools that the session is running inside, outermost first.
	packStack []string

	mu sync.Mutex
	// lastTool is closed when the latest site tool has ended. since tracks the calls made after that tool's.
	lastTool chan struct{}
	since    *sync.WaitGroup
}

// withSites wraps a call's work to order it with site tools, record it, and announce the packs for a new site.
func (s *Session) withSites(c *call, work func(context.Context) wire.Reply) func(context.Context) wire.Reply {
	if c.helper.endsSpace && len(s.sites.packStack) > 0 {
		// The space belongs to the tool's caller.
		return func(context.Context) wire.Reply { return replyWith(map[string]bool{"done": false}) }
	}
	waitForTurn, done := s.sites.queue(c.helper)
	return func(ctx context.Context) wire.Reply {
		defer done()
		waitForTurn()
		s.sites.recorder.before(ctx, c)
		reply := work(ctx)
		if reply.Error == nil && c.helper.classes != nil {
			s.sites.recorder.after(c)
			s.sites.learner.noteTyped(c)
			s.announcePacks(ctx)
		}
		return reply
	}
}

// conflictsWithSiteTool reports whether a helper could be affected by a running tool's host limits, or could change the
// tool's space.
func (h *helper) conflictsWithSiteTool() bool {
	return h.managesSpaces || h.kind != waiting && slices.ContainsFunc(h.classes, func(class policy.Class) bool {
		return class != policy.Read && class != policy.File
	})
}

// queue makes a site tool wait for earlier conflicting calls, and later ones wait for the tool. A tool's host limits
// apply to the whole space, because a page's request can't be traced to one call.
func (s *siteState) queue(h *helper) (waitForTurn, done func()) {
	if !h.conflictsWithSiteTool() {
		return func() {}, func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.since == nil {
		s.since = &sync.WaitGroup{}
	}
	lastTool, since := s.lastTool, s.since
	// These waits need no context, because all of a script's calls are cancelled together.
	awaitTool := func() { _ = awaitClosed(context.Background(), lastTool) }
	if !h.runsSiteTool {
		since.Add(1)
		return awaitTool, since.Done
	}
	ended := make(chan struct{})
	s.lastTool, s.since = ended, nil
	return func() { awaitTool(); since.Wait() }, func() { close(ended) }
}

// withSiteTool finds the call's tool, checks its arguments, and runs work limited to the pack's hosts.
func (c *call) withSiteTool(ctx context.Context, inBrowser bool, work func(learnings.Entry, json.RawMessage) (any, error)) (any, error) {
	shelf := c.session.library().Open()
	tool, err := shelf.Tool(c.Text("site"), c.Text("tool"), inBrowser)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(shelf.Skipped, func(p learnings.Problem) bool { return p.ID == tool.Pack.ID }) {
		c.session.reportSkippedPacks(shelf)
	}
	args, err := tool.Bind(c.Named["args"])
	if err != nil {
		return nil, err
	}
	if len(c.session.sites.packStack) >= maxToolDepth {
		return nil, wire.Errorf(wire.Limit, "site tools are nested more than %d deep", maxToolDepth).WithHint("Look for a tool that calls itself.")
	}
	layer, err := c.allowedHostsFor(ctx, tool)
	if err != nil {
		return nil, err
	}
	leave := c.run.EnterSiteTool(layer)
	value, err := work(tool, args)
	effect := leave()
	if !inBrowser {
		c.toolEffect = effect
	}
	if err != nil {
		failure := *toWireError(err)
		if thrown, ok := errors.AsType[pageException](err); ok {
			failure.Line, failure.Hint = thrown.line, ""
		}
		return nil, tool.Blame(&failure)
	}
	return value, nil
}

func (c *call) allowedHostsFor(ctx context.Context, tool learnings.Entry) (policy.HostList, error) {
	// This also acquires the space, so that tabs restored after a crash load before the host limits apply.
	tab, err := c.tabIfAny(ctx)
	if err != nil {
		return policy.HostList{}, err
	}
	p := tool.Pack
	if _, onWeb := placeOf(tab); onWeb && p.Recognize != "" && p.Reviewed() {
		if _, err := tab.AwaitParsed(ctx, findTimeout*time.Second); err != nil {
			return policy.HostList{}, err
		}
		if at, _ := placeOf(tab); recognizes(ctx, p, tab) {
			return p.Layer(&at), nil
		}
	}
	if len(p.Domains) > 0 {
		return p.Layer(nil), nil
	}
	failure := wire.Errorf(wire.Denied, "%s works only from a page that its pack recognizes, and the current tab doesn't show one", tool)
	failure.Rule = packDomainsRule
	if !p.Reviewed() {
		return policy.HostList{}, failure.WithHint("An unreviewed pack can't recognize pages. The user can run `browserctl review`.")
	}
	return policy.HostList{}, failure.WithHint("Open one with openOrReuseTab(url) first.")
}

// packDomainsRule is the audit log's name for the rule that a tool works only on its pack's pages.
const packDomainsRule = "the domains of a site tool"

func runSiteTool(ctx context.Context, c *call) (any, error) {
	return c.withSiteTool(ctx, false, func(tool learnings.Entry, args json.RawMessage) (any, error) {
		outer := c.session
		inner := NewSession(c.run, outer.emit)
		inner.sites.learner, inner.sites.packStack = outer.sites.learner, append(slices.Clip(outer.sites.packStack), tool.Pack.ID)
		done := outer.sites.learner.runInWorker(ctx, wire.Start{Source: tool.Code(), Export: tool.Callable, Args: args}, inner)
		if done.Error != nil {
			if done.Undefined != "" && done.Error.Hint == "" {
				done.Error.Hint = Suggestion(done.Undefined)
			}
			return nil, done.Error
		}
		if done.Value == nil {
			return nothing{}, nil
		}
		return done.Value, nil
	})
}

func runSiteBrowserTool(ctx context.Context, c *call) (any, error) {
	return c.withSiteTool(ctx, true, func(tool learnings.Entry, args json.RawMessage) (value any, err error) {
		if c.tab, err = c.run.Tab(ctx, ""); err != nil {
			return nil, err
		}
		if _, onWeb := placeOf(c.tab); !onWeb {
			failure := wire.Errorf(wire.Denied, "the tab is not on one of the pack's domains")
			failure.Rule = packDomainsRule
			return nil, failure.WithHint("Open one with openOrReuseTab(url) first.")
		}
		if c.Named["code"], err = wire.Marshal(wire.Special{Function: tool.Code()}); err != nil {
			return nil, err
		}
		c.Rest = []json.RawMessage{args}
		return js(ctx, c)
	})
}

// pageException is an exception thrown by code in the page, with its line if that is known.
type pageException struct {
	error
	line int
}

func (e pageException) Unwrap() error { return e.error }

func withPageLine(failure error, details *runtime.ExceptionDetails) error {
	line := 0
	if thrown := details.Exception; thrown != nil {
		if frame := regexp.MustCompile(`\n    at .*<anonymous>:(\d+):`).FindStringSubmatch(thrown.Description); frame != nil {
			line, _ = strconv.Atoi(frame[1])
		} else if thrown.ClassName == "SyntaxError" {
			line = int(details.LineNumber) + 1
		}
	}
	return pageException{failure, line}
}
