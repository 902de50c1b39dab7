package logins

import (
	"fmt"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestActionResultsAndSaveUrlKeepToTheLogin(t *testing.T) {
	t.Parallel()
	// The token lies across the point at which a message is cut.
	shop := harness.ServeShop(t, map[string]string{"/": `<p id=note role=alert></p>
		<button onclick="note.textContent = 'x'.repeat(288) + localStorage.token; throw new Error(note.textContent)">Look</button>`})
	home := harness.NewHome(t, harness.LoginsConfig)
	home.StoreLogin(t, shop, "shop.test", harness.ShopSession)
	a := home.Agent(t)
	enter := "await useOrCreateTaskSpace('results', { logins: ['shop.test'] });"
	result := a.MustRun(enter + shop.Goto("shop.test/") + ";cliLog(await click('text=Look'))")
	harness.Contains(t, result, strings.Repeat("x", 288)+"[redacted]")
	harness.NotContains(t, result, harness.ShopToken[:6])

	for _, address := range []string{"other.test/file", "shop.test/hop?to=" + shop.URL("other.test/file"), "www.shop.test/logout"} {
		a.NeedsApproval(enter + fmt.Sprintf("await saveUrl(%q, 'out.bin')", shop.URL(address)))
	}
	if sent := shop.Count("GET other.test") + shop.Count("logout"); sent != 0 {
		t.Errorf("%d requests were sent without approval", sent)
	}
}
