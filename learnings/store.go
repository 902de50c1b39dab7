package learnings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"run-browser/internal/atomicfile"
	"run-browser/internal/textfile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

const (
	rememberedFile = "notes/remembered.md"
	maxRemark      = 2000
	maxRemembered  = 32 << 10
)

// lock waits for the other writers of packs and review records.
func (l Library) lock() (unlock func(), err error) {
	lock := flock.New(filepath.Join(l.folder(), ".lock"), flock.SetPermissions(0o600))
	if err = os.MkdirAll(l.folder(), 0o700); err == nil {
		err = lock.Lock()
	}
	return func() { _ = lock.Close() }, err
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, data, atomicfile.Options{Mode: 0o600, KeepMode: true, Sync: true})
}

func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // This can't fail: the value contains only strings and decoded JSON.
	return out.Bytes()
}

func writeJSON(path string, value any) error { return writeFile(path, encode(value)) }

// writablePack returns the state folder's pack with that id, or a new pack without domains. It refuses an id that a
// pack elsewhere has, because one would hide the other.
func (s *Shelf) writablePack(id string) (*Pack, error) {
	if !isName(id) || id[0] == '_' {
		return nil, wire.Errorf(wire.BadArgument, "%s can't be a pack's id: %s or _", quoted(id), nameRule)
	}
	dir := filepath.Join(s.library.folder(), id)
	found := s.Select(func(p *Pack) bool { return strings.EqualFold(p.ID, id) })
	switch {
	case len(found) > 0 && found[0].Source == Home:
		return found[0], nil
	case len(found) > 0:
		return nil, wire.Errorf(wire.BadArgument, "the pack %s has the id %s, and can't be added to", found[0].Path, id).WithHint("Choose another name, such as the site's host.")
	case slices.ContainsFunc(s.Skipped, func(p Problem) bool { return p.Path == dir }):
		if _, err := os.Lstat(filepath.Join(dir, manifestFile)); err == nil {
			return nil, s.Missing(id)
		}
	case len(s.packs) >= maxPacks:
		return nil, wire.Errorf(wire.Limit, "there are %d packs already, which is the limit", maxPacks)
	}
	manifest := encode(map[string]any{"formatVersion": formatVersion, "id": id, "name": id})
	return &Pack{Manifest: Manifest{ID: id}, Source: Home, Path: dir, content: map[string]string{manifestFile: string(manifest)}}, nil
}

// put writes a file of a pack in the state folder, and sets keys of its manifest. It marks the file as unreviewed
// first, so that a kill can't leave the file unmarked.
func (p *Pack) put(file, text string, keys map[string]any) error {
	members := map[string]any{}
	if err := json.Unmarshal([]byte(textfile.TrimBOM(p.content[manifestFile])), &members); err != nil {
		return err
	}
	maps.Copy(members, keys)
	manifest := encode(members)
	if _, _, err := parseManifest(manifest, p.ID); err != nil {
		return wire.Errorf(wire.BadArgument, "pack %s would be broken: %v", p.ID, err)
	}
	if max(len(text), len(manifest)) > maxFile || len(p.Notes)+len(p.Tools()) >= maxFiles {
		return wire.Errorf(wire.Limit, "a pack can contain at most %d files of %d KB", maxFiles, maxFile>>10)
	}
	path := filepath.Join(p.Path, file)
	if _, listed := p.content[file]; !listed && len(p.Domains) > 0 {
		if _, err := os.Lstat(path); err == nil {
			return wire.Errorf(wire.BadArgument, "%s exists, and the pack's manifest doesn't name it", path).WithHint("The user can list it there, or remove it.")
		}
	}
	marks := append(sortedKeys(p.unreviewed), file)
	if keys["domains"] != nil {
		// The whole pack can now reach hosts that the user hasn't agreed to.
		marks = append(marks, sortedKeys(p.content)...)
	}
	slices.Sort(marks)
	err := writeJSON(filepath.Join(p.Path, pendingFile), pending{formatVersion, slices.Compact(marks)})
	if err == nil {
		err = writeFile(path, []byte(text))
	}
	if err == nil && len(keys) > 0 {
		err = writeFile(filepath.Join(p.Path, manifestFile), manifest)
	}
	return err
}

// idOf returns the id of a pack that is named after a host.
func idOf(host string) string { return strings.ReplaceAll(host, ":", "-") }

