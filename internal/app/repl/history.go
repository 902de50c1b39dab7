package repl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	historyHeading = "run-browser history 1"
	historyLength  = 1000
)

// history is the lines typed so far, oldest first. It implements term.History.
type history struct {
	lines []string
	// file is nil if the lines aren't being saved.
	file *os.File
}

// openHistory always returns a usable history. An error explains why it won't be saved.
func openHistory(path string) (*history, error) {
	h := &history{}
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return h, err
	}
	if len(saved) > 0 {
		lines := strings.Split(strings.TrimSuffix(string(saved), "\n"), "\n")
		if lines[0] != historyHeading {
			return h, fmt.Errorf("%s has a format that this version can't read", path)
		}
		h.lines = lines[1:]
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return h, err
	}
	if len(saved) == 0 || len(h.lines) > 2*historyLength {
		h.lines = h.lines[max(len(h.lines)-historyLength, 0):]
		text := strings.Join(append([]string{historyHeading}, h.lines...), "\n") + "\n"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return h, err
		}
	}
	h.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return h, err
}

// Add doesn't save a line that starts with a space, as in a shell.
func (h *history) Add(line string) {
	if strings.TrimSpace(line) == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.lines = append(h.lines, line)
	if h.file != nil && !strings.HasPrefix(line, " ") {
		fmt.Fprintln(h.file, line)
	}
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(age int) string { return h.lines[len(h.lines)-1-age] }
