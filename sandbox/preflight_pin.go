package sandbox

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
)

// Fingerprint identifies the browser that a config launches.
type Fingerprint struct {
	Binary, SHA256 string
	// Scripts are the launchers before the binary. LauncherSHA256 covers them all, and is empty for none.
	Scripts        []string
	LauncherSHA256 string
}

// FingerprintOf hashes the browser that would be launched, without running it.
func FingerprintOf(browser config.Browser, env wire.Env) (Fingerprint, error) {
	executable, err := chrome.Find(browser.Executable, env)
	if err != nil {
		return Fingerprint{}, err
	}
	program, err := chrome.Resolve(executable, env)
	if err != nil {
		return Fingerprint{}, wire.Errorf(wire.BrowserUnavailable, "the browser can't be hashed: %v", err)
	}
	sums := make([]string, len(program.Scripts))
	for i, script := range program.Scripts {
		if sums[i], err = HashFile(script); err != nil {
			return Fingerprint{}, err
		}
	}
	found := Fingerprint{Binary: program.Binary, Scripts: program.Scripts}
	if len(sums) > 0 {
		found.LauncherSHA256 = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(sums, "\n"))))
	}
	found.SHA256, err = HashFile(program.Binary)
	return found, err
}

// check fails if the browser isn't the pinned one. With no pin it passes.
func (f Fingerprint) check(pinned config.Browser) error {
	switch {
	case pinned.SHA256 != "" && pinned.SHA256 != f.SHA256:
		return errNotPinned("the hash of " + f.Binary + " is not browser.sha256")
	case pinned.LauncherSHA256 != "" && pinned.LauncherSHA256 != f.LauncherSHA256:
		return errNotPinned("the hash of the script that starts " + f.Binary + " is not browser.launcher_sha256")
	}
	return nil
}

func errNotPinned(reason string) error {
	return wire.Errorf(wire.BrowserUnavailable, "%s", reason).WithHint("A person who trusts what is installed can run `browserctl pin`.")
}

// checkPin keeps a browser that has changed since it was pinned from being launched.
func checkPin(pinned config.Browser, env wire.Env) error {
	if pinned.Connect != "" || pinned.SHA256 == "" && pinned.LauncherSHA256 == "" {
		return nil
	}
	found, err := FingerprintOf(pinned, env)
	if err != nil {
		return err
	}
	return found.check(pinned)
}

// fileVersion differs once a file has been written to: no program can set its change time back.
type fileVersion struct {
	path    string
	inode   uint64
	size    int64
	changed unix.Timespec
}

// hashes maps a fileVersion to its hash, as a browser takes a second to read.
var hashes sync.Map

// HashFile returns a file's SHA-256 in hex.
func HashFile(path string) (string, error) {
	sum, err := hashFile(path)
	if err != nil {
		return "", wire.Errorf(wire.BrowserUnavailable, "%s can't be hashed: %v", path, err)
	}
	return sum, nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return "", err
	}
	version := fileVersion{path, stat.Ino, stat.Size, stat.Ctim}
	if known, ok := hashes.Load(version); ok {
		return fmt.Sprint(known), nil
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	sum := fmt.Sprintf("%x", hash.Sum(nil))
	hashes.Store(version, sum)
	return sum, nil
}
