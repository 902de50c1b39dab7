package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"run-browser/internal/wire"
)

func downloadBegins(guid, frame string) string {
	return fmt.Sprintf(`- Browser.downloadWillBegin {"frameId":%q,"guid":%q,"suggestedFilename":"a.txt"}`, frame, guid)
}

func downloadReaches(guid string, megabytes int, state string) string {
	return fmt.Sprintf(`- Browser.downloadProgress {"guid":%q,"receivedBytes":%d,"state":%q}`, guid, megabytes<<20, state)
}

// writeIncoming writes the file of a download as the browser would, and returns its path.
func (s *scripted) writeIncoming(guid string) string {
	path := filepath.Join(s.sandbox.currentBrowser().incomingFolder(s.tab.tab.space), guid)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(guid), 0o600)); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func TestWhichDownloadsMayBeLarge(t *testing.T) {
	act := func(s *scripted) { _ = s.run.WillAct(s.t.Context()) }
	for name, test := range map[string]struct {
		before    func(*scripted)
		cancelled []string
	}{
		"with no action":      {func(*scripted) {}, []string{"G", "H"}},
		"after an action":     {act, []string{"H"}},
		"after the run ended": {func(s *scripted) { act(s); s.run.Yield() }, []string{"G", "H"}},
		"while the script waits": {func(s *scripted) {
			go func() { _, _ = s.run.AwaitDownload(s.t.Context(), time.Hour) }()
			s.play("1s")
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			withScripted(t, func(_ *testing.T, s *scripted) {
				test.before(s)
				s.play(downloadBegins("G", "T1"), downloadReaches("G", 100, "inProgress"), downloadBegins("H", "T1"), downloadReaches("H", 100, "inProgress"))
				s.wantSent("Browser.cancelDownload", "guid", test.cancelled...)
			})
		})
	}
}

func TestADownloadThatEndsOverTheBudgetIsDeleted(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.play(downloadBegins("G", "T1"), downloadBegins("H", "a frame that is gone"))
		s.wantNotice("started to download a.txt")
		s.writeIncoming("G")
		s.writeIncoming("H")
		s.play(downloadReaches("G", 100, "completed"), downloadReaches("H", 100, "completed"))
		_, err := s.run.AwaitDownload(t.Context(), time.Minute)
		wantCode(t, err, wire.Limit)
		if left, _ := filepath.Glob(filepath.Join(s.tab.tab.space.folder, "*", "*")); left != nil {
			t.Errorf("these files are left: %v", left)
		}
	})
}

func TestDownloadsOfOneNameKeepTheirOrder(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.writeIncoming("G")
		s.writeIncoming("H")
		s.play(downloadBegins("G", "T1"), downloadBegins("H", "T1"), downloadReaches("H", 1, "completed"), downloadReaches("G", 1, "completed"))
		for _, want := range []string{"a.txt G", "a-2.txt H"} {
			saved, err := s.run.AwaitDownload(t.Context(), time.Minute)
			content, _ := os.ReadFile(saved.Path)
			if got := filepath.Base(saved.Path) + " " + string(content); got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
		s.play(downloadBegins("I", "T1"), downloadReaches("I", 1, "canceled"))
		_, err := s.run.AwaitDownload(t.Context(), time.Minute)
		wantCode(t, err, wire.NavigationFailed)
	})
}
