package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"run-browser/internal/app/setup/jsonedit"
)

// recordName is the file in an agent's folder that lists what the set-up added.
const recordName = "run-browser-setup.json"

type record struct {
	Version int `json:"version"`
	// Folders, Files and Keys were created; Entries and Insertions were added.
	Folders    []string       `json:"folders,omitempty"`
	Files      []createdFile  `json:"files,omitempty"`
	Keys       []entry        `json:"keys,omitempty"`
	Entries    []entry        `json:"entries,omitempty"`
	Insertions []insertedText `json:"insertions,omitempty"`
}

type createdFile struct {
	File string `json:"file"`
	// SHA256 is that of the text without entries. A file that differs was edited, and stays.
	SHA256 string `json:"sha256"`
	// Backup has the text that the file replaced.
	Backup string `json:"backup,omitempty"`
}

// entry is a dotted key of a JSON file, and optionally the JSON of an element of its array.
type entry struct {
	File  string `json:"file"`
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}

func (e entry) path() []string { return strings.Split(e.Key, ".") }

type insertedText struct {
	File   string `json:"file"`
	Server string `json:"server"`
	Text   string `json:"text"`
}

// editor adds one agent's changes to a plan, and keeps that agent's record.
type editor struct {
	*Plan
	record     record
	recordFile *file
	// earlier is the number of the plan's files that other agents opened.
	earlier int
	wanted  []entry
}

func newEditor(p *Plan, a Agent) (e *editor, err error) {
	e = &editor{Plan: p, record: record{Version: 1}, earlier: len(p.files)}
	path := filepath.Join(a.folder, recordName)
	if e.recordFile, err = p.open(path); err != nil || !e.recordFile.exists {
		return e, err
	}
	if err := json.Unmarshal([]byte(e.recordFile.text), &e.record); err != nil {
		return nil, unusable(path, "it is damaged: %v", err)
	}
	if e.record.Version != 1 {
		return nil, unusable(path, "it was written by a newer release")
	}
	return e, nil
}

