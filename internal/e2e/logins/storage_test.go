package logins

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
)

const (
	databaseToken = "idb-0123456789abcdef0123456789abcdef"
	sessionToken  = "tab-5e1f7a90c3"
)

// storagePage shows what it finds in its storage when it starts, and keeps its database open.
const storagePage = `<script>
	const tab = sessionStorage.tab, opening = indexedDB.open('auth')
	opening.onsuccess = () => {
		const db = opening.result, show = text => { document.body.innerHTML = '<p>' + text }
		if (!db.objectStoreNames.length) return show('signed out')
		const reading = db.transaction('users').objectStore('users').index('name').get('ada')
		reading.onsuccess = () => {
			const { token, since, bytes } = reading.result
			show([db.version, token.length, since.getUTCFullYear(), bytes[1], tab?.length, token, tab].join(' '))
		}
	}</script><body>`

func TestStorageSignInsAreLent(t *testing.T) {
	t.Parallel()
	h, s := harness.NewHome(t, harness.LoginsConfig), harness.ServeShop(t, map[string]string{"/app": storagePage})
	h.StoreLogin(t, s, "bank.test", "banker-51d7a6e3c9")
	path := filepath.Join(t.TempDir(), "state.json")
	harness.WriteFile(t, path, fmt.Sprintf(`{"cookies": [], "origins": [{"origin": %q, "localStorage": [], "sessionStorage": [{"name": "tab", "value": %q}],
		"indexedDB": [{"name": "auth", "version": 3, "stores": [
			{"name": "plain", "autoIncrement": false, "indexes": [], "records": [{"key": "k", "value": {"a": null}}]},
			{"name": "users", "autoIncrement": false, "keyPath": "id", "indexes": [{"name": "name", "keyPath": "name", "multiEntry": false, "unique": true}],
			"records": [{"valueEncoded": {"id": 1, "o": [{"k": "id", "v": 7}, {"k": "name", "v": "ada"}, {"k": "token", "v": %q},
				{"k": "since", "v": {"d": "2020-06-01T00:00:00.000Z"}}, {"k": "bytes", "v": {"ta": {"b": "AQI=", "k": "ui8"}}}]}}]}]},
			{"name": "broken", "version": 1, "stores": [{"name": "s", "records": [{"value": 1}]}]}]}]}`,
		strings.TrimSuffix(s.URL("shop.test"), "/"), sessionToken, databaseToken))
	harness.Contains(t, h.Confirm(t, "logins", "import", path), "session storage keys: 1, databases: 2", "bound to its device", "not encrypted")

	const look, signedIn = "cliLog(await getText('p'));", "3 36 2020 2 14 [redacted] [redacted]"
	a := h.Agent(t)
	a.Prints(s.Goto("shop.test/app")+look, "signed out")
	harness.Contains(t, a.Run(harness.UseShopLogin+"await reload();"+look).String(), signedIn, `"broken" failed`)
	a.Prints("await useLogin('bank.test'); await returnLogin('bank.test');"+look, signedIn)

	// After a crash, the loan comes before the tabs, so none of them loads signed out.
	a.SignalProcess("browser", syscall.SIGKILL)
	got := a.Run(fmt.Sprintf("await useOrCreateTaskSpace(%q, { logins: ['shop.test'] });", a.Space) + look).String()
	harness.Contains(t, got, signedIn, "was restored with 1 of its tabs")
	harness.NotContains(t, got, "its logins")

	a.NeedsApproval(s.Goto("other.test/who"))
	if got := h.BrowserctlWithoutTerminal(t, "logins", "companions", "shop.test", "other.test"); got.Exit == 0 {
		t.Error(got)
	}
	h.Confirm(t, "logins", "companions", "shop.test", "other.test")
	a.Prints(s.WhoAmI("other.test"), "nobody")
	a.Prints("await returnLogin('shop.test');"+s.Goto("shop.test/app")+look, "signed out")

	encrypted := harness.ReadFile(t, filepath.Join(harness.Repo, "testdata", "formats", "logins-v2", "logins.json"))
	harness.WriteFile(t, filepath.Join(h.Dir, "logins", "logins.json"), encrypted)
	harness.Contains(t, a.Run(harness.UseShopLogin).String(), "OS keychain")
}
