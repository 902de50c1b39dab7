package security

import (
	"net/http"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestARefusalNamesTheStepThatCausedIt(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(dataPage)
	for code, step := range map[string]string{
		`() => { for (const a of document.links) a.getAttribute('href'); document.querySelector('button').click() }`: ".click()",
		`() => { if (!list) fetch('/a'); document.title = String(list.checkVisibility()) }`:                          "the assignment to document.title",
		`async () => (await fetch(new URL('/a', location.href))).text()`:                                             "fetch()",
		`() => [...document.links].forEach(a => a?.remove())`:                                                        "a.remove()",
		`'state.clicks++'`:     "the assignment to state.clicks",
		`'new XMLHttpRequest'`: "new XMLHttpRequest()",
	} {
		harness.Contains(t, a.Fails("await js("+code+")", wire.Denied, "--read-only").Message, "more than read is "+step)
	}
}

func TestReadOnlyCopiesSendNothingAndRunNothing(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	s := harness.Serve(t, nil)
	sent := s.Counter("/sent")
	s.Mux.HandleFunc("/strict", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "style-src 'none'; base-uri 'none'; require-trusted-types-for 'script'; report-uri /sent")
		w.Write([]byte(`<!doctype html><link rel=icon href=data:,><script>
			var ran = []; addEventListener('securitypolicyviolation', e => ran.push(e.violatedDirective)); addEventListener('formdata', () => ran.push('formdata'), true)
			customElements.define('x-y', class extends HTMLElement { constructor() { super(); ran.push('made') } })
			</script><main><x-y></x-y><img src=data:, onerror="ran.push('error')"><form></form></main>`))
	})
	a.MustRun("await gotoAndWait('" + s.Base + "strict'); await js('ran.length = 0')")
	a.Prints(`return js(() => {
		const html = '<meta charset=utf-8><img src=/sent style=color:red onerror=ran.push(1)><style>@import "/sent"</style><link rel="stylesheet prefetch" href=/sent>' +
			'<iframe src=/sent></iframe><video src=/sent poster=/sent></video><script src=/sent></script><x-y></x-y>'
		const parsed = new DOMParser().parseFromString(html, 'text/html')
		return [parsed.body.cloneNode(true).children.length, document.querySelector('main').cloneNode(true).children.length, [...new FormData(document.forms[0])]]
	})`, `[7,3,[]]`, "--read-only")
	for _, html := range []string{`<base href=/sent>`, `<META name=referrer content=unsafe-url>`} {
		a.Fails(`await js(html => new DOMParser().parseFromString(html, 'text/html').title, '`+html+`')`, wire.Denied, "--read-only")
	}
	a.Prints(`await js(() => fetch('/strict').then(() => {})); return js('ran')`, `[]`)
	if sent.Load() != 0 {
		t.Errorf("%d requests were sent", sent.Load())
	}
}

func TestReadOnlyCodeOnAPageThatShadowsBuiltIns(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<img name=querySelectorAll><form id=f><input name=shadowRoot><input name=nodeName></form><script>
		var data = { tags: new Set(['a']), byId: new Map([[1, 'b']]) }; data.self = data; f.owner = 'ada'
		window.Map = function () { document.title = 'drawn' }; window.Set = undefined</script>`)
	a.Prints(`return js(() => [[...data.tags], data.self.byId.get(1), document.forms[0].owner, document.title])`, `[["a"],"b","ada",""]`, "--read-only")
}