func (e *editor) saveRecord() {
	e.recordFile.exists = true
	for _, f := range e.files[e.earlier:] {
		if f.exists {
			e.record.Folders = append(e.record.Folders, f.missingFolders()...)
		}
	}
	slices.Sort(e.record.Folders)
	e.record.Folders = slices.Compact(e.record.Folders)
	text, _ := json.MarshalIndent(e.record, "", "  ") // It contains only strings.
	e.recordFile.set(string(text) + "\n")
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// created returns the record of a file, which it adds if there is none.
func (e *editor) created(path string) *createdFile {
	i := slices.IndexFunc(e.record.Files, func(c createdFile) bool { return c.File == path })
	if i < 0 {
		i, e.record.Files = len(e.record.Files), append(e.record.Files, createdFile{File: path})
	}
	return &e.record.Files[i]
}

// install makes text the whole content of a file. Any text that an earlier set-up didn't write is kept as a backup.
func (e *editor) install(path, text, summary string) error {
	f, err := e.open(path)
	if err != nil {
		return err
	}
	if f.text == text {
		// `run skill install` may have brought a file of an earlier set-up up to date.
		if slices.ContainsFunc(e.record.Files, func(c createdFile) bool { return c.File == path }) {
			e.created(path).SHA256 = digest(text)
		}
		return nil
	}
	created := e.created(path)
	e.describe(path, "write %s", summary)
	if f.exists && digest(f.text) != created.SHA256 {
		for name := path + ".old"; ; name += ".old" {
			backup, err := e.open(name)
			if err != nil {
				return err
			}
			if !backup.exists {
				backup.bom, created.Backup = f.bom, name
				backup.set(f.text)
				e.describe(path, "keep the different text that is there as %s", filepath.Base(name))
				// The backup is saved before the file that it protects.
				e.files = append(slices.DeleteFunc(e.files, func(other *file) bool { return other == f }), f)
				break
			}
		}
	}
	f.bom, created.SHA256 = nil, digest(text)
	f.set(text)
	return nil
}

func (e *editor) createIfMissing(path, text string) error {
	f, err := e.open(path)
	if err == nil && !f.exists {
		e.created(path).SHA256 = digest(text)
		f.set(text)
	}
	return err
}

func (e *editor) readJSON(path string) (*jsonedit.Document, error) {
	f, err := e.open(path)
	if err != nil {
		return nil, err
	}
	document, err := jsonedit.Parse(f.text)
	if err != nil {
		return nil, unusable(path, "%v", err)
	}
	return document, nil
}

// editJSON changes a JSON file, if it exists.
func (e *editor) editJSON(path string, edit func(*jsonedit.Document) error) error {
	f, err := e.open(path)
	if err != nil || !f.exists {
		return err
	}
	document, err := e.readJSON(path)
	if err != nil {
		return err
	}
	before := document.String()
	if err := edit(document); err != nil {
		return unusable(path, "%v", err)
	}
	if after := document.String(); after != before {
		f.set(after)
	}
	return nil
}

// addToArray adds the values that the array at a dotted key lacks.
func (e *editor) addToArray(path, key string, values ...any) error {
	if err := e.createIfMissing(path, "{}\n"); err != nil {
		return err
	}
	return e.editJSON(path, func(document *jsonedit.Document) error {
		for _, value := range values {
			wanted := entry{File: path, Key: key, Value: marshal(value)}
			e.wanted = append(e.wanted, wanted)
			added, keys, err := document.Add(wanted.path(), wanted.Value)
			if err != nil {
				return err
			}
			for _, created := range keys {
				e.record.Keys = append(e.record.Keys, entry{File: path, Key: strings.Join(created, ".")})
			}
			if added {
				e.describe(path, "add to %s: %s", key, wanted.Value)
				if !slices.Contains(e.record.Entries, wanted) {
					e.record.Entries = append(e.record.Entries, wanted)
				}
			}
		}
		return nil
	})
}

// removeUnwantedEntries removes the recorded entries that this plan didn't ask for, such as the hook of a browserctl that has moved.
func (e *editor) removeUnwantedEntries() error {
	var kept []entry
	for _, added := range e.record.Entries {
		if slices.Contains(e.wanted, added) {
			kept = append(kept, added)
			continue
		}
		err := e.editJSON(added.File, func(document *jsonedit.Document) error {
			if document.Remove(added.path(), added.Value) {
				e.describe(added.File, "remove from %s: %s", added.Key, added.Value)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	e.record.Entries = kept
	return nil
}

func (e *editor) undo() error {
	hasEntries := map[string]bool{}
	for _, added := range e.record.Entries {
		hasEntries[added.File] = true
	}
	if err := e.removeUnwantedEntries(); err != nil {
		return err
	}
	for _, key := range slices.Backward(e.record.Keys) {
		err := e.editJSON(key.File, func(document *jsonedit.Document) error {
			document.RemoveIfEmpty(key.path())
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, inserted := range slices.Backward(e.record.Insertions) {
		if err := removeInsertion(e, inserted); err != nil {
			return err
		}
	}
	for _, created := range e.record.Files {
		f, err := e.open(created.File)
		switch {
		case err != nil:
			return err
		case f.exists && digest(f.text) == created.SHA256:
			if err := e.uninstall(f, created); err != nil {
				return err
			}
		case f.exists && !hasEntries[created.File]:
			e.note("%s was edited after the set-up, so it stays.", created.File)
		}
	}
	e.emptied = append(e.emptied, e.record.Folders...)
	e.recordFile.remove()
	return nil
}

func (e *editor) uninstall(f *file, created createdFile) error {
	f.remove()
	if created.Backup != "" {
		backup, err := e.open(created.Backup)
		if err != nil {
			return err
		}
		if backup.exists {
			f.bom = backup.bom
			f.set(backup.text)
			backup.remove()
			e.describe(created.File, "restore it from %s", filepath.Base(created.Backup))
			return nil
		}
	}
	e.describe(created.File, "delete it")
	return nil
}
