package sandbox

import (
	"context"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

const (
	// worldName names the isolated world in which the helpers' page code runs.
	worldName = "run-browser"
	// reportBinding is the function by which that code reports without being asked.
	reportBinding = "report"
)

// session is our attachment to a tab, or to a frame of it in another process.
type session struct {
	id      string
	browser *browser
	tab     *tab
	root    *frame
	// setUp is the last command of the session's set-up.
	setUp *cdp.Pending
	// refused holds, by method, how to repeat what insist could not get done.
	refused map[string]func()
	// interceptsAll says that every request is paused, not only documents.
	interceptsAll bool
	dead          bool
}

// command sends one of the sandbox's own commands, which no script can influence.
func command[P, R any](s *session, method proto.Command[P, R], params P) *cdp.Pending {
	return s.browser.conn.Send(s.id, method.Method, params)
}

// attached adopts a new tab or frame of a space. It is paused until set up, so
// that none of its requests or scripts comes first.
func (b *browser) attached(event target.EventAttachedToTarget) {
	info := event.TargetInfo
	s := &session{id: string(event.SessionID), browser: b}
	sp := b.spaceOf(info)
	switch {
	case sp != nil && info.Type == "page":
		if b.loanFor(info) == nil && sp.adoptDesk(s, info) {
			return
		}
		if len(sp.tabs) >= maxTabs {
			b.surplus[info.TargetID] = true
			b.closeTarget(info.TargetID)
			command(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
			sp.notify("popup", "closed, as a space holds at most %d tabs", maxTabs)
			return
		}
		sp.addTab(s, info)
	case sp != nil && info.Type == "iframe" && sp.frame(info.ParentFrameID) != nil:
		parent := sp.frame(info.ParentFrameID)
		s.tab = parent.tab
		s.root = s.tab.ensureFrame(proto.FrameID(info.TargetID), parent)
	case sp != nil && (info.Type == sharedWorker || info.Type == serviceWorker):
		b.attachWorker(sp, s.id)
		return
	case slices.Contains(pageThreads, info.Type):
		command(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
		return
	case sp != nil:
		// A frame whose parent is gone stays paused.
		return
	default:
		command(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
		b.conn.Send("", target.CommandDetachFromTarget, target.DetachFromTargetParams{SessionID: event.SessionID})
		return
	}
	b.sessions[s.id] = s
	s.tab.sessions = append(s.tab.sessions, s)
	s.root.session = s
	s.start(event.WaitingForDebugger)
	sp.announce()
}

func (s *session) enable() {
	s.intercept()
	command(s, inspector.Enable, proto.Empty{})
	command(s, page.Enable, page.EnableParams{})
	// The page of a tab that a Ctrl-click opened may arrive before its process hears of us, and so untold.
	s.learnFrames(func() {})
	s.enableNetwork()
	command(s, runtime.Enable, proto.Empty{})
	command(s, log.Enable, proto.Empty{})
	command(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: worldName})
	command(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: s.browser.sandbox.options.WorldScript, WorldName: worldName, RunImmediately: new(true),
	})
	s.interceptChoosers()
	command(s, target.SetAutoAttach, autoAttachChildren())
	if s.root == s.tab.main {
		command(s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	}
	s.emulate()
	s.enableWindow()
	s.setUp = command(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
}

func (s *session) enableNetwork() {
	const responseBuffer = 32 << 20
	command(s, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(responseBuffer)), MaxPostDataSize: new(int64(1 << 10))})
}

// pageThreads are the types of target that a page holds back while it is asked
// to wait for us, whether we attach to them or not. So we do, to let them run.
var pageThreads = []string{"worker", "worklet", "shared_storage_worklet", "auction_worklet"}

func autoAttachChildren() target.SetAutoAttachParams {
	return autoAttach(append([]string{"iframe"}, pageThreads...)...)
}

func autoAttach(targetTypes ...string) target.SetAutoAttachParams {
	params := target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}
	for _, targetType := range targetTypes {
		params.Filter = append(params.Filter, target.Filter{{Type: targetType}}...)
	}
	return params
}

func (b *browser) detached(event target.EventDetachedFromTarget) {
	b.workerDetached(event)
	s := b.sessions[string(event.SessionID)]
	if s == nil {
		b.deskOf(string(event.SessionID)).closed()
		return
	}
	if s.root == s.tab.main {
		s.tab.noteClosing()
		s.tab.close(tabClosed(s.tab))
	} else {
		s.end(ErrInterrupted)
		// The frame may have moved back into its parent's process.
		if s.root.session == s {
			s.root.session = s.root.parent.session
		}
	}
	s.tab.space.announce()
}

// end forgets the session, and fails its pending commands.
func (s *session) end(cause error) {
	s.dead = true
	delete(s.browser.sessions, s.id)
	s.tab.sessions = without(s.tab.sessions, s)
	s.contextsCleared(proto.Empty{})
	s.browser.conn.Fail(s.id, cause)
}

// crashed fails what is pending, as a crashed renderer never answers.
func (s *session) crashed(proto.Empty) {
	s.contextsCleared(proto.Empty{})
	s.root.crashed = true
	s.noteCutShort(s.root)
	s.root.navigation = navigation{}
	if s.root != s.tab.main {
		s.browser.conn.Fail(s.id, ErrInterrupted)
		return
	}
	s.tab.dialog, s.tab.upset = nil, time.Now()
	s.tab.inputs.forget()
	s.tab.removeChildren(s.root)
	s.browser.conn.Fail(s.id, errCrashed())
	s.tab.space.notify("crash", "the page in tab %s crashed; reload() brings it back", s.tab.id)
}

func (s *session) recovered(proto.Empty) { s.root.crashed = false }

func errCrashed() error {
	return wire.Errorf(wire.PageError, "the tab has crashed").WithHint("Call reload(), or closeTab().")
}

// awaitSetUp returns once the session's domains are enabled.
func (s *session) awaitSetUp(ctx context.Context) error { return s.setUp.Wait(ctx, nil) }
