package logins

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
)

const samples = "../../../testdata/formats/"

type fakeKeychain struct {
	keys                    map[string]string
	absent, locked, forgets bool
}

func (k *fakeKeychain) Available() bool { return !k.absent }

func (k *fakeKeychain) Get(name string) (string, error) {
	if k.absent || k.locked {
		return "", errors.New("no answer")
	}
	return k.keys[name], nil
}

func (k *fakeKeychain) Set(name, key string) error {
	_, err := k.Get(name)
	if err == nil && !k.forgets {
		k.keys = map[string]string{name: key}
	}
	return err
}

func copyOfSample(t *testing.T, name string, keychain Keychain) *Store {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(samples+name)))
	keys.Clear()
	return Open(dir).WithKeychain(keychain)
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestFormat1IsEncryptedWhole(t *testing.T) {
	for name, change := range map[string]func(*Store) error{
		"on request": func(s *Store) error { _, err := s.Encrypt(); return err },
		"by the next login": func(s *Store) error {
			return s.Merge(Group([]Cookie{{Name: "a", Value: "b", Domain: "bank.example"}}, nil)...)
		},
	} {
		store := copyOfSample(t, "logins-v1", &fakeKeychain{})
		before := stored(t, store)
		must(t, change(store))
		keys.Clear()
		same(t, name, stored(t, store), before)

		renewed := before.Cookies[0]
		renewed.Value = "sample-2"
		_, written, err := store.Rotate("shop.example", before.Cookies, []Cookie{renewed})
		must(t, err)
		same(t, "written back", written, 1)
		files, _ := filepath.Glob(filepath.Join(store.dir, "*"))
		for _, path := range files {
			text := contentOf(t, path)
			same(t, path+" is readable", strings.Contains(text, "sample") || strings.Contains(text, "shop.example"), false)
		}
	}
}

func TestFormat2(t *testing.T) {
	key, err := age.ParseX25519Identity(strings.TrimSpace(contentOf(t, samples+"logins-v2/keychain-item.txt")))
	must(t, err)
	login := stored(t, copyOfSample(t, "logins-v2", &fakeKeychain{keys: map[string]string{key.Recipient().String(): key.String()}}))
	const origin = "https://www.shop.example"
	same(t, "values", []string{
		login.Cookies[0].Value, login.Storage[origin]["token"], login.Session[origin]["tab"], string(login.Databases[origin][0].Stores[0].Records[0].Value),
	}, []string{"sample", "sample", "sample", `{"token":"sample"}`})
}

func TestAFailingKeychainLosesNothing(t *testing.T) {
	for _, c := range []struct {
		sample   string
		keychain fakeKeychain
		want     string
	}{
		{"logins-v1", fakeKeychain{locked: true}, "can't be used"},
		{"logins-v1", fakeKeychain{forgets: true}, "did not keep"},
		{"logins-v2", fakeKeychain{locked: true}, "can't be used"},
		{"logins-v2", fakeKeychain{absent: true}, "can't be used"},
		{"logins-v2", fakeKeychain{}, "doesn't have"},
	} {
		store := copyOfSample(t, c.sample, &c.keychain)
		if err := store.Replace(shop(cookie("a", "b"))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
		same(t, "the file", contentOf(t, store.path()), contentOf(t, samples+c.sample+"/logins.json"))
		_, found, _ := store.Get("shop.example")
		same(t, "readable", found, c.sample == "logins-v1")
	}
}
