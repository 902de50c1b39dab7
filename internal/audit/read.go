package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Filter selects entries. A zero field selects all.
type Filter struct {
	Space string
	// Login selects what was done while signed in to this site, and the entries about its login.
	Login string
	// Since is inclusive, and Until exclusive.
	Since, Until time.Time
	// Last keeps only that many of the newest entries that match.
	Last int
}

func (f Filter) matches(e Entry) bool {
	if f.Login != "" && !slices.Contains(strings.Split(e.Logins, ","), f.Login) && e.Target != f.Login {
		return false
	}
	return (f.Space == "" || e.Space == f.Space) && !e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until))
}

// Read returns the matching entries of the log in dir, oldest first, and the number of incomplete or damaged lines. A
// missing log counts as empty.
func Read(dir string, filter Filter) (entries []Entry, damaged int, err error) {
	return Search(dir, filter, func(Entry) bool { return true })
}

// Search is like Read, but an entry must also pass the given test.
func Search(dir string, filter Filter, accept func(Entry) bool) (entries []Entry, damaged int, err error) {
	files, err := openAll(dir)
	defer func() {
		for _, file := range files {
			_ = file.Close()
		}
	}()
	if err != nil {
		return nil, 0, fmt.Errorf("reading the audit log: %w", err)
	}
	for i := len(files) - 1; i >= 0 && (filter.Last == 0 || len(entries) < filter.Last); i-- {
		older, bad, err := readFile(files[i], filter)
		if err != nil {
			return nil, 0, fmt.Errorf("reading %s: %w", files[i].Name(), err)
		}
		older = slices.DeleteFunc(older, func(e Entry) bool { return !accept(e) })
		entries, damaged = append(older, entries...), damaged+bad
	}
	if filter.Last > 0 {
		entries = entries[max(0, len(entries)-filter.Last):]
	}
	return entries, damaged, nil
}

// openAll opens the log's files, oldest first. It opens the current file before it lists the others, so that a
// concurrent rotation neither hides nor repeats one.
func openAll(dir string) (files []*os.File, err error) {
	var currentInfo fs.FileInfo
	current, err := os.Open(filepath.Join(dir, currentName))
	if err == nil {
		defer func() { files = append(files, current) }()
		currentInfo, err = current.Stat()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	numbers, err := rotated(dir)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		if info, _ := os.Stat(rotatedPath(dir, number)); os.SameFile(info, currentInfo) {
			break
		}
		file, err := os.Open(rotatedPath(dir, number))
		if err == nil {
			files = append(files, file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return files, err
		}
	}
	return files, nil
}

func readFile(file io.Reader, filter Filter) (entries []Entry, damaged int, err error) {
	reader := bufio.NewReader(file)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, 0, err
		}
		if len(line) == 0 {
			return entries, damaged, nil
		}
		var e Entry
		switch err := json.Unmarshal(line, &e); {
		case e.Version > formatVersion:
			return nil, 0, fmt.Errorf("it has format version %d, which needs a newer run", e.Version)
		case err != nil || e.Version < 1:
			damaged++
		case filter.matches(e):
			entries = append(entries, e)
		}
	}
}

// String returns the entry as one line for a terminal, free of control codes.
func (e Entry) String() string {
	parts := []string{e.Time.Local().Format(time.DateTime), string(e.Kind)}
	for _, field := range [][2]string{
		{"space=", e.Space}, {"run=", e.Run}, {"login=", e.Logins},
		{"", e.Helper}, {"", e.Origin}, {"", e.Target}, {"", e.Detail},
		{"effect=", string(e.Effect)}, {"code=", string(e.Code)}, {"ask=", e.Ask}, {"rule=", e.Rule},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+field[1])
		}
	}
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, strings.Join(parts, "  "))
}
