package harness

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// WriteFile writes a file, and creates its folder if need be.
func WriteFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// WriteExecutable writes a program. No process is forked meanwhile: it would
// inherit the open file, and the program would fail with "text file busy".
func WriteExecutable(t *testing.T, path, content string) {
	t.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// ReadFile returns a file's content.
func ReadFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Contains fails the test unless text contains each part.
func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// occursByChance matches a part that is short enough to turn up in a random id, a port or a picture in base64.
var occursByChance = regexp.MustCompile(`^[[:alnum:]]{0,4}$`)

// NotContains fails the test if text contains any part. It refuses a part that could be there by chance.
func NotContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if occursByChance.MatchString(part) {
			t.Errorf("%q can occur by chance; look for five characters or more, or include punctuation", part)
		} else if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}

// Eventually waits up to a minute for a condition that another process is about to make true.
// It polls ever less often, because many conditions start a process to check.
func Eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for interval := 10 * time.Millisecond; !condition(); interval = min(2*interval, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
		time.Sleep(interval)
	}
}
