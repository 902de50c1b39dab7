package report

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// Stdout and Stderr are what every command prints to. They escape control codes, except that Stdout passes data to
// a pipe or a file unchanged. Exit reports a failed write to Stdout, so callers need not check each one.
var (
	Stdout = &Stream{out: os.Stdout, escape: term.IsTerminal(int(os.Stdout.Fd()))}
	Stderr = Escaping(os.Stderr)
)

// Stream is a writer that can escape control codes, and that remembers its first failure.
type Stream struct {
	out    io.Writer
	escape bool

	mu      sync.Mutex
	failure error
}

// Escaping returns a Stream that escapes control codes. Each write must consist of whole characters.
func Escaping(out io.Writer) *Stream { return &Stream{out: out, escape: true} }

// Write writes nothing more after a failure, so that the output never has a gap in the middle.
func (s *Stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return 0, s.failure
	}
	written := data
	if s.escape {
		written = []byte(plain.ForTerminal(string(data)))
	}
	if _, err := s.out.Write(written); err != nil {
		s.failure = wire.Errorf(wire.Limit, "the output is incomplete: %v", err).
			WithHint("The command did run, so check what it did before you repeat it.")
		return 0, s.failure
	}
	return len(data), nil
}

// Err returns the error of the first write that failed.
func (s *Stream) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}
