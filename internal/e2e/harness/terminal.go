package harness

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
)

// SyncBuffer is output that a test reads while a process writes it.
type SyncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *SyncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *SyncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// Terminal is a command on a pseudo-terminal, at which the test types.
type Terminal struct {
	t       *testing.T
	command *exec.Cmd
	keys    *os.File
	Shown   SyncBuffer
	// read is how much of Shown the calls of Expect have consumed.
	read int
}

// StartOnTerminal starts a command, which ends with the test at the latest.
func StartOnTerminal(t *testing.T, command *exec.Cmd) *Terminal {
	t.Helper()
	keys, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	s := &Terminal{t: t, command: command, keys: keys}
	go func() { _, _ = io.Copy(&s.Shown, keys) }()
	t.Cleanup(func() {
		_ = command.Process.Kill()
		keys.Close()
		if t.Failed() {
			t.Logf("the screen:\n%s", &s.Shown)
		}
	})
	return s
}

// Expect waits for text to appear after the last text that was expected.
func (s *Terminal) Expect(text string) {
	s.t.Helper()
	Eventually(s.t, "the screen shows "+text, func() bool {
		at := strings.Index(s.Shown.String()[s.read:], text)
		if at >= 0 {
			s.read += at + len(text)
		}
		return at >= 0
	})
}

// Press types keys, and waits for the text that they should cause.
func (s *Terminal) Press(keys, thenExpect string) {
	s.t.Helper()
	if _, err := s.keys.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	s.Expect(thenExpect)
}

// WantExit waits for the command to end, and checks its exit status.
func (s *Terminal) WantExit(status int) {
	s.t.Helper()
	if _ = s.command.Wait(); s.command.ProcessState.ExitCode() != status {
		s.t.Errorf("it ended with %v", s.command.ProcessState)
	}
}
