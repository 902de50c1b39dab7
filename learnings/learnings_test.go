package learnings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"run-browser/internal/wire"
)

const samples = "../testdata/formats/learnings-v1"

// sampleLibrary returns the stored samples, with a state folder that the test may change.
func sampleLibrary(t *testing.T) Library {
	t.Helper()
	l := Library{Home: t.TempDir(), Work: os.DirFS(samples + "/work"), WorkDir: "/project"}
	if err := os.CopyFS(l.Home, os.DirFS(samples+"/home")); err != nil {
		t.Fatal(err)
	}
	return l
}

func noSecret(string) string { return "" }

func summaryOf(l Library, id string) string {
	shelf := l.Open()
	if packs := shelf.Named(id); len(packs) > 0 {
		return packs[0].Summary()
	}
	return shelf.Missing(id).Message
}

func TestStoredFormats(t *testing.T) {
	l := sampleLibrary(t)
	if got := summaryOf(l, "mail"); got != "mail (1 note; tools count)" {
		t.Errorf("the reviewed pack is %q", got)
	}
	shop := ContextOf("shop.test", l.Open().Named("www.shop.test"))
	if len(shop.Knowledge) != 1 || !shop.Knowledge[0].Reviewed || shop.Tools[0].Reviewed {
		t.Errorf("want a reviewed note and an unreviewed tool, got %+v", shop)
	}
	l.WorkDir = "/another"
	if got := summaryOf(l, "mail"); !strings.Contains(got, "unreviewed") {
		t.Errorf("a review holds in another folder: %q", got)
	}
}

func TestRecordThatCannotBeReadVouchesForNothing(t *testing.T) {
	for record, want := range map[string]string{`{"version": 2}`: "update run-browser", `{"version": 1`: "is damaged"} {
		l := sampleLibrary(t)
		for _, file := range []string{reviewsFile, "learnings/shop.test/" + pendingFile} {
			if err := writeFile(filepath.Join(l.Home, file), []byte(record)); err != nil {
				t.Fatal(err)
			}
		}
		if got := summaryOf(l, "mail") + summaryOf(l, "shop.test"); !strings.Contains(got, "count; unreviewed") || !strings.Contains(got, want) {
			t.Errorf("with %s: %s", record, got)
		}
		if _, err := l.Remember(Place{Host: "shop.test"}, "More.", noSecret); err == nil {
			t.Errorf("with %s, a note was added", record)
		}
	}
}

func TestBrokenPacks(t *testing.T) {
	const head = `{"id": "p", "name": "P", "domains": ["a.test"], `
	tool := func(members string) string {
		return head + `"nodeTools": {"t": {"description": "d", ` + members + `}}}`
	}
	for manifest, want := range map[string]string{
		`[]`:                        "must contain a JSON object",
		`{"formatVersion": 2}`:      "update run-browser",
		`{"id": "q"}`:               "the folder's name",
		`{"id": "p", "name": "P"}`:  "domains is missing",
		head + `"domains": "a"}`:    "can't be a JSON string",
		head + `"domains": ["*"]}`:  "not a host pattern",
		head + `"domains": ["uk"]}`: "covers many sites",

		head + `"notes": ["notes/../../x.md"]}`: "must be like notes/NAME.md",
		head + `"notes": ["notes/gone.md"]}`:    "notes/gone.md is missing",
		head + `"notes": ["notes/large.md"]}`:   "is over 256 KB",

		tool(`"path": "/etc/t.js", "callable": "t"`):                                   "path must be like tools/NAME.js",
		tool(`"path": "tools/t.js"`):                                                   "callable is missing",
		tool(`"path": "tools/t.js", "callable": "t", "args": {"a": {"type": "text"}}`): "the type of argument a",
	} {
		shelf := Library{Home: t.TempDir(), Work: fstest.MapFS{
			"learnings/p/manifest.json":  {Data: []byte(manifest)},
			"learnings/p/notes/large.md": {Data: make([]byte, maxFile+1)},
			"learnings/essays/one.md":    {},
		}}.Open()
		if packs := shelf.Named("p"); len(packs) > 0 || len(shelf.Skipped) != 1 || !strings.Contains(shelf.Skipped[0].Text, want) {
			t.Errorf("%s: want %q, got %v", manifest, want, shelf.Skipped)
		}
	}
}

