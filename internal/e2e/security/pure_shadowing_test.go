package security

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestReadOnlyCodeOnAPageWhoseFieldsShadowProperties(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<main id=top><form id=order><input name=parentNode><input name=parentElement><input name=id></form></main>
		<script>window.data = { sizes: new Set([1]) }</script>`)
	got := a.Run(`cliLog(await js(() => {
		const field = document.querySelector('input')
		return [field.closest('main').id, field.matches('form > *'), field.form, data.sizes, new Date(0)]
	}))`, "--read-only")
	if want := `["top",true,"[form#order node: return its properties]",[1],"1970-01-01T00:00:00.000Z"]` + "\n"; got.Exit != 0 || got.Stdout != want {
		t.Errorf("%s--- want\n%s", got, want)
	}
}
