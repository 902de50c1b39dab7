package files

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

const ledgerVersion = 1

// Ledger records on disk which files run wrote, and a hash of their content. A file that it can't confirm counts as
// someone else's, so a lost or damaged record costs one approval request. A nil Ledger confirms nothing.
type Ledger struct {
	dir string
	// swept contains the subfolders from which this process has removed stale records.
	swept sync.Map
}

// NewLedger returns the ledger in dir, a folder of its own within run's state.
func NewLedger(dir string) *Ledger { return &Ledger{dir: dir} }

// ledgerRecord is stored in a file of its own, named by the hash of Path.
type ledgerRecord struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256"`
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (l *Ledger) recordPath(path string) string {
	name := digest([]byte(path))
	return filepath.Join(l.dir, name[:2], name[2:]+".json")
}

func (l *Ledger) record(path string, data []byte) {
	if l == nil {
		return
	}
	file := l.recordPath(path)
	if _, done := l.swept.LoadOrStore(filepath.Dir(file), true); !done {
		sweep(filepath.Dir(file))
	}
	record, err := json.Marshal(ledgerRecord{ledgerVersion, path, int64(len(data)), digest(data)})
	if err == nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, record, 0o600)
	}
}

// sweep removes the records of files that are gone.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		if record, ok := readRecord(file); ok {
			if _, err := os.Lstat(record.Path); errors.Is(err, fs.ErrNotExist) {
				_ = os.Remove(file)
			}
		}
	}
}

func readRecord(file string) (record ledgerRecord, ok bool) {
	data, err := os.ReadFile(file)
	ok = err == nil && json.Unmarshal(data, &record) == nil && record.Version == ledgerVersion
	return record, ok
}

// wrote reports whether a file contains exactly what run last wrote to it.
func (l *Ledger) wrote(at allowedPath) bool {
	if l == nil {
		return false
	}
	record, ok := readRecord(l.recordPath(at.path))
	if !ok {
		return false
	}
	file, err := at.open()
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(file, record.Size+1))
	return err == nil && size == record.Size && hex.EncodeToString(hash.Sum(nil)) == record.SHA256
}
