//go:build apps

package apps

import (
	"fmt"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestAppDjangoPack(t *testing.T) {
	admin := serveDjango(t)
	a := harness.NewAgent(t)
	const define = "const admin = (tool, args) => runSiteTool('django-admin', tool, args), model = 'pantry.product'\n"
	refuses := func(call string, code wire.Code, want string) {
		t.Helper()
		harness.Contains(t, a.Fails(define+"await "+call, code).Message, want)
	}
	a.Open("<h1>Not the admin</h1>")
	refuses("admin('models')", wire.Denied, "only from a page that its pack recognizes")
	harness.Contains(t, a.Run(fmt.Sprintf("await openOrReuseTab(%q)", admin)).Stderr, "has pack django-admin")
	refuses("admin('models')", wire.ScriptError, "nobody is signed in")
	a.MustRun(fmt.Sprintf("await fillForm({ 'label=Username': 'ada', 'label=Password': %q }); await click('text=Log in')", djangoPassword("ada")))

	a.Prints(define+`
		cliLog((await admin('models')).map(({ model }) => model))
		const { id, message } = await admin('save', { model, fields: { name: '배추 kimchi', price: '12.50', size: 'Large', in_stock: true } })
		await admin('save', { model, fields: { name: 'Tofu', price: 3 } })
		cliLog(id, message.includes('added successfully'))
		await admin('save', { model, id, fields: { notes: 'Keep cold.' } })`, `["auth.group","auth.user","pantry.product"]`+"\n1 true")
	a.Prints(define+`
		cliLog(await admin('get', { model, id: '1' }))
		cliLog(await admin('list', { model, query: 'kimchi' }))
		cliLog((await admin('list', { model, limit: 1 })).more, (await admin('list', { model, filters: { in_stock__exact: 0 } })).rows[0].name)
		cliLog((await admin('get', { model: 'auth.user', id: '2' })).username)`,
		`{"name":"배추 kimchi","price":"12.50","size":"Large","in_stock":true,"notes":"Keep cold."}`+"\n"+
			`{"rows":[{"name":"배추 kimchi","price":"12.50","size":"Large","in_stock":true,"id":"1"}],"more":false}`+"\ntrue Tofu\ngrace", "--read-only")

	a.Prints(define+`
		await gotoAndWait(new URL('/admin/pantry/product/add/', (await currentTab()).url).href)
		await js(async () => {
			const body = new FormData(document.querySelector('#product_form'))
			for (const [name, value] of Object.entries({ name: 'Rice', price: '1' })) body.set(name, value)
			for (let i = 0; i < 100; i++) await fetch('', { method: 'POST', body, redirect: 'manual' })
		})
		const { rows, more } = await admin('list', { model, limit: 500 })
		cliLog(new Set(rows.map(({ id }) => id)).size, more)`, "102 false")

	refuses("admin('save', { model, fields: { name: 'Free' } })", wire.ScriptError, "price: This field is required.")
	refuses("admin('save', { model, fields: { colour: 'red' } })", wire.ScriptError, "only: name, price")
	refuses("admin('get', { model, id: '999' })", wire.ScriptError, "has no object 999")
	refuses("admin('list', { model: 'pantry.shelf' })", wire.ScriptError, "answered 404")
	refuses("admin('list', { model, filters: { colour: 'red' } })", wire.ScriptError, "no such filter")
}
