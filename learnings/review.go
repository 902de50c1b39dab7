package learnings

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"run-browser/internal/privatefile"
	"run-browser/internal/wire"
)

// A pack in the working folder counts as reviewed while its hash matches the one in the state folder's reviewsFile. A
// pack in the state folder counts as written by the user, except for the files that `run` has added, which its
// pendingFile lists.
const (
	reviewsFile = "reviews.json"
	pendingFile = "unreviewed.json"
)

type reviews struct {
	Version int `json:"version"`
	// Packs maps each pack's path to its hash.
	Packs map[string]string `json:"packs"`
}

type pending struct {
	Version int      `json:"version"`
	Files   []string `json:"files"`
}

// readRecord reads a review record. It leaves into unchanged if the file doesn't exist.
func readRecord(path string, into any) error {
	if err := privatefile.ReadJSON(path, formatVersion, into); err != nil {
		return fmt.Errorf("%w If the format is newer, update run-browser. Otherwise restore the file, or have the user read the pack and then remove the file", err)
	}
	return nil
}

func (l Library) unreviewedIn(p *Pack) (map[string]bool, error) {
	var files []string
	switch p.Source {
	case Home:
		var marks pending
		if err := readRecord(filepath.Join(p.Path, pendingFile), &marks); err != nil {
			return nil, err
		}
		files = marks.Files
	case Work:
		// If the record can't be read, the pack counts as unreviewed. Approve reports the error.
		var record reviews
		if readRecord(filepath.Join(l.Home, reviewsFile), &record) != nil || record.Packs[p.realPath()] != p.hash() {
			files = sortedKeys(p.content)
		}
	case BuiltIn:
	}
	unreviewed := map[string]bool{}
	for file := range p.content {
		if slices.Contains(files, file) {
			unreviewed[file] = true
		}
	}
	return unreviewed, nil
}

func (p *Pack) realPath() string {
	if resolved, err := filepath.EvalSymlinks(p.Path); err == nil {
		return resolved
	}
	return p.Path
}

func (p *Pack) hash() string {
	sum := sha256.New()
	for _, file := range sortedKeys(p.content) {
		fmt.Fprintf(sum, "%s %d\n%s", file, len(p.content[file]), p.content[file])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// ForReview returns the text that the user must review: the manifest and each unreviewed file. Their lines are
// prefixed, so that none can pose as part of the prompt.
func (p *Pack) ForReview() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Pack %s, in %s\n", p.ID, p.Path)
	for _, file := range sortedKeys(p.content) {
		if file != manifestFile && !p.unreviewed[file] {
			continue
		}
		fmt.Fprintf(&text, "\n%s\n", file)
		for line := range strings.SplitSeq(strings.TrimRight(Visible(p.content[file]), "\n"), "\n") {
			fmt.Fprintf(&text, "  | %s\n", line)
		}
	}
	return text.String()
}

// Approve records that the user has reviewed the pack as it was when loaded.
func (l Library) Approve(p *Pack) error {
	unlock, err := l.lock()
	if err != nil {
		return err
	}
	defer unlock()
	now := l.Open().Select(func(other *Pack) bool { return other.Path == p.Path })
	if len(now) == 0 || now[0].hash() != p.hash() {
		return wire.Errorf(wire.Usage, "pack %s has changed since it was shown, and stays unreviewed", p.ID).WithHint("Review it again.")
	}
	if p.Source == Home {
		return os.RemoveAll(filepath.Join(p.Path, pendingFile))
	}
	path, record := filepath.Join(l.Home, reviewsFile), reviews{Version: formatVersion}
	if err := readRecord(path, &record); err != nil {
		return err
	}
	if record.Packs == nil {
		record.Packs = map[string]string{}
	}
	record.Packs[p.realPath()] = p.hash()
	return writeJSON(path, record)
}
