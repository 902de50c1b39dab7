//go:build apps

package apps

import (
	"fmt"
	"testing"

	"run-browser/internal/e2e/harness"
)

// TestAppLists checks choices in real lists and pickers against each library's own state.
func TestAppLists(t *testing.T) {
	pages := serveWidgets(t, "lists")
	const tags = `
		await selectOption('label=Languages', 'JavaScript')
		cliLog((await selectOption('label=Languages', ['Go', 'JavaScript', 'Java'])).value)`
	const tagged = `["Go","JavaScript","Java"]` + "\n" + `["JavaScript","Go","Java"]`
	for _, c := range []struct{ widget, script, want string }{
		{"mui", `
			await selectOption('loc=role:combobox[name="City"]', 'Bern')
			await selectOption('loc=role:combobox[name="Stops"]', ['Oslo', 'Seoul'])
			await fillInput('loc=role:combobox[name="City"]', 'Berl')
			await selectOption('loc=role:combobox[name="City"]', 'Berlin')`,
			`{"City":"Berlin","Stops":["Oslo","Seoul"]}`},
		{"muiTags", tags, tagged},
		{"muiFilteredTags", tags, tagged},
		{"reactWindow", `
			await selectOption('label=Depot', 'Depot 1500', { timeout: 30 })
			cliLog(await js('state()'))
			await selectOption('label=Depot', 'Depot 15')`,
			"1500\n15"},
		{"flatpickr", `
			await click('label=Day')
			await selectOption('label=Month', 'March')
			await click((await snapshot()).refs.find(r => r.name === 'March 9, 2027').ref)`,
			`["2027-03-09"]`},
		{"autocomplete", `
			await click('label=City')
			await typeText('Ber')
			await selectOption('label=City', 'Bern')`,
			`"Bern"`},
		{"selectmenu", `
			await selectOption('.ui-selectmenu-button', 'Oslo')
			await selectOption('#city', 'Bern')`,
			`["Oslo","Bern"]`},
		{"datepicker", `
			await click('label=Day')
			await click('text=Next')
			await click((await snapshot()).refs.find(r => r.name === '9').ref)`,
			`"2027-02-09"`},
		{"sortable", `
			await waitForText('Seoul')
			const { refs } = await snapshot()
			await dragMouse(['Bergen', 'Bern'].map(city => refs.find(r => r.name === city).ref))`,
			`["Berlin","Bern","Bergen","Oslo","Seoul"]`},
	} {
		t.Run(c.widget, func(t *testing.T) {
			t.Parallel()
			harness.NewAgent(t).Prints(fmt.Sprintf("await openOrReuseTab(%q); %s\nreturn await js('state()')", pages.Base+"index.html#"+c.widget, c.script), c.want)
		})
	}
}
