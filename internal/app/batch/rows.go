package batch

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"run-browser/internal/app/batch/input"
	"run-browser/internal/wire"
)

// Rows is an input that has been read and checked in full. It is kept in an unlinked temporary file, so memory use
// stays constant and a later edit of the input can't shift its rows.
type Rows struct {
	spool  *os.File
	size   int64
	count  int
	digest []byte
}

// ReadRows reads all of source. The caller closes the Rows.
func ReadRows(source io.Reader, name string, options input.Options) (*Rows, error) {
	spool, err := os.CreateTemp("", "run-batch-")
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "The rows can't be kept in a temporary file: %v.", err).WithHint("Set TMPDIR to a folder that can be written.")
	}
	os.Remove(spool.Name())
	rows := &Rows{spool: spool}
	hash := sha256.New()
	writer := bufio.NewWriter(io.MultiWriter(spool, hash))
	err = input.Read(source, name, options, func(args json.RawMessage) error {
		rows.count++
		n, err := fmt.Fprintf(writer, "%s\n", args)
		rows.size += int64(n)
		return err
	})
	if err == nil {
		err = writer.Flush()
	}
	if err != nil {
		spool.Close()
		return nil, err
	}
	rows.digest = hash.Sum(nil)
	return rows, nil
}

// Close frees the temporary file.
func (r *Rows) Close() error { return r.spool.Close() }

// errStopWalk ends a walk early.
var errStopWalk = errors.New("enough")

// each visits the shard's rows, numbered from 1 across all shards.
func (r *Rows) each(shard Shard, visit func(row int, args json.RawMessage) error) error {
	row := 0
	_, err := eachLine(io.NewSectionReader(r.spool, 0, r.size), func(line []byte) error {
		if row++; !shard.contains(row) {
			return nil
		}
		return visit(row, line)
	})
	if errors.Is(err, errStopWalk) {
		return nil
	}
	return err
}

// eachLine visits each line that ends in a newline, and returns the total size of those lines.
func eachLine(source io.Reader, visit func(line []byte) error) (int64, error) {
	lines := bufio.NewReader(source)
	var size int64
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return size, nil
		}
		if err == nil {
			err = visit(bytes.TrimSuffix(line, []byte{'\n'}))
		}
		if err != nil {
			return size, err
		}
		size += int64(len(line))
	}
}

// Shard is every Count'th row, starting with row Index+1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// ParseShard parses "i/n", or "n" with i taken from jobIndex, the value of JOB_COMPLETION_INDEX. An empty flag selects
// all rows.
func ParseShard(flag, jobIndex string) (Shard, error) {
	if flag == "" {
		if jobIndex != "" {
			return Shard{}, wire.Errorf(wire.Usage, "JOB_COMPLETION_INDEX is set but --shard isn't, so every pod would run every row.").
				WithHint("Pass --shard N with the Job's completions, or --shard 0/1 to run all rows here.")
		}
		return Shard{Count: 1}, nil
	}
	index, count, both := strings.Cut(flag, "/")
	if !both {
		index, count = "", flag
	}
	if index == "" {
		if index = jobIndex; index == "" {
			return Shard{}, wire.Errorf(wire.Usage, "--shard %s gives no index, and JOB_COMPLETION_INDEX isn't set.", flag).WithHint("Write both, as in --shard 0/4.")
		}
	}
	i, badIndex := strconv.Atoi(index)
	n, badCount := strconv.Atoi(count)
	if badIndex != nil || badCount != nil || i < 0 || i >= n {
		return Shard{}, wire.Errorf(wire.Usage, "There is no shard %s/%s.", index, count).WithHint("Shards count from 0: four of them are 0/4, 1/4, 2/4 and 3/4.")
	}
	return Shard{Index: i, Count: n}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Path replaces {shard} in pattern with the index.
func (s Shard) Path(pattern string) string {
	return strings.ReplaceAll(pattern, "{shard}", strconv.Itoa(s.Index))
}

func (s Shard) contains(row int) bool { return (row-1)%s.Count == s.Index }

// size returns how many of that many rows belong to the shard.
func (s Shard) size(rows int) int { return (rows - s.Index + s.Count - 1) / s.Count }
