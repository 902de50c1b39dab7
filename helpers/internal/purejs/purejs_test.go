package purejs

import (
	"slices"
	"strings"
	"testing"
)

func TestGlobals(t *testing.T) {
	for source, want := range map[string][]string{
		"const a = 1; a + b.c + window.d":       {"b", "d"},
		"(window) => window.own":                nil,
		"const { e } = window; self['f'] + g.h": {"e", "f", "g", "h"},
	} {
		if code, err := Rewrite(source, false, nil); err != nil || !slices.Equal(code.Globals, want) {
			t.Errorf("%s: got %v, %v", source, code.Globals, err)
		}
	}
}

func FuzzRewriteLeavesNothingAsync(f *testing.F) {
	for _, seed := range []string{
		"async () => await 1", "class A { static async *m() {} }", "'async' + /async/.source + `${async function () {}}`",
		"let n; [1].map(x => ({ n, ...x }, n++))", "for await (const a of b) a?.closest('c')", "1), (async () => {})(), (1", "try { 1 } catch { 2 }",
	} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, source string, isFunction bool) {
		if code, err := Rewrite(source, isFunction, []string{"closest"}); err == nil && strings.Contains(code.Function, "async") {
			t.Errorf("%q became %q", source, code.Function)
		}
	})
}
