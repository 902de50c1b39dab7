package config

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

var toolNames = []string{"click", "typeText", "js", "Page.navigate", "Input.insertText"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func homeWith(t testing.TB, text string) string {
	home := t.TempDir()
	check(t, os.WriteFile(filepath.Join(home, policy.ConfigFile), []byte(text), 0o600))
	return home
}

func sample() string { return string(must(os.ReadFile("../../testdata/formats/config-v1.toml"))) }

func TestHome(t *testing.T) {
	t.Setenv("RUN_HOME", "state")
	if got, want := must(Home()), filepath.Join(must(os.Getwd()), "state"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	t.Setenv("RUN_HOME", "")
	t.Setenv("HOME", t.TempDir())
	if got, want := must(Home()), filepath.Join(must(os.UserConfigDir()), "run-browser"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDefaults(t *testing.T) {
	for home, found := range map[string]bool{filepath.Join(t.TempDir(), "new"): false, homeWith(t, ""): true, homeWith(t, "# none\n[sites]"): true} {
		want := &Config{
			Path: filepath.Join(home, "config.toml"), Found: found, Rules: policy.DefaultRules(),
			Vault: VaultWhileUnlocked, Help: true, SpaceIdle: time.Hour, LongestLoan: time.Hour,
		}
		if got := must(Load(home, toolNames)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestVersion1(t *testing.T) {
	c := must(Load(homeWith(t, sample()), toolNames))
	if want := (Browser{"/usr/bin/chromium", "ab12", "cd34", new(false), "auto", "ef56"}); !reflect.DeepEqual(c.Browser, want) {
		t.Errorf("got %+v", c.Browser)
	}
	if c.Vault != VaultNever || c.Help || c.SpaceIdle != 30*time.Second || c.LongestLoan != 15*time.Minute {
		t.Errorf("got %+v", c)
	}
	var got []string
	for _, row := range (policy.Policy{Rules: c.Rules}).Describe() {
		if line, ok := strings.CutPrefix(row.Source, "config.toml:"); ok {
			got = append(got, line+" "+row.Rule+" "+row.Value)
		}
	}
	want := []string{
		"3 mode full", "13 network.default ask", "19 network.deny ads.a.com", "18 network.ask xn--bcher-kva.example",
		"15 network.allow a.com", "16 network.allow *.b.com:8443", "20 network.hosts shop.test = 127.0.0.1",
		"23 logins.default deny", "26 logins.deny bank.example", "25 logins.ask b.com", "24 logins.allow a.com",
		"30 tools.default allow", "33 tools.deny Page.navigate", "32 tools.ask click", "32 tools.ask Input.*", "31 tools.allow read",
		"36 files.read /srv/data", "37 files.write /srv/out", `49 sites."mail.example".mode read-only`,
		`50 sites."mail.example".companions sso.example`, `51 sites."mail.example".read_posts /graphql`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestDocumentedExamplesLoad(t *testing.T) {
	examples := strings.Split(string(must(os.ReadFile("../../docs/configuration.md"))), "```toml\n")[1:]
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, example := range examples {
		text, _, _ := strings.Cut(example, "```")
		if _, err := Load(homeWith(t, text), toolNames); err != nil {
			t.Errorf("%v in\n%s", err, text)
		}
	}
}

func encodings() map[string]encoding.Encoding {
	return map[string]encoding.Encoding{
		"UTF-8": encoding.Nop, "UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "bare UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "bare UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := must(Load(homeWith(t, sample()), toolNames)).Rules
	for name, saved := range encodings() {
		for _, newline := range []string{"\n", "\r\n"} {
			text := must(saved.NewEncoder().String(strings.ReplaceAll(strings.TrimSpace(sample()), "\n", newline)))
			if got, err := Load(homeWith(t, text), toolNames); err != nil || !reflect.DeepEqual(got.Rules, want) {
				t.Errorf("%s with %q: got %+v, %v", name, newline, got, err)
			}
		}
	}
}

func TestEverySpellingOfATable(t *testing.T) {
	for _, text := range []string{
		"[network.hosts]\n'a.test' = '::1'\n[sites.a.test]\nmode = 'read-only'",
		"network.hosts.a.test = '[::1]'\nsites.'A.test'.mode = 'read-only'",
		"network = { hosts = { 'a.test.' = '::1' } }\nsites = { 'a.test' = { mode = 'read-only' } }",
	} {
		rules := must(Load(homeWith(t, text), toolNames)).Rules
		addr, _ := rules.Mapped("a.test")
		if mode := (policy.Policy{Rules: rules, Logins: []string{"a.test"}}).Mode(); addr.String() != "::1" || mode != policy.ReadOnly {
			t.Errorf("%s: got %s, %s", text, addr, mode)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"mdoe = 'full'":            `:1: unknown key "mdoe"; the nearest is "mode"`,
		"Mode = 'full'":            `the nearest is "mode"`,
		"\n[network]\ndenny = []":  `:3: unknown key "network.denny"; the nearest is "network.deny"`,
		"[browser]\nmode = 'full'": "Write mode above the first [section].",
		"headless = true":          "Write headless under [browser].",
		"'network.deny' = []":      "Write deny under [network].",
		"[networks]":               ":1: unknown section [networks]; the nearest is [network]",
		"[network.extra]":          `:1: unknown key "network.extra"`,
		"[[network]]":              "Write [network].",
		"network = 'deny'":         "network must be a section",
		"mode = 'readonly'":        `the nearest is "read-only"`,
		"mode = true":              `mode must be one of "read-only", "guard", "full"`,
		"[mode]":                   "mode must be one of",
		"[tools]\ndeny = [\n'click',\n'typetext',\n]": `:4: tools.deny: "typetext" is not a helper, class or CDP method; the nearest is "typeText"`,
		"tools.ask = ['Page.navigat']":                `the nearest is "Page.navigate"`,
		"tools.ask = ['inputs']":                      `the nearest is "input"`,
		"tools.ask = ['Inptu.*']":                     `the nearest is "Input.*"`,
		"tools.ask = 'click'":                         "tools.ask must be a list",
		"\ntools.ask = [['click']]":                   ":2: each entry of tools.ask must be text",
		"network.deny = ['https://a.com/']":           `write "a.com"`,
		"logins.allow = ['*']":                        "not a host pattern",
		"network.hosts = ['a']":                       "must be a table",
		"network.hosts = {'a.test' = 'b.test'}":       "not an IP address",
		"network.hosts = {'10.0.0.1' = '::1'}":        "an address, not a name",
		"network.hosts = {a = '::1', A = '::2'}":      "already mapped on line 1",
		"files.read = ['data']":                       "not absolute",
		"\n\nbrowser.headless = 'true'":               ":3: browser.headless must be true or false",
		"\n\nbrowser.executable = false":              ":3: browser.executable must be text",
		"browser.connect = 'localhost:9222'":          `write "auto"`,
		"logins.minutes = 0":                          "above 0",
		"spaces.idle_minutes = nan":                   "above 0",
		"[sites.'a.com']\ncompanion = []":             `:2: unknown key "companion" in [sites."a.com"]; the nearest is "companions"`,
		"[sites.'a.com']\nread_posts = ['graphql']":   "is not a path",
		"[sites.'a.com'.tools]":                       "can't have a subsection",
		"[sites.'https://a.com']":                     "not a valid host",
		"[sites]\nmode = 'read-only'":                 ":2: sites:",
		"new = 1\nversion = 2":                        ":2: the file has version 2",
		"mode = 'full'\n\nmode = 'guard'":             ":3: not valid TOML",
		"[tools]\n[files]\n[tools]":                   "Write each section and key once.",
		"\nmode = full":                               ":2: not valid TOML",
		"mode = “full”":                               "straight quotes",
		"# caf\xe9\n":                                 "Save the file as UTF-8.",
	} {
		home := homeWith(t, text)
		_, err := Load(home, toolNames)
		got := wire.AsError(err, "")
		if got == nil || got.Code != wire.Usage || !strings.HasPrefix(got.Message, home) || !strings.Contains(got.Message+got.Hint, want) {
			t.Errorf("%q: got %#v, want %s", text, got, want)
		}
	}
}

func TestUnreadableFileStops(t *testing.T) {
	for name, create := range map[string]func(path string) error{
		"folder":      func(path string) error { return os.Mkdir(path, 0o700) },
		"broken link": func(path string) error { return os.Symlink("gone", path) },
		"FIFO":        func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"huge":        func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("\n"), maxSize+1), 0o600) },
		"home is a broken link": func(path string) error {
			check(t, os.Remove(filepath.Dir(path)))
			return os.Symlink("gone", filepath.Dir(path))
		},
	} {
		home := t.TempDir()
		check(t, create(filepath.Join(home, policy.ConfigFile)))
		if _, err := Load(home, toolNames); !wire.HasCode(err, wire.Usage) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample())
	f.Add("browser = { headless = true }\nsites.a.mode = 'guard'")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse("c", []byte(text), toolNames); err != nil {
			return
		}
		pinned, err := parse("c", setBrowserKey([]byte(text), "sha256", "aa"), toolNames)
		if err != nil || pinned.Browser.SHA256 != "aa" {
			t.Errorf("%q can't be pinned: %v", text, err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	home := homeWith(b, sample())
	for b.Loop() {
		must(Load(home, toolNames))
	}
}
