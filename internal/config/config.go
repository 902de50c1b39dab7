// Package config finds and reads config.toml, the file in which the user says what run may do.
package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"run-browser/internal/textfile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

const (
	formatVersion = 1
	maxSize       = 1 << 20
)

// Config is config.toml with the defaults filled in.
type Config struct {
	// Path is the file's location, and Found reports whether it exists.
	Path  string
	Found bool
	// Rules contains the permissions, including network.hosts and the folders of [files].
	Rules   *policy.Rules
	Browser Browser
	Proxy   Proxy
	Vault   VaultAccess
	// Help is false if no user is available to answer requestHelp.
	Help bool
	// SpaceIdle is how long an unused space lives.
	SpaceIdle time.Duration
	// LongestLoan is how long a space may keep a borrowed login.
	LongestLoan time.Duration
}

// Browser is the [browser] section.
type Browser struct {
	Executable string
	// SHA256 and RunSHA256 are the pinned hashes, in lower case.
	SHA256, RunSHA256 string
	// Headless is nil if it depends on whether there is a display.
	Headless *bool
	// Connect is empty, "auto", or an endpoint.
	Connect string
	// LauncherSHA256 pins the scripts that start the browser.
	LauncherSHA256 string
}

// VaultAccess says when login() may use a saved password.
type VaultAccess string

// The values of vault.access.
const (
	VaultAlways        VaultAccess = "always"
	VaultWhileUnlocked VaultAccess = "while-unlocked"
	VaultNever         VaultAccess = "never"
)

// Home returns the absolute path of the folder for the config and run's state. It doesn't create the folder.
func Home() (string, error) {
	home := os.Getenv("RUN_HOME")
	if home == "" {
		base, err := os.UserConfigDir()
		if err != nil {
			return "", wire.Errorf(wire.Usage, "the config folder can't be determined: %v", err).WithHint("Set RUN_HOME.")
		}
		home = filepath.Join(base, "run-browser")
	}
	absolute, err := filepath.Abs(home)
	if err != nil {
		return "", wire.Errorf(wire.Usage, "RUN_HOME can't be made absolute: %v", err)
	}
	return absolute, nil
}

// Load reads the config in home. If there is no file, it returns the defaults. Any mistake in the file is a wire.Usage
// error that names the line.
//
// toolNames are the helpers and CDP methods that [tools] may list. A caller that will run no script may pass nil, which
// accepts any name.
func Load(home string, toolNames []string) (*Config, error) {
	path := filepath.Join(home, policy.ConfigFile)
	data, found, err := readFile(path)
	if err != nil {
		return nil, err
	}
	text, _ := textfile.Decode(data)
	config, err := parse(path, text, toolNames)
	if err != nil {
		return nil, err
	}
	config.Found = found
	return config, nil
}

func parse(path string, text []byte, toolNames []string) (*Config, error) {
	d := decoder{toolNames: toolNames, Config: &Config{
		Path:        path,
		Rules:       policy.DefaultRules(),
		Vault:       VaultWhileUnlocked,
		Help:        true,
		SpaceIdle:   time.Hour,
		LongestLoan: time.Hour,
	}}
	entries, problem := scan(text)
	if problem == nil {
		problem = d.decode(entries)
	}
	if problem != nil {
		return nil, &wire.Error{Code: wire.Usage, Message: problem.in(path), Hint: problem.hint}
	}
	return d.Config, nil
}

// readFile treats only a missing file as "no config". A broken link or an unreadable file is an error, because the
// defaults may allow more than the user intended.
func readFile(path string) (data []byte, found bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if !isBrokenLink(path) && !isBrokenLink(filepath.Dir(path)) {
			return nil, false, nil
		}
		err = errors.New("a link to it is broken")
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxSize:
		err = errors.New("it is larger than 1 MB")
	default:
		data, err = os.ReadFile(path)
	}
	if err == nil {
		return data, true, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return nil, false, wire.Errorf(wire.Usage, "%s can't be read: %v", path, err).WithHint("The user must fix or remove it.")
}

func isBrokenLink(path string) bool {
	_, linkErr := os.Lstat(path)
	_, targetErr := os.Stat(path)
	return linkErr == nil && targetErr != nil
}
