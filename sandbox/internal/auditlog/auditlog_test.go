package auditlog

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
)

func TestWhichRequestsGetAnEntry(t *testing.T) {
	for request, want := range map[string]string{
		"GET https://a.test/": "", "OPTIONS https://a.test/": "", "POST data:,x": "",
		"POST https://a.test/pay?card=1": "a.test", "DELETE http://a.test:81/": "a.test:81",
	} {
		method, address, _ := strings.Cut(request, " ")
		if entry, writes := Request(method, address); entry.Target != want || writes != (want != "") {
			t.Errorf("%s: got %+v, %v", request, entry, writes)
		}
	}
}

func TestWhichDownloadsGetAnEntry(t *testing.T) {
	for failure, want := range map[error]bool{
		nil: true, wire.Errorf(wire.Limit, "large"): true, wire.Errorf(wire.Denied, "remote"): true, errors.New("reset"): false,
	} {
		if _, needed := Download("a.txt", "/a.txt", failure); needed != want {
			t.Errorf("%v: got %v", failure, needed)
		}
	}
}

func TestASecretIsNotWritten(t *testing.T) {
	const secret = "0123456789abcdef0"
	home := t.TempDir()
	q, source := NewQueue(home), &Source{ID: "run", Secrets: func() []string { return []string{secret} }, Failed: func(error) {}}
	q.Add(source, audit.Entry{Kind: audit.KindFile, Target: "/files/" + secret})
	q.entries.Flush(time.Hour)
	var log []byte
	names, _ := filepath.Glob(filepath.Join(Folder(home), "*"))
	for _, name := range names {
		content, _ := os.ReadFile(name)
		log = append(log, content...)
	}
	if bytes.Contains(log, []byte(secret)) || !bytes.Contains(log, []byte("it contains a secret")) {
		t.Errorf("the log is %s", log)
	}
}

func TestARunHearsOfAnUnwritableLogOnce(t *testing.T) {
	home, reports := t.TempDir(), 0
	if err := os.WriteFile(Folder(home), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	q, source := NewQueue(home), &Source{Secrets: func() []string { return nil }, Failed: func(error) { reports++ }}
	q.Add(source, audit.Entry{})
	q.Add(source, audit.Entry{})
	if q.entries.Flush(time.Hour); reports != 1 {
		t.Errorf("got %d reports", reports)
	}
}
