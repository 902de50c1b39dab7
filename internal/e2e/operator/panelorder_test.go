package operator

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

// Each field of these pages is 100 pixels below the last. A page stalls at the event that its query names.
const (
	stallScript = `<style>body > * { position: fixed; left: 0; width: 200px; height: 50px; margin: 0; border: 0 }</style>
<script>addEventListener(location.search.slice(1), () => {
	const request = new XMLHttpRequest();
	request.open('GET', '/stall', false);
	request.send();
}, { once: true })</script>`
	outerFields = stallScript + `<input id=outer style="top: 0" onmouseup="this.title += 'up '" oninput="history.replaceState(null, '', '#typed-' + value)">
<iframe style="top: 100px"></iframe>
<button style="top: 200px" onmousedown="outer.value = confirm('Sure?')">ask</button>
<script>document.querySelector('iframe').src = '{{other}}inner.html?' + location.hash.slice(1)</script>
<script>new EventSource('/leave').onmessage = () => { location = 'inner.html' }</script>`
	innerField = stallScript + `<input id=inner style="top: 0">`
)

// liveInput is the user's input to one tab, sent as fast as the panel's socket accepts it.
type liveInput struct {
	harness.PanelSocket
	tab, space string
	// address is the page's URL, and leave makes the page navigate away by itself.
	address string
	leave   func()
}

func (p liveInput) input(fields string, args ...any) {
	p.T.Helper()
	p.Send(`{"do": "input", "tab": %s, "input": {%s}}`, p.tab, fmt.Sprintf(fields, args...))
}

func (p liveInput) click(y int) {
	p.T.Helper()
	p.input(`"kind": "mousePressed", "x": 20, "y": %d, "button": "left", "buttons": 1, "clicks": 1`, y)
	p.input(`"kind": "mouseReleased", "x": 20, "y": %d, "button": "left", "clicks": 1`, y)
}

func (p liveInput) press(key, text string, keyCode int) {
	p.T.Helper()
	p.input(`"kind": "keyDown", "key": %q, "text": %q, "keyCode": %d`, key, text, keyCode)
	p.input(`"kind": "keyUp", "key": %q, "keyCode": %d`, key, keyCode)
}

// problems waits until the daemon has handled all earlier commands, and returns the errors that it reported.
func (p liveInput) problems() (all string) {
	p.T.Helper()
	p.Send(`{"do": "dance"}`)
	for next := p.NextProblem(); !strings.Contains(next, "dance"); next = p.NextProblem() {
		all += next
	}
	return all
}

func (p liveInput) flush() {
	p.T.Helper()
	if problems := p.problems(); problems != "" {
		p.T.Fatal(problems)
	}
}

func (p liveInput) giveBack() {
	p.T.Helper()
	p.Send(`{"do": "giveBack", "space": %s}`, p.space)
	p.flush()
}