func TestOnlyAReviewedPackRecognizesPages(t *testing.T) {
	manifest := &fstest.MapFile{Data: []byte(`{"id": "any", "name": "Any", "recognize": "body"}`)}
	l := Library{Home: t.TempDir(), Work: fstest.MapFS{"learnings/any/manifest.json": manifest}}
	recognizes := func() bool {
		return slices.ContainsFunc(l.Open().Recognizers(), func(p *Pack) bool { return p.ID == "any" })
	}
	if recognizes() {
		t.Error("it recognizes pages before its review")
	}
	shown := l.Open().Named("any")[0]
	if err := l.Approve(shown); err != nil || !recognizes() {
		t.Errorf("it doesn't after its review: %v", err)
	}
	manifest.Data = append(manifest.Data, ' ')
	if err := l.Approve(shown); err == nil || recognizes() {
		t.Error("a review holds for what was not shown")
	}
	layer := shown.Layer(&Place{"a.test", 8000})
	if !layer.Host("a.test", 8000).Allowed() || layer.Host("a.test", 443).Allowed() || layer.Host("b.a.test", 8000).Allowed() {
		t.Error("its layer is not just the page's host and port")
	}
}

func TestRemarks(t *testing.T) {
	l := Library{Home: t.TempDir()}
	for text, want := range map[string]wire.Code{
		"Write to a@163.com about react@18, or open /?ref=3.": "",
		"The password is required. Token: #csrf2":             "",
		"The password is hunter22":                            wire.Denied,
		"password: correcthorse":                              wire.Denied,
		`The password is "correcthorse"`:                      wire.Denied,
		"Password: label=Password":                            "",
		"api_key=0a1b2c3d4e":                                  wire.Denied,
		"Open https://ada:sesame@a.test/":                     wire.Denied,
		"Press (ref=12).":                                     wire.BadArgument,
		"Press @\u200b12.":                                    wire.BadArgument,
		" \n":                                                 wire.BadArgument,
		strings.Repeat("a", maxRemark+1):                      wire.BadArgument,
	} {
		if _, err := l.Remember(Place{Host: "a.test"}, text, noSecret); want == "" && err != nil || want != "" && !wire.HasCode(err, want) {
			t.Errorf("%.60q: want %q, got %v", text, want, err)
		}
	}
}

func TestRemarksAtOnceAreAllKept(t *testing.T) {
	const count = 8
	l := Library{Home: t.TempDir()}
	var writers sync.WaitGroup
	for i := range count {
		writers.Go(func() {
			if _, err := l.Remember(Place{Host: "a.test"}, fmt.Sprint("Fact ", i), noSecret); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if note := l.Open().Named("a.test")[0].content[rememberedFile]; strings.Count(note, "- Fact") != count {
		t.Errorf("the note is:\n%s", note)
	}
}

func TestSavingANewDomainUndoesTheReview(t *testing.T) {
	l := sampleLibrary(t)
	draft, err := Recording{
		Source: "const { to, cc = '' } = args\nawait click('@1')", Args: []byte(`{"to": "x"}`),
		Locators: map[int]string{1: `text="It's \ here"`}, Places: []Place{{"www.shop.test", 443}, {"pay.test", 443}},
	}.Draft("send", "")
	if err != nil {
		t.Fatal(err)
	}
	saved, err := l.Save("shop.test", draft, false)
	if err != nil || !strings.Contains(saved.Code, `click('text="It\'s \\ here"')`) || !strings.Contains(saved.Call, "{ to, cc? }") {
		t.Errorf("got %+v, %v", saved, err)
	}
	shop := ContextOf("pay.test", l.Open().Named("pay.test"))
	if !slices.Equal(saved.Domains, []string{"shop.test", "pay.test"}) || len(shop.Tools) != 2 || shop.Knowledge[0].Reviewed {
		t.Errorf("domains %v, and %+v", saved.Domains, shop)
	}
}
