package chrome

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"run-browser/internal/wire"
)

// Fingerprint identifies an installed browser by its hashes.
type Fingerprint struct {
	Binary, SHA256 string
	// Scripts are the launch scripts that run before the binary. LauncherSHA256 covers them all, and is empty if there are none.
	Scripts        []string
	LauncherSHA256 string
}

// FingerprintOf hashes the browser that Find returns for the configured executable, without running it.
func FingerprintOf(configured string, env wire.Env) (Fingerprint, error) {
	executable, err := Find(configured, env)
	if err != nil {
		return Fingerprint{}, err
	}
	program, err := Resolve(executable, env)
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

// fileVersion changes whenever a file is written to, because no program can set a file's change time back.
type fileVersion struct {
	path    string
	inode   uint64
	size    int64
	changed unix.Timespec
}

// hashes caches the hash of each fileVersion, because reading a browser takes about a second.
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