var (
	// A ref is a separate word, so a@163.com and react@18 contain none.
	refInProse = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\w/?&@])((?:@|ref=)\d+)\b`) })
	// statedSecret finds a value that the text itself calls a secret.
	statedSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:(?:password|passwd|passphrase|secret|token|api[ _-]?key|session_?id)['"]?(?:\s+is:?\s|\s*[:=])|bearer\s)\s*['"` + "`" +
			`]?([^\s'"#.\[<{$(/` + "`" + `][^\s'"` + "`" + `]{5,})|\b(eyJ[\w-]{8,}\.[\w-]{8,}\.)|://[^\s/:@]+:([^\s/@]+)@`)
	})
)

// RefuseSecret returns the error for a text that can't be stored because it contains a secret. It returns nil if secret
// is empty.
func RefuseSecret(what, secret string) error {
	if secret == "" {
		return nil
	}
	refusal := wire.Errorf(wire.Denied, "%s contains %s, so nothing was stored", what, secret)
	refusal.Rule = "no secrets in learnings"
	return refusal.WithHint("Leave the value out: say where it comes from, or pass it with --arg.").WithEffect(wire.None)
}

func checkRemark(text string) error {
	if text == "" || utf8.RuneCountInString(text) > maxRemark {
		return wire.Errorf(wire.BadArgument, "a note must have 1 to %d characters", maxRemark).WithHint("Give one fact at a time.")
	}
	if ref := refInProse().FindStringSubmatch(text); ref != nil {
		return wire.Errorf(wire.BadArgument, "the note contains the ref %s, which will mean nothing on the next visit", ref[1]).
			WithHint("Name the element by a locator, from snapshotText({ includeStableLocator: true }).")
	}
	for _, match := range statedSecret().FindAllStringSubmatch(text, -1) {
		// "The password is required" is prose, and "Password: label=Password" gives a locator.
		given := strings.ContainsAny(strings.TrimSuffix(match[0], match[1]), ":='\"`") && !strings.Contains(match[1], "=")
		if match[1] == "" || given || strings.ContainsAny(match[1], "0123456789") {
			return RefuseSecret("the note", "what looks like a password or a token")
		}
	}
	return nil
}

// Remembered describes where a remark was stored.
type Remembered struct {
	SiteID string `json:"siteId"`
	Path   string `json:"path"`
	// Added is false if the note already contained the remark.
	Added bool `json:"added"`
}

// Remember adds a remark to the note for a place's site, and marks that note as unreviewed. secretIn returns the name
// of a secret that a text contains, or "".
func (l Library) Remember(at Place, text string, secretIn func(string) string) (Remembered, error) {
	text = strings.TrimSpace(Visible(text))
	if err := cmp.Or(RefuseSecret("the note", secretIn(text)), checkRemark(text)); err != nil {
		return Remembered{}, err
	}
	unlock, err := l.lock()
	if err != nil {
		return Remembered{}, err
	}
	defer unlock()
	p, keys, err := l.Open().packForNotes(at)
	if err != nil {
		return Remembered{}, err
	}
	result := Remembered{SiteID: p.ID, Path: filepath.Join(p.Path, rememberedFile)}
	note, listed := p.content[rememberedFile]
	if !listed {
		note, keys["notes"] = fmt.Sprintf("# Notes on %s\n\n", p.ID), append(p.Notes, rememberedFile)
	}
	if !strings.HasSuffix(note, "\n") {
		note += "\n"
	}
	item := "- " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"
	if strings.Contains("\n"+note, "\n"+item) {
		return result, nil
	}
	if len(note)+len(item) > maxRemembered {
		return Remembered{}, wire.Errorf(wire.Limit, "the note would be over %d KB", maxRemembered>>10).WithHint("The user can shorten %s.", result.Path)
	}
	result.Added = true
	return result, p.put(rememberedFile, note+item, keys)
}

// packForNotes returns the state folder's pack for a place, and the keys to set in its manifest.
func (s *Shelf) packForNotes(at Place) (*Pack, map[string]any, error) {
	if covering := s.Select(func(p *Pack) bool { return p.Source == Home && p.Covers(at) }); len(covering) > 0 {
		return covering[0], map[string]any{}, nil
	}
	site := policy.Site(at.Host)
	id := idOf(site)
	if slices.ContainsFunc(s.packs, func(p *Pack) bool { return strings.EqualFold(p.ID, id) && !p.broken }) {
		id += "-notes"
	}
	p, err := s.writablePack(id)
	if err != nil {
		return nil, nil, err
	}
	return p, map[string]any{"domains": append(p.Domains, site)}, nil
}
