package sandbox

import (
	"context"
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
	"run-browser/sandbox/internal/certificate"
	"run-browser/sandbox/internal/emulate"
	"run-browser/sandbox/internal/tablog"
	"run-browser/sandbox/internal/targets"
)

const (
	// worldName names the isolated world in which the helpers' page code runs.
	worldName = "run-browser"
	// reportBinding is the function that the page code calls to send us a message.
	reportBinding = "report"
)

// session is a CDP session on a tab, or on one of its out-of-process iframes.
type session struct {
	id      string
	browser *browser
	tab     *tab
	root    *frame
	// setUp is the last of the commands that set up the session.
	setUp *cdp.Pending
	// rejected maps each method that the browser rejected in sendWithRetryLocked to a function that sends it again.
	rejected     map[string]func()
	interception interception
	// uncached is true while the browser's cache is off for the space's mocks.
	uncached     bool
	emulation    emulate.Applied
	certificates certificate.Watch
	dead         bool
}

// sendInternal sends one of the sandbox's own commands, which no script can influence.
func sendInternal[P, R any](s *session, method proto.Command[P, R], params P) *cdp.Pending {
	return s.browser.conn.Send(s.id, method.Method, params)
}

// unchecked returns the session for an internal package, whose commands no script can influence.
func (s *session) unchecked() cdp.Session { return cdp.SessionOf(s.browser.conn, s.id) }

// attachedLocked adopts a new tab, frame or worker of a space. The target is paused until it is set up, so that none of
// its requests or scripts runs before that.
func (b *browser) attachedLocked(event target.EventAttachedToTarget) {
	info := event.TargetInfo
	s := &session{id: string(event.SessionID), browser: b}
	sp := b.spaceOfLocked(info)
	switch {
	case sp != nil && info.Type == "page":
		if b.loanForLocked(info) == nil && sp.adoptControlTabLocked(s, info) {
			return
		}
		// NewTab has already checked the limits for the tabs that it opens.
		if err := sp.checkTabLimitLocked(0); err != nil && (info.OpenerID != "" || sp.opening == 0 || len(sp.tabs) >= maxTabs) {
			b.rejectTargetLocked(info.TargetID, s.id)
			sp.notifyLocked("popup", "closed, because %s", err.Message)
			return
		}
		sp.addTabLocked(s, info)
	case sp != nil && info.Type == "iframe" && sp.frameLocked(info.ParentFrameID) != nil:
		parent := sp.frameLocked(info.ParentFrameID)
		s.tab = parent.tab
		s.root = s.tab.ensureFrameLocked(proto.FrameID(info.TargetID), parent)
	case sp != nil && (info.Type == targets.SharedWorker || info.Type == targets.ServiceWorker):
		b.attachWorkerLocked(sp, s.id)
		return
	case sp == nil && b.contexts != nil && b.contexts.Keep(event):
		return
	case targets.IsPageThread(info.Type):
		sendInternal(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
		return
	case sp != nil:
		// A frame whose parent is gone stays paused.
		return
	default:
		targets.ResumeAndDetach(b.conn, event.SessionID)
		return
	}
	b.sessions[s.id] = s
	s.tab.sessions = append(s.tab.sessions, s)
	s.root.session = s
	s.startLocked(event.WaitingForDebugger)
	sp.broadcastLocked()
}

// rejectTargetLocked closes a new, paused target. It must be resumed to close, so its requests fail until it has.
func (b *browser) rejectTargetLocked(id target.ID, session string) {
	b.overLimit[id] = true
	targets.CloseThen(b.session(), id, func() {
		defer b.sandbox.lock()()
		delete(b.overLimit, id)
	})
	b.conn.Send(session, runtime.CommandRunIfWaitingForDebugger, proto.Empty{})
}

func (s *session) enableLocked() {
	s.interceptLocked()
	sendInternal(s, inspector.Enable, proto.Empty{})
	sendInternal(s, page.Enable, page.EnableParams{})
	// In a tab opened by Ctrl-click, the page may commit before its process has our session, and then no event reports
	// it.
	s.loadFrameTreeLocked(func() {})
	s.enableNetworkLocked()
	sendInternal(s, runtime.Enable, proto.Empty{})
	sendInternal(s, log.Enable, proto.Empty{})
	sendInternal(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: worldName})
	sendInternal(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: s.browser.sandbox.options.WorldScript, WorldName: worldName, RunImmediately: new(true),
	})
	s.lendSessionStorageLocked(s.tab.space.logins.All()...)
	s.interceptChoosersLocked()
	sendInternal(s, target.SetAutoAttach, targets.AutoAttachChildren())
	if s.root == s.tab.main {
		sendInternal(s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	}
	s.emulateLocked()
	s.watchCertificatesLocked()
	s.enableWindowLocked()
	s.setUp = sendInternal(s, runtime.RunIfWaitingForDebugger, proto.Empty{})
}

func (s *session) enableNetworkLocked() {
	const responseBuffer = 32 << 20
	sendInternal(s, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(responseBuffer)), MaxPostDataSize: new(int64(tablog.MaxPostData))})
}

func (b *browser) detachedLocked(event target.EventDetachedFromTarget) {
	b.workerDetachedLocked(event)
	b.forgetPageWorkersLocked(string(event.SessionID))
	s := b.sessions[string(event.SessionID)]
	if s == nil {
		b.controlTabOfLocked(string(event.SessionID)).closedLocked()
		return
	}
	if s.root == s.tab.main {
		s.tab.noteClosingLocked()
		s.tab.closeLocked(tabClosed(s.tab))
	} else {
		s.endLocked(ErrInterrupted)
		// The frame may have moved back into its parent's process.
		if s.root.session == s {
			s.root.session = s.root.parent.session
		}
	}
	s.tab.space.reviewPausedLocked()
	s.tab.space.broadcastLocked()
}

// endLocked forgets the session, and fails its pending commands.
func (s *session) endLocked(cause error) {
	s.dead = true
	delete(s.browser.sessions, s.id)
	s.browser.forgetPageWorkersLocked(s.id)
	s.tab.sessions = without(s.tab.sessions, s)
	s.contextsClearedLocked(proto.Empty{})
	s.browser.conn.Fail(s.id, cause)
}

// crashedLocked fails the pending commands, because a crashed renderer never answers.
func (s *session) crashedLocked(proto.Empty) {
	s.contextsClearedLocked(proto.Empty{})
	s.root.crashed = true
	s.noteAbortedLocked(s.root)
	s.root.navigation = navigation{}
	if s.root != s.tab.main {
		s.browser.conn.Fail(s.id, ErrInterrupted)
		return
	}
	s.tab.dialog, s.tab.interruptedAt = nil, time.Now()
	s.tab.inputs.Forget()
	s.tab.removeChildrenLocked(s.root)
	s.browser.conn.Fail(s.id, errCrashed())
	s.tab.space.notifyLocked("crash", "the page in tab %s crashed; reload() loads it again", s.tab.id)
}

func (s *session) recoveredLocked(proto.Empty) { s.root.crashed = false }

func errCrashed() error {
	return wire.Errorf(wire.PageError, "the tab has crashed").WithHint("Call reload(), or closeTab().")
}

// awaitSetUp returns once the session's domains are enabled.
func (s *session) awaitSetUp(ctx context.Context) error { return s.setUp.Wait(ctx, nil) }
