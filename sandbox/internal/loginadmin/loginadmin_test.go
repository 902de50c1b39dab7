package loginadmin

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"run-browser/sandbox/internal/auditlog"
)

func TestEachChangeIsAudited(t *testing.T) {
	home := t.TempDir()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can the test keep the store away from the machine's keychain")
	}
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+filepath.Join(home, "no-bus"))
	parsed, err := Parse("cookies.txt", []byte("shop.test\tFALSE\t/\tFALSE\t0\tsid\tvalue\n"))
	if err != nil || len(parsed.Logins()) != 1 {
		t.Fatalf("parsed %v, %v", parsed.Logins(), err)
	}
	if err := parsed.Store(home); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		site  string
		found bool
	}{{"other.test", false}, {"shop.test", true}, {"shop.test", false}} {
		if found, err := Forget(home, test.site); found != test.found || err != nil {
			t.Errorf("forgetting %s: got %v, %v", test.site, found, err)
		}
	}
	var log []byte
	names, _ := filepath.Glob(filepath.Join(auditlog.Folder(home), "*"))
	for _, name := range names {
		content, _ := os.ReadFile(name)
		log = append(log, content...)
	}
	for _, change := range []string{"imported the login", "forgot the login"} {
		if count := bytes.Count(log, []byte(change)); count != 1 {
			t.Errorf("%q is in the log %d times", change, count)
		}
	}
}
