package sandbox

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/ctxsync"
	"run-browser/sandbox/internal/x11"
)

// window is a space's window on a desktop. Input to a window's front tab takes the desktop's keyboard focus, so the
// space's pages work behind our own control tab.
type window struct {
	// changing is locked while a tab is being opened in the window or brought to its front.
	changing   ctxsync.Mutex
	controlTab *controlTab
	// expectsControlTab is true if the next new page is the control tab.
	expectsControlTab bool
	// display is the window's X display, if it has one, and native is the window on that display.
	display string
	native  *x11.Window
}

// windowTimeout limits each step of arranging a window. No script depends on any of them.
const windowTimeout = 5 * time.Second

func (sp *space) onDesktopLocked() bool { return sp.browser != nil && !sp.browser.headless }

// createTab asks the browser for a blank tab, without taking the keyboard focus.
func (r *Run) createTab(ctx context.Context, sp *space, b *browser, in proto.BrowserContextID) (target.CreateTargetResult, error) {
	params := target.CreateTargetParams{URL: blankURL, BrowserContextID: in}
	if id := sp.adoptSparePage(b); id != "" {
		return target.CreateTargetResult{TargetID: id}, nil
	}
	if b.headless {
		// A tab keeps getting animation frames if it has a window of its own.
		params.NewWindow = new(true)
		return browserCall(context.WithoutCancel(ctx), b, target.CreateTarget, params)
	}
	w := &sp.window
	if err := w.changing.Acquire(ctx); err != nil {
		return target.CreateTargetResult{}, err
	}
	defer w.changing.Release()
	if env := r.options.Env; env.Get("WAYLAND_DISPLAY") == "" {
		w.display = env.Get("DISPLAY")
	}
	ctx = context.WithoutCancel(ctx)
	if err := sp.ensureControlTab(ctx, b, in); err != nil {
		return target.CreateTargetResult{}, err
	}
	params.Background = new(true)
	return browserCall(ctx, b, target.CreateTarget, params)
}

// adoptSparePage makes the space's spare page a tab, and returns its id, or "" if there is none.
func (sp *space) adoptSparePage(b *browser) target.ID {
	defer sp.sandbox.lock()()
	attached := sp.sparePage
	if attached == nil || sp.browser != b {
		return ""
	}
	sp.sparePage = nil
	b.attachedLocked(*attached)
	return attached.TargetInfo.TargetID
}

// ensureControlTab opens the control tab, and the window if there is none. The caller must have locked window.changing.
func (sp *space) ensureControlTab(ctx context.Context, b *browser, in proto.BrowserContextID) error {
	w := &sp.window
	unlock := sp.sandbox.lock()
	if w.controlTab != nil && w.controlTab.browser == b && w.controlTab.context == in {
		unlock()
		return nil
	}
	newWindow := !slices.ContainsFunc(sp.tabs, func(t *tab) bool { return t.loan == nil })
	w.controlTab, w.expectsControlTab = nil, true
	unlock()
	defer func() {
		defer sp.sandbox.lock()()
		w.expectsControlTab = false
	}()
	_, err := browserCall(ctx, b, target.CreateTarget, target.CreateTargetParams{
		URL: blankURL, BrowserContextID: in, NewWindow: &newWindow, Background: new(true),
	})
	if err != nil {
		return err
	}
	ready, _ := sp.awaitFor(ctx, windowTimeout, func() bool { return sp.browser != b || w.controlTab != nil && w.controlTab.world != 0 })
	if ready && newWindow && w.display != "" {
		sp.findNativeWindow(ctx)
	}
	return nil
}

// findNativeWindow finds the X window by giving it a unique title for a moment.
func (sp *space) findNativeWindow(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	w, title := &sp.window, rand.Text()
	setTitle := func(title string) (userInControl bool) {
		defer sp.sandbox.lock()()
		w.controlTab.renderLocked(title)
		return sp.takeover != nil
	}
	setTitle(title)
	// If the window is not found, the only consequence is that a popup can take the keyboard focus.
	w.native, _ = x11.Find(ctx, w.display, title)
	_ = w.native.AcceptKeyboard(ctx, setTitle(""))
}

// enableWindowLocked sets up a page that is behind the control tab.
func (s *session) enableWindowLocked() {
	sp := s.tab.space
	if s.browser.headless || sp.window.controlTab == nil || s.tab.loan != nil {
		return
	}
	sendInternal(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: ownScript("popups.js")})
	if s.root != s.tab.main {
		return
	}
	s.tab.updateScreencastLocked()
	if sp.opening == 0 && sp.takeover == nil {
		// The browser has put a popup in front.
		sp.arrangeWindowLocked(false)
	}
}

// arrangeWindowLocked brings the right tab to the front, in the background. That is the current page if the user has
// control and has not asked for the control tab, and the control tab otherwise.
func (sp *space) arrangeWindowLocked(wantsControlTab bool) {
	s, w := sp.sandbox, &sp.window
	if !sp.onDesktopLocked() || s.closed {
		return
	}
	b, in := sp.browser, sp.context
	s.background.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), windowTimeout)
		defer cancel()
		if w.changing.Acquire(ctx) != nil {
			return
		}
		defer w.changing.Release()
		if sp.ensureControlTab(ctx, b, in) != nil {
			return
		}
		unlock := s.lock()
		userInControl, userPresent := sp.takeover != nil, sp.takeover != nil && sp.takeover.present
		var front target.ID
		if userInControl && !wantsControlTab && sp.current != nil {
			front = sp.current.id
		} else if w.controlTab != nil {
			front = w.controlTab.id
		}
		unlock()
		// A user who has not arrived yet may be typing elsewhere, so the window is raised but gets the focus only when
		// they click it.
		_ = w.native.AcceptKeyboard(ctx, userPresent)
		_, _ = browserCall(ctx, b, target.ActivateTarget, target.ActivateTargetParams{TargetID: front})
		if userInControl && !userPresent {
			// Once the control tab's title is gone, the window manager has received the browser's request.
			if !wantsControlTab {
				rising, cancel := context.WithTimeout(ctx, windowTimeout/2)
				defer cancel()
				w.native.AwaitTitleWithout(rising, ": "+sp.name+" - ")
			}
			_ = w.native.AcceptKeyboard(ctx, true)
		}
	})
}
