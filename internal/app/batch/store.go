package batch

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"run-browser/internal/atomicfile"
	"run-browser/internal/wire"
)

// recorder records what happens to rows. It is safe for concurrent use.
type recorder interface {
	// acting records that the row may act. It returns once that record would survive a kill.
	acting(row int, args json.RawMessage) error
	finish(result) error
	close() error
}

// stream writes results to stdout. Such a batch can't be resumed.
type stream struct {
	mu  sync.Mutex
	out io.Writer
}

func (*stream) acting(int, json.RawMessage) error { return nil }
func (*stream) close() error                      { return nil }

func (s *stream) finish(r result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return writeLine(s.out, r)
}

// view is a format of the results file.
type view interface {
	// fit adds any columns that the result needs, and reports whether the start of the file must be rewritten.
	fit(result) bool
	start(io.Writer) error
	write(io.Writer, result) error
}

type jsonLines struct{}

func (jsonLines) fit(result) bool                   { return false }
func (jsonLines) start(io.Writer) error             { return nil }
func (jsonLines) write(w io.Writer, r result) error { return writeLine(w, r) }

func viewFor(path string) (view, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jsonl", ".ndjson":
		return jsonLines{}, nil
	case ".csv":
		return newTable(','), nil
	case ".tsv":
		return newTable('\t'), nil
	}
	return nil, wire.Errorf(wire.Usage, "--out %s has no known file extension.", path).WithHint("End the name in .jsonl, .csv or .tsv.")
}

// store records results in a file, and in the journal beside it.
type store struct {
	path    string
	mu      sync.Mutex
	journal *journal
	view    view
	file    *os.File
}

// openStore locks the journal, and reports whether it contains an earlier run to resume. If not, the store is empty and
// ready.
func openStore(b *Batch) (s *store, resumed bool, err error) {
	view, err := viewFor(b.Out)
	if err != nil {
		return nil, false, err
	}
	exists := hasContent(b.Out)
	if exists && !hasContent(JournalPath(b.Out)) {
		return nil, false, wire.Errorf(wire.Usage, "%s exists, and has no journal beside it to show that a batch wrote it.", b.Out).
			WithHint("Choose another --out, or move the file away.")
	}
	journal, err := lockJournal(JournalPath(b.Out))
	if err != nil {
		return nil, false, err
	}
	s = &store{path: b.Out, journal: journal, view: view}
	if resumed, err = s.begin(b, exists); err != nil {
		_ = s.close()
		return nil, false, err
	}
	return s, resumed, nil
}

func (s *store) begin(b *Batch, exists bool) (resumed bool, err error) {
	earlier, err := s.journal.header()
	switch {
	case err != nil:
		return false, err
	case earlier != nil && b.Resume && earlier.Shard != b.Shard:
		return false, wire.Errorf(wire.Usage, "%s contains shard %s, not %s.", b.Out, earlier.Shard, b.Shard).
			WithHint("Resume with the same --shard. Shards each need their own file, as in --out 'results-{shard}.jsonl'.")
	case earlier != nil && b.Resume:
		return true, nil
	case !b.Overwrite && (exists || earlier != nil && s.fileRemains()):
		return false, wire.Errorf(wire.Usage, "%s exists.", b.Out).
			WithHint("Pass --resume to continue that batch, --overwrite to run every row again, or choose another --out.")
	}
	if err := s.journal.restart(b.Shard); err != nil {
		return false, err
	}
	return false, s.rewrite(nil)
}

// fileRemains reports whether the results file exists. An empty one means that the batch was killed before its first
// result, so rows may have acted. A missing one means that the user deleted it to start again.
func (s *store) fileRemains() bool {
	_, err := os.Lstat(s.path)
	return !errors.Is(err, fs.ErrNotExist)
}

func hasContent(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && (info.Size() > 0 || !info.Mode().IsRegular())
}

func (s *store) acting(row int, args json.RawMessage) error {
	s.mu.Lock()
	err := s.journal.append(entry{Acting: &actingRow{row, args}})
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.journal.file.Sync()
}

func (s *store) finish(r result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.journal.append(entry{Result: &r}); err != nil {
		return err
	}
	if s.view.fit(r) {
		return s.rewrite(nil)
	}
	return s.view.write(s.file, r)
}

// rewrite replaces the results file atomically with the journal's results. If inspect isn't nil, it is called with the
// new file first.
func (s *store) rewrite(inspect func(draft *os.File) error) error {
	folder, err := os.OpenRoot(filepath.Dir(s.path))
	if err != nil {
		return err
	}
	defer folder.Close()
	name := filepath.Base(s.path)
	err = atomicfile.Replace(folder, name, atomicfile.Options{Mode: 0o666, KeepMode: true, DraftSuffix: ".journal.draft"}, func(draft *os.File) error {
		if err := s.render(draft); err != nil || inspect == nil {
			return err
		}
		return inspect(draft)
	})
	if err != nil {
		return err
	}
	s.file.Close()
	s.file, err = folder.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (s *store) render(draft *os.File) error {
	writer := bufio.NewWriter(draft)
	if err := s.view.start(writer); err != nil {
		return err
	}
	if err := s.journal.results(func(r result) error { return s.view.write(writer, r) }); err != nil {
		return err
	}
	return writer.Flush()
}

// restore rewrites the results file from the journal. If someone has edited the file, it is moved aside first, and its
// new name is returned.
func (s *store) restore() (movedTo string, err error) {
	err = s.rewrite(func(draft *os.File) error {
		if !hasContent(s.path) || startsWith(draft, s.path) {
			return nil
		}
		extension := filepath.Ext(s.path)
		aside, err := os.CreateTemp(filepath.Dir(s.path), strings.TrimSuffix(filepath.Base(s.path), extension)+".edited-*"+extension)
		if err != nil {
			return err
		}
		aside.Close()
		movedTo = aside.Name()
		return os.Rename(s.path, movedTo)
	})
	return movedTo, err
}

// startsWith reports whether the file at path is the start of whole.
func startsWith(whole io.ReaderAt, path string) bool {
	part, err := os.Open(path)
	if err != nil {
		return false
	}
	defer part.Close()
	ofPart, ofWhole := sha256.New(), sha256.New()
	size, err := io.Copy(ofPart, part)
	if err == nil {
		_, err = io.Copy(ofWhole, io.NewSectionReader(whole, 0, size))
	}
	return err == nil && bytes.Equal(ofPart.Sum(nil), ofWhole.Sum(nil))
}

func (s *store) close() error {
	err := s.journal.file.Close()
	if s.file != nil {
		err = errors.Join(err, s.file.Close())
	}
	return err
}
