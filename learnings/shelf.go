// Package learnings loads, checks and stores site packs. A pack is a folder of notes and tools for one site. The
// package runs no code, and doesn't depend on the browser.
package learnings

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

//go:embed builtin
var builtin embed.FS

const (
	folderName = "learnings"
	maxPacks   = 1000
	maxFiles   = 200
	maxFile    = 256 << 10
)

// Source says where a pack is stored.
type Source string

// The sources.
const (
	BuiltIn Source = "built-in"
	Home    Source = "home"
	Work    Source = "working folder"
)

// Library describes where to look for packs, in addition to the built-in ones.
type Library struct {
	// Home is the state folder, in which no script can write.
	Home string
	// Work is the working folder, restricted by the same rules as a script's file access. WorkDir is its path.
	Work    fs.FS
	WorkDir string
}

// Problem is the reason why a pack was skipped, or something that Check found in it.
type Problem struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	Text string `json:"problem"`
}

func (p Problem) String() string { return p.Path + ": " + p.Text }

// Shelf is a snapshot of the packs in a Library. A pack's files other than its manifest are read only when the pack is
// selected. It is not safe for concurrent use.
type Shelf struct {
	library Library
	packs   []*Pack
	// Skipped names the packs that have been found broken so far.
	Skipped []Problem
}

// Open reads every manifest. A pack in the state folder replaces a built-in pack with the same id. A pack in the
// working folder never replaces another.
func (l Library) Open() *Shelf {
	s := &Shelf{library: l}
	s.scan(BuiltIn, builtin, "builtin", "built-in")
	s.scan(Home, os.DirFS(l.folder()), ".", l.folder())
	if l.Work != nil {
		s.scan(Work, l.Work, folderName, filepath.Join(l.WorkDir, folderName))
	}
	return s
}

func (l Library) folder() string { return filepath.Join(l.Home, folderName) }

func (s *Shelf) scan(source Source, files fs.FS, folder, shownAs string) {
	entries, err := fs.ReadDir(files, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		s.Skipped = append(s.Skipped, Problem{Path: shownAs, Text: reason(err)})
	}
	if len(entries) > maxPacks {
		s.Skipped = append(s.Skipped, Problem{Path: shownAs, Text: fmt.Sprintf("only its first %d entries are read", maxPacks)})
	}
	for _, entry := range entries[:min(len(entries), maxPacks)] {
		id := entry.Name()
		p := &Pack{Source: source, Path: filepath.Join(shownAs, plain.Line(id, maxName)), files: files, folder: path.Join(folder, id)}
		if entry.Type().IsRegular() || id[0] == '.' || id[0] == '_' || entry.IsDir() && !p.looksLikePack() {
			continue
		}
		err := p.readManifest(entry)
		if err == nil {
			err = s.add(p)
		}
		if err != nil {
			s.Skipped = append(s.Skipped, Problem{plain.Line(id, maxName), p.Path, reason(err)})
		}
	}
}

func (s *Shelf) add(p *Pack) error {
	switch i := slices.IndexFunc(s.packs, func(other *Pack) bool { return strings.EqualFold(other.ID, p.ID) }); {
	case i < 0:
		s.packs = append(s.packs, p)
	case p.Source == Home && s.packs[i].Source == BuiltIn:
		s.packs[i] = p
	default:
		return fmt.Errorf("%s has the same id, and is used instead: rename this one", s.packs[i].Path)
	}
	return nil
}

func reason(err error) string {
	text := err.Error()
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		text = strings.Replace(text, failure.Error(), failure.Message, 1)
	}
	return plain.Line(text, 300)
}

// Select returns the valid packs that fits accepts. Packs with tools come first.
func (s *Shelf) Select(fits func(*Pack) bool) []*Pack {
	var selected []*Pack
	for _, p := range s.packs {
		if p.broken || !fits(p) {
			continue
		}
		if err := p.load(s.library); err != nil {
			p.broken = true
			s.Skipped = append(s.Skipped, Problem{p.ID, p.Path, reason(err)})
			continue
		}
		selected = append(selected, p)
	}
	slices.SortStableFunc(selected, func(a, b *Pack) int { return cmp.Compare(min(len(b.Tools()), 1), min(len(a.Tools()), 1)) })
	return selected
}

// All returns every valid pack.
func (s *Shelf) All() []*Pack { return s.Select(func(*Pack) bool { return true }) }

// Recognizers returns the packs that recognize their pages by a selector. It omits unreviewed packs, because one could
// claim any page.
func (s *Shelf) Recognizers() []*Pack {
	return slices.DeleteFunc(s.Select(func(p *Pack) bool { return p.Recognize != "" }), func(p *Pack) bool { return !p.Reviewed() })
}

