package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

func TestSafeName(t *testing.T) {
	for suggested, want := range map[string]string{
		"report.pdf": "report.pdf", "../../x": "_.._x", `a\b`: "a_b", ".bashrc": "bashrc", " . ": "download", "a\x1b\nb": "a b",
		strings.Repeat("é", 150) + ".txt": strings.Repeat("é", 80) + ".txt",
	} {
		if got := SafeName(suggested); got != want {
			t.Errorf("SafeName(%q) = %q, want %q", suggested, got, want)
		}
	}
}

func TestReservationsAvoidFilesAndEachOther(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "a.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var r Reservations
	second, _ := r.Reserve(folder, "a.txt")
	third, _ := r.Reserve(folder, "a.txt")
	r.Release(second)
	if again, _ := r.Reserve(folder, "a.txt"); filepath.Base(second) != "a-2.txt" || filepath.Base(third) != "a-3.txt" || again != second {
		t.Errorf("got %s, %s and %s", second, third, again)
	}
}

func TestAnInterruptedDownloadNamesAFullDisk(t *testing.T) {
	for bytes, want := range map[float64]wire.Code{0: wire.NavigationFailed, 1e20: wire.Limit} {
		if err := ExplainInterruptedDownload("a", t.TempDir(), bytes); !wire.HasCode(err, want) {
			t.Errorf("%v bytes gave %v", bytes, err)
		}
	}
}
