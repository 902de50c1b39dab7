package vault

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"run-browser/internal/privatefile"
)

// index is entries.json.
type index struct {
	Version int     `json:"version"`
	Entries []Entry `json:"entries"`
	// Removed lists the keys whose passwords must be deleted from the file when it is next opened.
	Removed []string `json:"removed,omitempty"`
}

func (i index) find(key string) int {
	return slices.IndexFunc(i.Entries, func(e Entry) bool { return e.key() == key })
}

func (v *Vault) indexPath() string { return filepath.Join(v.dir, "entries.json") }

func (v *Vault) readIndex() (index, error) {
	stored := index{Entries: []Entry{}}
	err := privatefile.ReadJSON(v.indexPath(), formatVersion, &stored)
	return stored, err
}

func (v *Vault) writeIndex(listed index) error {
	listed.Version = formatVersion
	slices.SortFunc(listed.Entries, func(a, b Entry) int { return cmp.Compare(a.key(), b.key()) })
	return privatefile.WriteJSON(v.indexPath(), listed)
}

// reconcile makes the open file and the index agree. It deletes a password only if its entry was removed or replaced. A
// password that the index doesn't list, for example because the index was lost, is listed again.
func (v *Vault) reconcile(listed index) error {
	if !v.file.isOpen() {
		return nil
	}
	kept, known := maps.Clone(v.file.passwords), len(listed.Entries)
	for key := range v.file.passwords {
		switch i := listed.find(key); {
		case i < 0 && !slices.Contains(listed.Removed, key):
			site, user, _ := strings.Cut(key, " ")
			listed.Entries = append(listed.Entries, Entry{Site: site, User: user, Source: File})
		case i < 0 || listed.Entries[i].Source != File:
			delete(kept, key)
		}
	}
	if len(kept) < len(v.file.passwords) {
		if err := v.file.write(kept); err != nil {
			return err
		}
	}
	if len(listed.Entries) == known && listed.Removed == nil {
		return nil
	}
	return v.writeIndex(index{Entries: listed.Entries})
}
