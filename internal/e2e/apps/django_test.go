//go:build apps

package apps

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

// serveDjango starts Django's admin with a new database, and returns its address, such as
// http://127.0.0.1:8000/admin/. It has the users ada and grace, and the model pantry/product.
func serveDjango(t *testing.T) string {
	t.Helper()
	server := exec.Command("/usr/bin/python3", filepath.Join(harness.Repo, "testdata", "django", "serve.py"), t.TempDir())
	var log strings.Builder
	server.Stderr = &log
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stop := func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	t.Cleanup(stop)
	port, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		stop()
		t.Fatalf("Django did not start:\n%s", log.String())
	}
	return "http://127.0.0.1:" + strings.TrimSpace(port) + "/admin/"
}

func djangoPassword(user string) string { return user + "-pass-4821" }

func TestAppDjangoFromAColdStart(t *testing.T) {
	admin := serveDjango(t)
	a := harness.NewHome(t, "").Agent(t)
	harness.Contains(t, a.MustRun(fmt.Sprintf(`
		await useOrCreateTaskSpace('look around')
		await openOrReuseTab(%q)
		await fillInput('label=Username', 'ada')
		await fillInput('label=Password', %q)
		await click('text=Log in')
		cliLog(await snapshotText())`, admin, djangoPassword("ada"))), "Site administration", "Products")

	added := a.MustRun(`
		await useOrCreateTaskSpace('look around')
		await click({ selector: 'text=Add', within: '.model-product' })
		await fillForm({ 'label=Name': '배추 kimchi', 'label=Price': '12.50', 'label=Size': 'Large', 'label=In stock': true })
		cliLog((await click('text=Save')).url)
		cliLog(await getText('.messagelist'))`)
	harness.Contains(t, added, admin+"pantry/product/\n", "was added successfully")

	a.Prints(`
		await useOrCreateTaskSpace('look around')
		await fillInput('#searchbar', 'kimchi')
		await pressKey('Enter')
		const [row] = await extractTable('#result_list')
		cliLog(Object.values(row).slice(1, 4))
		await click('loc=role:link[name="배추 kimchi"]')
		cliLog(await jsOn('label=In stock', box => box.checked))`, `["배추 kimchi","12.50","Large"]`+"\ntrue")

	a.Prints(fmt.Sprintf(`
		await useOrCreateTaskSpace('someone else')
		cliLog((await openOrReuseTab(%q)).url.includes('/login/'))`, admin), "true")
}
