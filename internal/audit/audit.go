// Package audit keeps the append-only log of what runs did and what was refused. The log is JSON Lines in rotated
// files, which any process may write or read.
package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"run-browser/internal/wire"
)

const (
	formatVersion = 1
	currentName   = "audit.jsonl"
	rotatedFormat = "audit-%08d.jsonl"
	// maxField limits each text field of an entry, in bytes.
	maxField = 500
)

// Kind says what an entry is about.
type Kind string

// The kinds.
const (
	KindRun    Kind = "run"    // a script started or ended
	KindAction Kind = "action" // a helper acted; see Effect
	KindDenial Kind = "denial" // the policy refused something; see Rule
	KindAsk    Kind = "ask"    // a call needs the user's approval; see Ask
	KindLogin  Kind = "login"  // a login or a password was lent, used or returned
	KindPerson Kind = "person" // the user answered an approval request, or took or returned control

	KindPage    Kind = "page"    // a space with a login opened a page of Origin
	KindRequest Kind = "request" // a writing request was sent; Target is its host, and Detail its method
	KindFile    Kind = "file"    // the file at Target was written or downloaded
)

// Entry is one line of the log. No field may contain a secret or typed text.
type Entry struct {
	// Version is set by Append, as is Time if it is zero.
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`
	// Run is the id that the entries of one script share.
	Run    string `json:"run,omitempty"`
	Space  string `json:"space,omitempty"`
	Helper string `json:"helper,omitempty"`
	// Logins are the sites that the space was signed in to, separated by commas.
	Logins string `json:"logins,omitempty"`
	// Origin has no path or query, because those may contain secrets.
	Origin string `json:"origin,omitempty"`
	// Target is the control, file, host or site that was acted on.
	Target string      `json:"target,omitempty"`
	Effect wire.Effect `json:"effect,omitempty"`
	Code   wire.Code   `json:"code,omitempty"`
	Rule   string      `json:"rule,omitempty"`
	Ask    string      `json:"ask,omitempty"`
	// Detail is a word or two, such as "start" or "approved".
	Detail string `json:"detail,omitempty"`
}

// Log appends to the log in one folder. It keeps no file open between calls, and is safe for any number of goroutines
// and processes.
type Log struct {
	dir string
	// A file is rotated at maxSize bytes, and keep rotated files are kept.
	maxSize int64
	keep    int
	mu      sync.Mutex
}

// New returns the log in dir. Append creates the folder if necessary.
func New(dir string) *Log { return &Log{dir: dir, maxSize: 8 << 20, keep: 7} }

// Append writes one entry. The entry survives a crash of the process, but not always a power cut.
func (l *Log) Append(e Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e.Version, e.Time = formatVersion, e.Time.UTC()
	for _, field := range []*string{&e.Run, &e.Space, &e.Logins, &e.Helper, &e.Origin, &e.Target, &e.Rule, &e.Ask, &e.Detail} {
		*field = clip(*field)
	}
	line, err := wire.Marshal(e)
	for written := false; err == nil && !written; {
		written, err = l.tryAppend(append(line, '\n'))
	}
	if err != nil {
		return fmt.Errorf("the audit log can't be written: %w", err)
	}
	return nil
}

func clip(text string) string {
	if len(text) <= maxField {
		return text
	}
	return strings.ToValidUTF8(text[:maxField], "") + "…"
}

// tryAppend writes nothing if the file was rotated, here or by another process.
func (l *Log) tryAppend(line []byte) (written bool, err error) {
	path := filepath.Join(l.dir, currentName)
	const flags = os.O_RDWR | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(l.dir, 0o700) == nil {
		file, err = os.OpenFile(path, flags, 0o600)
	}
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return false, err
	}
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	if named, _ := os.Stat(path); !os.SameFile(info, named) {
		return false, nil
	}
	if info.Size() >= l.maxSize {
		return false, l.rotate()
	}
	if last := []byte{0}; info.Size() > 0 {
		if _, err := file.ReadAt(last, info.Size()-1); err != nil || last[0] != '\n' {
			line = slices.Concat([]byte("\n"), line) // End an incomplete line first.
		}
	}
	if _, err = file.Write(line); err != nil {
		// On a full disk a part of the line may have been written.
		_ = file.Truncate(info.Size())
	}
	return true, err
}

// rotate gives each rotated file a higher number than the last, so that no file is renamed twice while a reader looks
// for it.
func (l *Log) rotate() error {
	numbers, err := rotated(l.dir)
	if err != nil {
		return err
	}
	numbers = append(numbers, slices.Max(append(numbers, 0))+1)
	if err := os.Rename(filepath.Join(l.dir, currentName), rotatedPath(l.dir, numbers[len(numbers)-1])); err != nil {
		return err
	}
	for _, number := range numbers[:max(0, len(numbers)-l.keep)] {
		_ = os.Remove(rotatedPath(l.dir, number)) // the next rotation tries again
	}
	return nil
}

func rotatedPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf(rotatedFormat, number))
}

// rotated returns the numbers of the rotated files, oldest first.
func rotated(dir string) ([]int, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, file := range files {
		var number int
		if _, err := fmt.Sscanf(file.Name(), rotatedFormat, &number); err == nil && file.Name() == fmt.Sprintf(rotatedFormat, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}