// Named returns the pack with that id, and then those for that host.
func (s *Shelf) Named(site string) []*Pack {
	named := s.Select(func(p *Pack) bool { return p.ID == site })
	if at, err := ParsePlace(site); err == nil {
		named = append(named, s.Select(func(p *Pack) bool { return p.ID != site && p.Covers(at) })...)
	}
	return named
}

// Tool finds a tool by its pack's id or host, and its name.
func (s *Shelf) Tool(site, name string, inBrowser bool) (Entry, error) {
	packs := s.Named(site)
	var tools []Entry
	for _, p := range packs {
		tools = append(tools, p.Tools()...)
	}
	if i := slices.IndexFunc(tools, func(t Entry) bool { return t.Name == name && t.InBrowser == inBrowser }); i >= 0 {
		return tools[i], nil
	}
	if i := slices.IndexFunc(tools, func(t Entry) bool { return t.Name == name }); i >= 0 {
		return Entry{}, wire.Errorf(wire.BadArgument, "%s is a %s tool", tools[i], tools[i].kind()).WithHint("Call it as %s.", tools[i].call())
	}
	if len(packs) == 0 {
		return Entry{}, s.Missing(site)
	}
	return Entry{}, wire.Errorf(wire.NotFound, "pack %s has no tool %s", packs[0].ID, quoted(name)).WithHint("Its tools: %s.", cmp.Or(names(tools), "none"))
}

// Missing returns an error that explains why Named found no pack.
func (s *Shelf) Missing(site string) *wire.Error {
	if i := slices.IndexFunc(s.Skipped, func(p Problem) bool { return p.ID == site }); i >= 0 {
		return wire.Errorf(wire.BadArgument, "pack %s is broken: %s", site, s.Skipped[i]).WithHint("Fix it, and check it with `run learn check`.")
	}
	var ids []string
	for _, p := range s.packs {
		ids = append(ids, p.ID)
	}
	return wire.Errorf(wire.NotFound, "there is no pack %s", quoted(site)).WithHint("Packs: %s. See `run learn list`.", plain.Line(strings.Join(ids, ", "), 300))
}

// looksLikePack reports whether a folder contains any part of a pack. A project may use a folder named learnings for
// something else.
func (p *Pack) looksLikePack() bool {
	return slices.ContainsFunc([]string{manifestFile, "notes", "tools", "browser-tools"}, func(name string) bool {
		_, err := fs.Lstat(p.files, path.Join(p.folder, name))
		return err == nil
	})
}

var errLink = errors.New("it is a symbolic link, which is not allowed in or as a pack")

func (p *Pack) readManifest(entry fs.DirEntry) (err error) {
	if !entry.IsDir() {
		return errLink
	}
	if !isName(entry.Name()) {
		return errors.New(nameRule)
	}
	text, err := p.read(manifestFile)
	if err != nil {
		return err
	}
	p.content = map[string]string{manifestFile: text}
	if p.Manifest, p.patterns, err = parseManifest([]byte(text), entry.Name()); err != nil {
		return fmt.Errorf("%s: %w", manifestFile, err)
	}
	return nil
}

// load reads every file that the manifest lists, once, so that the content that is used is the content that was hashed.
func (p *Pack) load(l Library) (err error) {
	if p.unreviewed != nil {
		return nil
	}
	files := slices.Clone(p.Notes)
	for _, tool := range p.Tools() {
		files = append(files, tool.Path)
	}
	if len(files) > maxFiles {
		return fmt.Errorf("it has more than %d notes and tools", maxFiles)
	}
	for _, file := range files {
		if p.content[file], err = p.read(file); err != nil {
			return err
		}
	}
	p.unreviewed, err = l.unreviewedIn(p)
	return err
}

func (p *Pack) read(name string) (string, error) {
	for _, part := range []string{path.Dir(name), name} {
		switch info, err := fs.Lstat(p.files, path.Join(p.folder, part)); {
		case errors.Is(err, fs.ErrNotExist):
			return "", missingFile(name)
		case err != nil:
			return "", err
		case info.Mode()&fs.ModeSymlink != 0:
			return "", fmt.Errorf("%s: %w", part, errLink)
		case part == name && !info.Mode().IsRegular():
			return "", fmt.Errorf("%s is not a regular file", name)
		}
	}
	file, err := p.files.Open(path.Join(p.folder, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return "", fmt.Errorf("%s is over %d KB", name, maxFile>>10)
	}
	return string(data), err
}

type missingFile string

func (m missingFile) Error() string { return string(m) + " is missing" }
func (missingFile) Unwrap() error   { return fs.ErrNotExist }