func TestLiveInputKeepsItsOrder(t *testing.T) {
	t.Parallel()
	h := harness.SharedHome()
	host, key := harness.SplitPanelLink(t, h.PanelLink(t))
	// start leaves the focus in the outer field. stalled waits until the page has stalled, and returns what ends that.
	start := func(t *testing.T, stalls string) (a *harness.Agent, p liveInput, stalled func() (resume func())) {
		s := harness.Serve(t, map[string]string{"outer.html": outerFields, "inner.html": innerField})
		arrived, resumed := make(chan struct{}, 1), make(chan struct{})
		s.Mux.HandleFunc("/stall", func(_ http.ResponseWriter, r *http.Request) {
			// A page may stall more than once.
			select {
			case arrived <- struct{}{}:
			default:
			}
			select {
			case <-resumed:
			case <-r.Context().Done():
			}
		})
		left := make(chan struct{})
		p.address, p.leave = s.Base+"outer.html"+stalls, func() { close(left) }
		s.Mux.HandleFunc("/leave", func(w http.ResponseWriter, _ *http.Request) {
			select {
			case <-left:
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprint(w, "data: now\n\n")
			case <-t.Context().Done():
			}
		})
		a = h.Agent(t)
		p.tab = a.MustRun(fmt.Sprintf("await gotoAndWait(%q); await hover('#inner'); await click('#outer'); return (await currentTab()).targetId", p.address))
		p.space = a.MustRun(fmt.Sprintf("return (await useOrCreateTaskSpace(%q)).id", a.Space))
		var err error
		if p.PanelSocket, err = harness.DialPanel(t, host, "http://"+host, key); err != nil {
			t.Fatal(err)
		}
		p.Send(`{"do": "take", "space": %s}`, p.space)
		return a, p, func() func() {
			p.flush()
			harness.Eventually(t, "the page stalls", func() bool { return len(arrived) == 1 })
			return func() { close(resumed) }
		}
	}
	const values = "return [await getText('#outer'), await getText('#inner')]"

	t.Run("keys and text follow a click into another site's frame", func(t *testing.T) {
		a, p, stalled := start(t, "#mousedown")
		p.click(120)
		p.press("q", "q", 81)
		p.input(`"kind": "text", "text": "pasted"`)
		stalled()()
		p.giveBack()
		a.Prints(values, `["","qpasted"]`)
	})

	t.Run("a click follows the keys before it", func(t *testing.T) {
		a, p, stalled := start(t, "?keydown")
		p.press("a", "a", 65)
		p.press("b", "b", 66)
		p.click(120)
		p.press("c", "c", 67)
		p.click(20)
		p.press("End", "", 35)
		p.press("d", "d", 68)
		stalled()()
		p.giveBack()
		a.Prints(values, `["abd","c"]`)
	})

	t.Run("keys follow a Tab into the frame", func(t *testing.T) {
		a, p, stalled := start(t, "?keydown")
		p.press("Tab", "", 9)
		p.press("q", "q", 81)
		stalled()()
		p.giveBack()
		a.Prints(values, `["","q"]`)
	})

	t.Run("a dialog's answer doesn't wait for the click that opened it", func(t *testing.T) {
		a, p, _ := start(t, "")
		p.click(220)
		p.WaitFor("Sure?")
		p.input(`"kind": "acceptDialog"`)
		p.giveBack()
		a.Prints(values, `["true",""]`)
	})

	t.Run("clicks behind a dialog are not kept for later", func(t *testing.T) {
		a, p, _ := start(t, "")
		p.click(220)
		p.click(220)
		p.WaitFor("Sure?")
		p.click(220)
		p.input(`"kind": "acceptDialog"`)
		p.click(120)
		p.input(`"kind": "text", "text": "after"`)
		p.giveBack()
		a.Prints(values, `["true","after"]`)
	})

	t.Run("what waits doesn't reach the next page", func(t *testing.T) {
		a, p, stalled := start(t, "#mousedown")
		p.click(120)
		for range 20 {
			p.click(20)
			p.input(`"kind": "text", "text": "secret"`)
		}
		defer stalled()()
		p.leave()
		p.WaitFor("/inner.html")
		p.giveBack()
		a.Prints("return [await getText('#inner')]", `[""]`)
	})

	t.Run("a button is released though the rest is dropped", func(t *testing.T) {
		a, p, stalled := start(t, "?keydown")
		p.input(`"kind": "mousePressed", "x": 20, "y": 20, "button": "left", "buttons": 1, "clicks": 1`)
		p.press("Shift", "", 16)
		p.input(`"kind": "mouseReleased", "x": 20, "y": 20, "button": "left", "clicks": 1`)
		p.input(`"kind": "text", "text": "dropped"`)
		resume := stalled()
		p.input(`"kind": "go", "text": %q`, p.address+"#further")
		p.flush()
		resume()
		p.giveBack()
		a.Prints("return waitForElement('[title=\"up up \"]')", "true")
		a.Prints(values, `["",""]`)
	})

	t.Run("a frame that hangs doesn't stop input to the rest of the page", func(t *testing.T) {
		_, p, stalled := start(t, "#mousedown")
		p.click(120)
		defer stalled()()
		p.click(20)
		p.input(`"kind": "text", "text": "on"`)
		p.WaitFor("#typed-on")
	})

	t.Run("a moving pointer doesn't fill the queue", func(t *testing.T) {
		_, p, stalled := start(t, "?keydown")
		p.press("a", "a", 65)
		defer stalled()()
		for x := range 1500 {
			p.input(`"kind": "mouseMoved", "x": %d, "y": 20`, x%200)
		}
		p.flush()
	})

	t.Run("a page that hangs fills the queue, and a reload empties it", func(t *testing.T) {
		_, p, stalled := start(t, "?keydown")
		p.input(`"kind": "keyDown", "key": "Shift", "keyCode": 16`)
		defer stalled()()
		for range 600 {
			p.press("b", "b", 66)
		}
		harness.Contains(t, p.problems(), "isn't taking input", "reload")
		// A full queue still takes the release of a key that is down.
		p.input(`"kind": "keyUp", "key": "Shift", "keyCode": 16`)
		p.flush()
		p.input(`"kind": "reload"`)
		for range 100 {
			p.press("c", "c", 67)
		}
		p.flush()
	})

	t.Run("a page that hangs can be given back, and gets no input after that", func(t *testing.T) {
		a, p, stalled := start(t, "?keydown")
		p.press("a", "a", 65)
		resume := stalled()
		for range 20 {
			p.input(`"kind": "text", "text": "b"`)
		}
		p.giveBack()
		resume()
		// One more is sent, unanswered, for each 5 seconds that the page hung.
		typed := a.MustRun("await typeText('the agent types on'); cliLog(await getText('#outer'))")
		if !regexp.MustCompile(`^[ab]{1,5}the agent types on$`).MatchString(typed) {
			t.Errorf("the field has %q", typed)
		}
	})
}
