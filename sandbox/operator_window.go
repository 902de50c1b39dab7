package sandbox

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/x11"
)

// window is a space's window on a desktop. Input to a window's front tab takes
// the desktop's keyboard, so the pages work behind a tab of ours, the desk.
type window struct {
	// changing is held while a tab is opened in it, or brought to its front.
	changing   ctxMutex
	controlTab *controlTab
	// expectsControlTab says that the next new page is the desk.
	expectsControlTab bool
	// display is the X display, if the window is on one, and native the window there.
	display string
	native  *x11.Window
}

// windowTimeout bounds each step of arranging a window, none of which a script depends on.
const windowTimeout = 5 * time.Second

func (sp *space) onDesktopLocked() bool { return sp.browser != nil && !sp.browser.headless }

// createTab asks the browser for a blank tab, without taking the keyboard.
func (r *Run) createTab(ctx context.Context, sp *space, b *browser, in proto.BrowserContextID) (target.CreateTargetResult, error) {
	params := target.CreateTargetParams{URL: blankURL, BrowserContextID: in}
	if b.headless {
		// A window of its own keeps a tab's animation frames coming.
		params.NewWindow = new(true)
		return browserCall(context.WithoutCancel(ctx), b, target.CreateTarget, params)
	}
	w := &sp.window
	if err := w.changing.acquire(ctx); err != nil {
		return target.CreateTargetResult{}, err
	}
	defer w.changing.release()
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

// ensureControlTab opens the desk, and the window if there is none. Its caller holds window.changing.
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

// findNativeWindow knows the window by a title that no other has.
func (sp *space) findNativeWindow(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	w, mark := &sp.window, rand.Text()
	setMark := func(mark string) (held bool) {
		defer sp.sandbox.lock()()
		w.controlTab.renderLocked(mark)
		return sp.takeover != nil
	}
	setMark(mark)
	// Without it, only a popup can take the keyboard.
	w.native, _ = x11.Find(ctx, w.display, mark)
	_ = w.native.AcceptKeyboard(ctx, setMark(""))
}

// enableWindowLocked sets up a page that lies behind the desk.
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

// arrangeWindowLocked puts in front what the space's owner needs: for a person the
// current page, unless they want the desk. It returns at once.
func (sp *space) arrangeWindowLocked(wantsDesk bool) {
	s, w := sp.sandbox, &sp.window
	if !sp.onDesktopLocked() || s.closed {
		return
	}
	b, in := sp.browser, sp.context
	s.background.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), windowTimeout)
		defer cancel()
		if w.changing.acquire(ctx) != nil {
			return
		}
		defer w.changing.release()
		if sp.ensureControlTab(ctx, b, in) != nil {
			return
		}
		unlock := s.lock()
		held, invited := sp.takeover != nil, sp.takeover != nil && sp.takeover.present
		var front target.ID
		if held && !wantsDesk && sp.current != nil {
			front = sp.current.id
		} else if w.controlTab != nil {
			front = w.controlTab.id
		}
		unlock()
		// A person who hasn't come yet may be typing elsewhere: the window rises, and waits for their click.
		_ = w.native.AcceptKeyboard(ctx, invited)
		_, _ = browserCall(ctx, b, target.ActivateTarget, target.ActivateTargetParams{TargetID: front})
		if held && !invited {
			// Once the desk's title has gone, the window manager has had the browser's request.
			if !wantsDesk {
				rising, cancel := context.WithTimeout(ctx, windowTimeout/2)
				defer cancel()
				w.native.AwaitTitleWithout(rising, ": "+sp.name+" - ")
			}
			_ = w.native.AcceptKeyboard(ctx, true)
		}
	})
}
