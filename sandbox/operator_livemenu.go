package sandbox

import (
	"context"
	_ "embed"
	"time"

	"run-browser/internal/plain"
	"run-browser/sandbox/internal/cdp"
)

//go:embed page/menu.js
var menuScript string

// MenuOption is an option of a page's open <select>.
type MenuOption struct {
	Index    int    `json:"index"`
	Label    string `json:"label"`
	Group    string `json:"group,omitempty"`
	Selected bool   `json:"selected"`
}

// menu is the result of looking for an open <select> after one of the user's inputs.
type menu struct {
	// takeover is the one during which it was opened, and document contains the <select>.
	takeover *takeover
	document *document
	options  []MenuOption
}

func (t *tab) openMenuLocked() []MenuOption {
	if m := t.live.menu; m != nil && m.takeover == t.space.takeover && m.document != nil && !m.document.gone {
		return m.options
	}
	return nil
}

// findMenuLocked looks for an open <select> in each frame, once the page has received the input.
func (t *tab) findMenuLocked(input *cdp.Pending) {
	s, found := t.space.sandbox, &menu{takeover: t.space.takeover}
	t.live.menu = found
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if input.Wait(ctx, nil) != nil {
			return
		}
		looks := map[*document]*cdp.Pending{}
		unlock := s.lock()
		for _, f := range t.frames {
			if f.document != nil && t.live.menu == found {
				looks[f.document] = f.document.unchecked().CallFunction(menuScript, nil)
			}
		}
		unlock()
		for d, look := range looks {
			options, err := cdp.ValueOf[[]MenuOption](ctx, look)
			if err != nil || len(options) == 0 {
				continue
			}
			for i := range options {
				options[i].Label, options[i].Group = plain.Line(options[i].Label, 200), plain.Line(options[i].Group, 200)
			}
			defer s.lock()()
			found.document, found.options = d, options
			return
		}
	}()
}

// chooseInMenuLocked closes the tab's open <select> with the chosen option.
func (t *tab) chooseInMenuLocked(choice LiveInput) error {
	if t.openMenuLocked() == nil {
		return nil
	}
	d := t.live.menu.document
	t.live.menu = nil
	return t.queueInputLocked(choice, func() func(context.Context) {
		return untilAnswered(d.unchecked().CallFunction(menuScript, choice.Index))
	})
}
