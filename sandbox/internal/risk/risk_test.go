package risk

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestLabelledNames(t *testing.T) {
	table, err := os.ReadFile("testdata/names.txt")
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for line := range strings.Lines(string(table)) {
		if line[0] == '#' {
			continue
		}
		label, names, _ := strings.Cut(strings.TrimSpace(line), ": ")
		want, role, _ := strings.Cut(label, ", ")
		for name := range strings.SplitSeq(names, " | ") {
			count++
			if got := cmp.Or(string(Of(name, role)), "none"); got != want {
				t.Errorf("Of(%q, %q) = %s, want %s", name, role, got, want)
			}
		}
	}
	if count < 300 {
		t.Errorf("read only %d names", count)
	}
}

func TestFields(t *testing.T) {
	for want, names := range map[Kind][]string{
		Send: {"Message #general", "Write a comment…", "Type a message", "메시지 입력", "发消息", "コメントを追加", "Nachricht schreiben"},
		None: {"Search messages", "Search", "메시지 검색", "Email", "Postal code", ""},
	} {
		for _, name := range names {
			if got := OfField(name); got != want {
				t.Errorf("OfField(%q) = %q, want %q", name, got, want)
			}
		}
	}
}

func TestURLs(t *testing.T) {
	for want, targets := range map[Kind][]string{
		SignOut: {
			"/logout", "/admin/logout/", "/users/sign_out", "/Account/LogOff", "/logout.php?t=1", "/log%6Fut", "/#/logout",
			"/wp-login.php?action=logout", "/?logout", "/logout;jsessionid=1", "/auth/sign-out/all",
		},
		Delete: {"/items/7/delete", "/delete/7", "/delete.php?id=7", "/post.php?post=7&action=trash"},
		None: {
			"", "/", "/login", "/search?q=logout", "/wiki/Logout", "/docs/v2/delete", "/blog/how-to-logout", "/logged-out",
			"/static/logout.svg", "/deleted/7", "/mail/trash", "/mail/u/0/trash", "/sql/delete", "/guide#logout", "/?action=view", "/?=",
		},
	} {
		for _, target := range targets {
			parsed, err := url.Parse("https://site.example" + target)
			if err != nil {
				t.Fatal(err)
			}
			if got := OfURL(parsed); got != want {
				t.Errorf("OfURL(%q) = %q, want %q", target, got, want)
			}
		}
	}
}

// A misspelt list would be ignored, and an emptied pattern would match nameless controls.
func TestWordsAreWellFormed(t *testing.T) {
	known := []string{"skip", "and", "harmless", "title", "composer", "go ahead", "search", "url sign out", "url delete", "url delete action", "url action", "url extension", "url reading",
		"opens composer", "link title", "link command"}
	for _, kind := range []Kind{Pay, Post, Send, Delete, SignOut, ChangePassword} {
		known = append(known, string(kind), string(kind)+" button")
	}
	for name, list := range vocabulary().lists {
		if !slices.Contains(known, name) {
			t.Errorf("unknown list %q", name)
		}
		if name != "skip" && list.matches(phrase(nil)) {
			t.Errorf("list %q matches an empty name", name)
		}
	}
}
