// Package x11 keeps a browser's window from taking the keyboard focus. A browser activates its window for each popup,
// and CDP has no way to prevent that.
package x11

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

const pollInterval = 10 * time.Millisecond

// Window is a top-level window on a display.
type Window struct {
	display string
	id      xproto.Window
}

// Find waits for a window whose title contains the given text.
func Find(ctx context.Context, display, title string) (*Window, error) {
	found := &Window{display: display}
	err := connected(ctx, display, func(conn *xgb.Conn) error {
		for ; ctx.Err() == nil; time.Sleep(pollInterval) {
			clients, err := property(conn, xproto.Setup(conn).DefaultScreen(conn).Root, "_NET_CLIENT_LIST")
			if err != nil {
				return err
			}
			for ; len(clients) >= 4; clients = clients[4:] {
				found.id = xproto.Window(xgb.Get32(clients))
				if name, _ := property(conn, found.id, "_NET_WM_NAME"); bytes.Contains(name, []byte(title)) {
					return nil
				}
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// AcceptKeyboard tells the window manager whether it may give the window the keyboard focus. The pointer works either
// way. It does nothing for a nil Window.
func (w *Window) AcceptKeyboard(ctx context.Context, accept bool) error {
	if w == nil {
		return nil
	}
	// WM_HINTS is nine words. The first has flags that say which others are set, and the second is the input hint.
	const words, inputFlag = 9, 1
	return connected(ctx, w.display, func(conn *xgb.Conn) error {
		hints := make([]byte, 4*words)
		current, _ := property(conn, w.id, "WM_HINTS")
		copy(hints, current)
		input := uint32(0)
		if accept {
			input = 1
		}
		xgb.Put32(hints, xgb.Get32(hints)|inputFlag)
		xgb.Put32(hints[4:], input)
		return xproto.ChangePropertyChecked(conn, xproto.PropModeReplace, w.id, xproto.AtomWmHints, xproto.AtomWmHints, 32, words, hints).Check()
	})
}

// AwaitTitleWithout waits until the window's title no longer contains text, or ctx ends.
func (w *Window) AwaitTitleWithout(ctx context.Context, text string) {
	if w == nil {
		return
	}
	_ = connected(ctx, w.display, func(conn *xgb.Conn) error {
		for ; ctx.Err() == nil; time.Sleep(pollInterval) {
			if name, err := property(conn, w.id, "_NET_WM_NAME"); !bytes.Contains(name, []byte(text)) {
				return err
			}
		}
		return ctx.Err()
	})
}

// connected calls work with a new connection to the display. It returns when ctx ends, even if the display doesn't
// respond.
func connected(ctx context.Context, display string, work func(*xgb.Conn) error) error {
	done := make(chan error, 1)
	go func() {
		conn, err := xgb.NewConnDisplay(display)
		if err == nil {
			defer conn.Close()
			err = work(conn)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func property(conn *xgb.Conn, window xproto.Window, name string) ([]byte, error) {
	const maxWords = 1 << 12
	atom, err := xproto.InternAtom(conn, false, uint16(len(name)), name).Reply()
	if atom == nil {
		return nil, errors.Join(errors.New("the display has no atom "+name), err)
	}
	reply, err := xproto.GetProperty(conn, false, window, atom.Atom, xproto.GetPropertyTypeAny, 0, maxWords).Reply()
	if reply == nil || reply.Type == xproto.AtomNone {
		return nil, errors.Join(errors.New("the window has no "+name), err)
	}
	return reply.Value, nil
}
