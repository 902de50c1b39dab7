package pages

import (
	"fmt"
	"testing"

	"run-browser/internal/e2e/harness"
)

// Tab order is #first, #near, #far and #last. Each frame is of another site than its parent, and one has no field.
var fieldsInFrames = map[string]string{
	"fields.html": `<input id=first><iframe src="{{other}}near.html" width=600 height=400></iframe><input id=last>`,
	"near.html":   `<input id=near><iframe src="{{base}}bare.html" width=500 height=300></iframe>`,
	"bare.html":   `<iframe src="{{other}}far.html"></iframe>`,
	"far.html":    `<input id=far>`,
}

func TestKeysFollowTheFocusThroughFrames(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, fieldsInFrames)
	for name, typing := range map[string]string{
		"typeText with tabs": `await click('#first'); await typeText('a\tb\tc\td')`,
		"pressKey":           `await click('#first'); for (const key of ['a', 'Tab', 'b', 'Tab', 'c', 'Tab', 'd']) await pressKey(key)`,
		"Shift+Tab":          `await click('#last'); for (const key of ['d', 'Shift+Tab', 'c', 'Shift+Tab', 'b', 'Shift+Tab', 'a']) await pressKey(key)`,
		"clicks":             `for (const [field, key] of [['#first', 'a'], ['#far', 'c'], ['#near', 'b'], ['#last', 'd']]) { await click(field); await pressKey(key) }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.NewAgent(t).Prints(fmt.Sprintf(`
				await gotoAndWait(%q)
				const fields = ['#first', '#near', '#far', '#last'], results = new Set()
				for (let round = 0; round < 10; round++) {
					for (const field of fields) await fillInput(field, '')
					%s
					results.add((await Promise.all(fields.map((field) => getText(field)))).join())
				}
				return [...results]`, s.Base+"fields.html", typing), `["a,b,c,d"]`)
		})
	}
}
