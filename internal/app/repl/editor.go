package repl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"
)

const ctrlC = 3

// errInterrupted is Ctrl-C at a prompt.
var errInterrupted = errors.New("interrupted")

// editor reads lines from a terminal. The terminal stays in raw mode throughout, so that keys typed while a line runs
// keep their meaning.
type editor struct {
	out      *os.File
	restore  func()
	keys     *keyboard
	history  *history
	names    []string
	terminal *term.Terminal
}

func openEditor(ctx context.Context, in, out *os.File, history *history, names []string) (*editor, error) {
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, err
	}
	e := &editor{out: out, history: history, names: names, keys: &keyboard{typed: make(chan byte, 64<<10), closed: ctx.Done()}}
	e.restore = func() { _ = term.Restore(int(in.Fd()), cooked) }
	e.reset()
	go e.keys.listen(in)
	return e, nil
}

// reset discards a half-typed line.
func (e *editor) reset() {
	e.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e.keys, e.out}, "")
	e.terminal.History, e.terminal.AutoCompleteCallback = e.history, e.complete
}

func (e *editor) readLine(prompt string) (string, error) {
	if width, height, err := term.GetSize(int(e.out.Fd())); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // If the terminal is broken, the read below fails too.
	}
	e.terminal.SetPrompt(prompt)
	line, err := e.terminal.ReadLine()
	switch {
	case errors.Is(err, errInterrupted):
		fmt.Fprint(e.out, "^C\r\n")
		e.reset()
	case errors.Is(err, io.EOF):
		fmt.Fprint(e.out, "\r\n")
	}
	return line, err
}

// Write shows text on the raw terminal.
func (e *editor) Write(text []byte) (int, error) { return e.terminal.Write(text) }

// complete extends the name before the cursor to the longest prefix that all matches share. If that adds nothing, it
// lists the matches.
func (e *editor) complete(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	before := line[:cursor]
	stem := strings.TrimRightFunc(before, isNameLetter)
	typed := before[len(stem):]
	addition := ""
	if typed == "" {
		addition = "  "
	} else if matches := e.matching(typed); len(matches) > 0 && !strings.HasSuffix(stem, ".") {
		if addition = commonPrefix(matches)[len(typed):]; addition == "" && len(matches) > 1 {
			fmt.Fprintln(e, strings.Join(matches, "  "))
		}
	}
	return before + addition + line[cursor:], cursor + len(addition), true
}

func (e *editor) matching(prefix string) []string {
	matches := slices.DeleteFunc(slices.Clone(e.names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.Sort(matches)
	return matches
}

func isNameLetter(letter rune) bool {
	return letter == '_' || letter == '$' || 'a' <= letter && letter <= 'z' || 'A' <= letter && letter <= 'Z' || '0' <= letter && letter <= '9'
}

func commonPrefix(sorted []string) string {
	prefix, last := sorted[0], sorted[len(sorted)-1]
	for !strings.HasPrefix(last, prefix) {
		prefix = prefix[:len(prefix)-1]
	}
	return prefix
}

// keyboard queues keys for the editor, except for a Ctrl-C that interrupts a running line.
type keyboard struct {
	typed  chan byte
	closed <-chan struct{}

	mu        sync.Mutex
	interrupt func()
}

// onInterrupt makes Ctrl-C call interrupt. If interrupt is nil, Ctrl-C goes to the editor.
func (k *keyboard) onInterrupt(interrupt func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.interrupt = interrupt
}

func (k *keyboard) listen(in io.Reader) {
	defer close(k.typed)
	for keys := bufio.NewReader(in); ; {
		key, err := keys.ReadByte()
		if err != nil {
			return
		}
		if key != ctrlC || !k.interruptLine() {
			k.typed <- key
		}
	}
}

// interruptLine interrupts the running line, if there is one. It also drops the keys typed ahead, so that the rest of a
// paste doesn't run.
func (k *keyboard) interruptLine() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.interrupt == nil {
		return false
	}
	for len(k.typed) > 0 {
		<-k.typed
	}
	k.interrupt()
	return true
}

// Read returns one key at a time, so that the editor never buffers keys past the end of its line.
func (k *keyboard) Read(p []byte) (int, error) {
	select {
	case key, ok := <-k.typed:
		if !ok {
			return 0, io.EOF
		}
		if key == ctrlC {
			return 0, errInterrupted
		}
		return copy(p, []byte{key}), nil
	case <-k.closed:
		return 0, io.EOF
	}
}
