package files

import "testing"

func TestAddress(t *testing.T) {
	folders := Folders{Work: t.TempDir()}
	for given, want := range map[string]string{
		" example.com/a ": "https://example.com/a",
		"localhost:3000/": "http://localhost:3000/",
		"about:blank":     "about:blank",
		"missing.html":    "",
		"word":            "",
	} {
		if got, err := folders.Address(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", given, got, err)
		}
	}
}

func TestFileURL(t *testing.T) {
	origins := Origins{}
	host := origins.Add(Origin{Folder: "/site"})
	if again := origins.Add(Origin{Folder: "/site"}); again != host {
		t.Errorf("one folder has the hosts %s and %s", host, again)
	}
	for address, want := range map[string]string{
		"http://" + host + ":81/a.html?q": "file:///site/a.html?q",
		"http://" + host + ":82/a.html":   "http://" + host + ":82/a.html",
		"http://localhost:81/a.html":      "http://localhost:81/a.html",
	} {
		if got := origins.FileURL(address, 81); got != want {
			t.Errorf("%s: got %s", address, got)
		}
	}
}
