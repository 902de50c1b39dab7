package attach

import (
	"fmt"
	"net/http"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestTheUsersBrowserKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	s := harness.ServeNamed(t, map[string]string{"blank": "<p>blank"})
	s.Mux.HandleFunc("/renew", func(w http.ResponseWriter, r *http.Request) {
		value := "renewed-77c1d09e5a-" + r.URL.RawQuery
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: value, HttpOnly: true})
		fmt.Fprint(w, "<!doctype html><p>", value)
	})
	u := harness.StartUserBrowser(t, nil)
	lent := u.Open(s.URL("shop.test", "renew?0"))
	h := u.AttachedHome("auto", harness.NamedSiteHosts+"[logins]\nallow = ['shop.test']")

	t.Run("a borrowed tab's cookies are redacted", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.BorrowTab(lent, "")
		const look = "cliLog(await getText('p'));"
		a.Prints(look+fmt.Sprintf("await gotoAndWait(%q);", s.URL("shop.test", "renew?1"))+look, "[redacted]\n[redacted]")
		later := fmt.Sprintf("await gotoAndWait(%q);", s.URL("mail.test", "renew?2")) + look
		h.Confirm(t, "approve", a.NeedsApproval(later), "--for-space")
		a.Prints(later, "[redacted]")
	})

	t.Run("a database is lent, with a warning about the rest", func(t *testing.T) {
		tab := u.Open(s.URL("shop.test", "blank"))
		u.Eval(tab, `indexedDB.open('auth').onupgradeneeded = ({ target }) => {
			const store = target.result.createObjectStore('s')
			store.put(new Map([['when', new Date(5)], ['list', new Set([-0, 2n])]]), ['a', 1]); store.put(new Blob(['x']), 'blob')
			target.onsuccess = () => { window.stored = true } }`)
		u.WaitUntil(tab, "window.stored")
		s.Mux.HandleFunc("/database", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `<!doctype html><body><script>indexedDB.open('auth').onsuccess = ({ target }) => {
				target.result.transaction('s').objectStore('s').get(['a', 1]).onsuccess = ({ target: { result } }) => {
					document.body.innerHTML = '<p>' + [+result.get('when'), ...result.get('list')] } }</script>`)
		})
		got := h.AgentWithCleanup(t).Run(fmt.Sprintf("await useLogin('shop.test'); await gotoAndWait(%q); cliLog(await getText('p'))", s.URL("shop.test", "database")))
		harness.Contains(t, got.String(), "5,0,2", `a record of "auth" contains a Blob`)
	})
}
