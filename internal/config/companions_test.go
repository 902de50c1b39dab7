package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAddCompanionsKeepsTheRest(t *testing.T) {
	for before, want := range map[string]string{
		"# mine": "# mine\n[sites.\"a.test\"]\ncompanions = [\"b.test\"]\n",
		"[sites.'a.test'] # c\r\nmode = 'guard'\r\n": "[sites.'a.test'] # c\r\ncompanions = [\"b.test\"]\r\nmode = 'guard'\r\n",
		"[sites.'a.test']\ncompanions = ['c.test']":  "[sites.'a.test']\ncompanions = [\"b.test\", 'c.test']",
		"sites = { 'a.test' = { mode = 'guard' } }":  "sites = { 'a.test' = { mode = 'guard' } }",
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		err := AddCompanions(filepath.Dir(path), "a.test", []string{"b.test"})
		if got, _ := os.ReadFile(path); string(got) != want || (err != nil) != (before == want) {
			t.Errorf("%q became %q, %v", before, got, err)
		}
	}
}
