package config

import (
	"os"
	"path/filepath"
	"testing"

	"run-browser/internal/wire"
)

func contentOf(home string) string {
	return string(must(os.ReadFile(filepath.Join(home, "config.toml"))))
}

func TestPinKeepsLayout(t *testing.T) {
	const both = "sha256 = \"aa\"\nrun_sha256 = \"bb\"\n"
	for before, want := range map[string]string{
		"# mine\nmode = 'full'":               "# mine\nmode = 'full'\n\n[browser]\n" + both,
		"[browser] # é\nheadless = true\n":    "[browser] # é\n" + both + "headless = true\n",
		"[browser]":                           "[browser]\n" + both,
		"#\r\n[browser]\r\n\r\n[tools]\r\n":   "#\r\n[browser]\r\nsha256 = \"aa\"\r\nrun_sha256 = \"bb\"\r\n\r\n[tools]\r\n",
		"browser.headless = true\n[tools]\n":  "browser.sha256 = \"aa\"\nbrowser.run_sha256 = \"bb\"\nbrowser.headless = true\n[tools]\n",
		"browser = { headless = true } # x\n": "browser = { sha256 = \"aa\", run_sha256 = \"bb\", headless = true } # x\n",
		"browser = {}\n":                      "browser = { sha256 = \"aa\", run_sha256 = \"bb\" }\n",

		"[browser]\n# sha256 = 'x'\n  sha256  = ''  # why\nrun_sha256='''old'''": "[browser]\n# sha256 = 'x'\n  sha256  = \"aa\"  # why\nrun_sha256=\"bb\"",
	} {
		for name, saved := range encodings() {
			home := homeWith(t, must(saved.NewEncoder().String(before)))
			check(t, Pin(home, "aa", "", "bb"))
			if got := contentOf(home); got != must(saved.NewEncoder().String(want)) {
				t.Errorf("%q in %s: got %q", before, name, got)
			}
		}
	}
}

func TestPinMakesAPrivateFile(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	check(t, Pin(home, "aa", "", "bb"))
	c := must(Load(home, toolNames))
	if mode := must(os.Stat(c.Path)).Mode(); c.Browser.SHA256 != "aa" || c.Browser.RunSHA256 != "bb" || mode != 0o600 {
		t.Errorf("got %+v, mode %v", c.Browser, mode)
	}
}

func TestPinWritesThroughALink(t *testing.T) {
	dotfiles, home := homeWith(t, "mode = 'full'\n"), t.TempDir()
	check(t, os.Symlink(filepath.Join(dotfiles, "config.toml"), filepath.Join(home, "config.toml")))
	check(t, Pin(home, "aa", "", "bb"))
	if got := must(Load(dotfiles, toolNames)).Browser.SHA256; got != "aa" {
		t.Errorf("the link's target has %q", got)
	}
}

func TestPinLeavesAFaultyFile(t *testing.T) {
	home := homeWith(t, "mode = ")
	if err := Pin(home, "aa", "", "bb"); !wire.HasCode(err, wire.Usage) || contentOf(home) != "mode = " {
		t.Errorf("got %v, and %q", err, contentOf(home))
	}
}
