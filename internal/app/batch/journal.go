package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"syscall"

	"run-browser/internal/wire"
)

const (
	journalFormat  = "run-browser batch"
	journalVersion = 1
)

// JournalPath returns the path of the journal that belongs to a results file.
func JournalPath(results string) string { return results + ".journal" }

// header is a journal's first line. Its version applies to the results file too.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Shard   Shard  `json:"shard"`
}

// entry is any line after the header. Exactly one field is set.
type entry struct {
	// Acting is on disk before the row first sends input.
	Acting *actingRow `json:"acting,omitempty"`
	Result *result    `json:"result,omitempty"`
	// Again cancels the earlier entries of that row, because it will run again.
	Again int `json:"again,omitempty"`
}

type actingRow struct {
	Row  int             `json:"row"`
	Args json.RawMessage `json:"args"`
}

// journal is the append-only record of a batch. The results file is derived from it, so a kill between the two writes
// loses nothing.
type journal struct {
	file *os.File
	// voided maps a row to the index of its last Again entry.
	voided  map[int]int
	entries int
	// broken is the first write error. It prevents further writes after a partial line.
	broken error
}

// lockJournal opens or creates the journal, and locks it for this process.
func lockJournal(path string) (*journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return nil, err
	}
	// Some network file systems have no locks, so only a lock that another process has is an error.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		file.Close()
		return nil, wire.Errorf(wire.Usage, "Another batch is writing %s.", path).
			WithHint("Wait for it, or choose another --out. Shards each need their own, as in --out 'results-{shard}.jsonl'.")
	}
	return &journal{file: file, voided: map[int]int{}}, nil
}

// header returns the journal's first line, or nil if no line is complete yet.
func (j *journal) header() (*header, error) {
	var first *header
	_, err := eachLine(j.reader(), func(line []byte) error {
		first = new(header)
		if json.Unmarshal(line, first) != nil || first.Format != journalFormat {
			return wire.Errorf(wire.Usage, "%s is not a batch's journal.", j.file.Name()).WithHint("Move it away, or choose another --out.")
		}
		if first.Version > journalVersion {
			return wire.Errorf(wire.Usage, "%s has format %d, but this version reads only up to %d.", j.file.Name(), first.Version, journalVersion).WithHint("Update run-browser.")
		}
		return errStopWalk
	})
	if errors.Is(err, errStopWalk) {
		err = nil
	}
	return first, err
}

func (j *journal) restart(shard Shard) error {
	if err := j.file.Truncate(0); err != nil {
		return err
	}
	if err := writeLine(j.file, header{journalFormat, journalVersion, shard}); err != nil {
		return err
	}
	return j.file.Sync()
}

// load visits every entry, and removes a last line that a kill left incomplete.
func (j *journal) load(visit func(entry)) error {
	size, err := j.walk(func(_ int, e entry) error {
		j.count(e)
		visit(e)
		return nil
	})
	if err != nil {
		return err
	}
	return j.file.Truncate(size)
}

func (j *journal) append(e entry) error {
	if j.broken == nil {
		j.broken = writeLine(j.file, e)
		j.count(e)
	}
	return j.broken
}

func (j *journal) count(e entry) {
	if j.entries++; e.Again != 0 {
		j.voided[e.Again] = j.entries
	}
}

// results visits the results that no Again entry has cancelled, in the order they were written.
func (j *journal) results(visit func(result) error) error {
	_, err := j.walk(func(index int, e entry) error {
		if e.Result == nil || index < j.voided[e.Result.Row] {
			return nil
		}
		return visit(*e.Result)
	})
	return err
}

// walk visits the entries, numbered from 1, and returns the size of the complete lines.
func (j *journal) walk(visit func(index int, e entry) error) (size int64, err error) {
	index := -1
	return eachLine(j.reader(), func(line []byte) error {
		if index++; index == 0 {
			return nil
		}
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return wire.Errorf(wire.Usage, "%s is damaged at line %d, so it isn't known which rows have acted.", j.file.Name(), index+1).
				WithHint("Check the results, and start a new batch with the rows that are left.")
		}
		return visit(index, e)
	})
}

func (j *journal) reader() io.Reader { return io.NewSectionReader(j.file, 0, math.MaxInt64) }

// writeLine writes value as one line of JSON, in one call.
func writeLine(w io.Writer, value any) error {
	line, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s\n", line)
	return err
}
