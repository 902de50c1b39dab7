package chrome

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

func TestInstallCommand(t *testing.T) {
	for _, c := range [][3]string{
		{"darwin", "", "brew install"},
		{"linux", "ID=debian\n", "apt-get install chromium"},
		{"linux", "ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", "google-chrome"},
		{"linux", "ID=rocky\nID_LIKE=\"rhel centos fedora\"\n", "dnf install"},
		{"linux", "NAME=\"research arch\"\nID=other\n", "chromium package"},
	} {
		if got := installCommand(c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s %q: %s", c[0], c[1], got)
		}
	}
}

func TestFindTakesTheConfigThenTheVariableThenWhatIsInstalled(t *testing.T) {
	folder := t.TempDir()
	program := func(name string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	env := wire.Env{"PATH=" + folder}
	find := func(configured string) (string, error) { return system{"linux", t.TempDir(), env}.find(configured) }
	if _, err := find(""); !wire.HasCode(err, wire.BrowserUnavailable) || !strings.Contains(wire.AsError(err, "").Hint, "install") {
		t.Errorf("with no browser: %v", err)
	}
	if want := program("brave-browser"); must(find("")) != want {
		t.Error("Brave was not found")
	}
	named, configured := program("named"), program("configured")
	env = append(env, "RUN_BROWSER=named")
	if must(Find("", env)) != named || must(Find(configured, env)) != configured {
		t.Error("the wrong browser won")
	}
	if _, err := Find("/missing/chrome", env); err == nil {
		t.Error("a missing configured browser was replaced by another")
	}
}

func must(path string, _ error) string { return path }
