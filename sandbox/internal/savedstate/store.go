// Package savedstate reads the cookies that a script sets, and stores a space's own cookies and storage under a name.
package savedstate

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"run-browser/internal/privatefile"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
)

const (
	formatVersion = 1
	extension     = ".json"
	maxStates     = 200
	maxBytes      = 32 << 20
	maxNameBytes  = 100
)

// State is the content of one file.
type State struct {
	Version int `json:"version"`
	logins.Login
}

// Summary describes the state without any of its values.
func (s State) Summary(name string) wire.SavedState {
	summary := wire.SavedState{Name: name, Saved: s.Saved, Sites: []string{}}
	for _, login := range s.BySite() {
		counts := login.Summary()
		summary.Sites = append(summary.Sites, login.Site)
		summary.Cookies += counts.Cookies
		summary.StorageKeys += counts.StorageKeys
	}
	return summary
}

// Store is a private folder with one file for each state.
type Store struct{ dir string }

// In returns the store of a state folder.
func In(home string) Store { return Store{filepath.Join(home, "states")} }

// CheckName returns an error if a state can't have that name.
func CheckName(name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" ._-@", r)
	}
	if name == "" || len(name) > maxNameBytes || strings.ContainsAny(name[:1], ".- ") || strings.ContainsFunc(name, odd) {
		return wire.Errorf(wire.BadArgument, "%.60q can't be the name of a saved state", name).
			WithHint("It is a name such as 'admin', not a path: up to %d letters, digits, spaces and . _ - @, starting with a letter or digit.", maxNameBytes)
	}
	return nil
}

func (s Store) path(name string) string { return filepath.Join(s.dir, name+extension) }

func (s Store) names() (names []string, err error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, isState := strings.CutSuffix(entry.Name(), extension); isState && CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return names, err
}

func (s Store) checkExists(name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	names, err := s.names()
	if err != nil || slices.Contains(names, name) {
		return err
	}
	return wire.Errorf(wire.NotFound, "there is no saved state %q", name).
		WithHint("Saved states: [%.300s]. Sign in, and then call saveState(name).", strings.Join(names, ", "))
}

// Save stores a state, and replaces any other of that name.
func (s Store) Save(name string, content logins.Login) (wire.SavedState, error) {
	state := State{Version: formatVersion, Login: content}
	state.Saved = time.Now().UTC().Truncate(time.Second)
	data, err := json.Marshal(state)
	if err = errors.Join(err, CheckName(name)); err != nil {
		return wire.SavedState{}, err
	}
	unlock, err := privatefile.Lock(s.dir)
	if err != nil {
		return wire.SavedState{}, err
	}
	defer unlock()
	if names, _ := s.names(); len(data) > maxBytes || len(names) >= maxStates && !slices.Contains(names, name) {
		return wire.SavedState{}, wire.Errorf(wire.Limit, "there can be at most %d saved states, of %d MiB each", maxStates, maxBytes>>20).
			WithHint("`run states` lists them, and `run states remove NAME` removes one.")
	}
	return state.Summary(name), privatefile.Write(s.path(name), data)
}

// Load returns a state.
func (s Store) Load(name string) (state State, err error) {
	if err := s.checkExists(name); err != nil {
		return state, err
	}
	err = privatefile.ReadJSON(s.path(name), formatVersion, &state)
	return state, err
}

// List describes every state. One that can't be read is listed with its problem, so that it can be removed.
func (s Store) List() ([]wire.SavedState, error) {
	names, err := s.names()
	list := []wire.SavedState{}
	for _, name := range names {
		state, unread := s.Load(name)
		summary := state.Summary(name)
		if unread != nil {
			summary.Problem = unread.Error()
		}
		list = append(list, summary)
	}
	return list, err
}

// Remove deletes a state.
func (s Store) Remove(name string) error {
	if err := s.checkExists(name); err != nil {
		return err
	}
	return os.Remove(s.path(name))
}
