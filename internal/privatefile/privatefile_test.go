package privatefile

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

type document struct {
	Version int
	Text    string
}

const size = 1 << 20

// TestMain lets the test binary play a process that writes until it is killed.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "write" {
		os.Exit(m.Run())
	}
	unlock, err := Lock(filepath.Dir(os.Args[2]))
	for err == nil {
		err = WriteJSON(os.Args[2], document{1, strings.Repeat("x", size)})
		fmt.Println(err)
	}
	unlock()
}

func TestAWriterLeavesWholePrivateFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "data.json")
	check := func() {
		var got document
		if err := ReadJSON(path, 1, &got); err != nil || len(got.Text) != size {
			t.Errorf("read %d bytes: %v", len(got.Text), err)
		}
	}
	for reads := range 5 {
		writer := exec.CommandContext(t.Context(), os.Args[0], "write", path)
		out, _ := writer.StdoutPipe()
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
			t.Errorf("the write after a kill said %q", line)
		}
		for range reads {
			check()
		}
		_ = writer.Process.Kill()
		_ = writer.Wait()
		check()
	}
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private (%v)", path, err)
		}
		return nil
	})
}

func TestDecodeNamesTheFault(t *testing.T) {
	for data, want := range map[string]string{
		`{"version": 2, "text": []}`: "has format 2", `{"version": 1, "text": []}`: "damaged", `{"version": 1`: "damaged", `{}`: "damaged", ``: "damaged",
	} {
		if err := Decode("f", []byte(data), 1, new(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}
