package security

import (
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestReadOnlyCodeSeesPropertiesOfElements(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<form><input name=q value=typed><select><option>A</select></form><embed><object></object><iframe name=inner></iframe>
<ul><li>Apple<li>Pear</ul><x-price></x-price><script>
customElements.define('x-price', class extends HTMLElement {
	constructor() { super(); this.value = 7; this.attachShadow({ mode: 'open' }).innerHTML = '<b></b>'; this.shadowRoot.firstChild.cents = 700 }
	get total() { return this.value * 2 }
	buy() { this.value++ }
})
document.querySelector('li').item = { id: 1, tags: ['a'] }
document.querySelector('ul').__reactProps$x7 = { page: 2 }
document.forms[0].item = 'of the form'
document.build = 'b1'
</script>`)
	reads := []string{
		`"[...document.querySelectorAll('li')].map(li => li.item?.tags)"`,
		`"[document.querySelector('x-price').value, document.forms[0].q.value, document.forms[0].item, document.build]"`,
		`"document.querySelector('x-price').shadowRoot.firstChild.cents"`,
		`key => document.querySelector('li')[key], 'item'`,
		`() => { const ul = document.querySelector('ul'); return ul[Object.keys(ul).find(key => key.startsWith('__reactProps'))].page }`,
	}
	free, readOnly := outcomes(a, reads), outcomes(a, reads, "--read-only")
	for i, code := range reads {
		if free[i] != readOnly[i] || free[i] == string(wire.PageError) {
			t.Errorf("js(%s)\n gives %s\n but read-only %s", code, free[i], readOnly[i])
		}
	}
	for _, use := range []string{"total", "buy()", "value = 1"} {
		a.Fails("await jsOn('x-price', price => price."+use+")", wire.Denied, "--read-only")
	}
	const read = "return jsOn('text=Apple', li => li.item?.id)"
	a.Prints(read, "1", "--read-only")
	a.MustRun("await jsOn('text=Apple', li => delete li.item)")
	a.Prints(read, "null", "--read-only")
}
