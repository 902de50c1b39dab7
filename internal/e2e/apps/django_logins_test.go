//go:build apps

package apps

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

// djangoCookies signs in over HTTP, and returns the cookies as a cookies.txt.
func djangoCookies(t *testing.T, admin, user string) (export string) {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	client := http.Client{Jar: jar}
	page, err := client.Get(admin + "login/")
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	address := page.Request.URL
	form := url.Values{"username": {user}, "password": {djangoPassword(user)}, "next": {"/admin/"}, "csrfmiddlewaretoken": {jar.Cookies(address)[0].Value}}
	if page, err = client.PostForm(address.String(), form); err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	for _, cookie := range jar.Cookies(address) {
		if cookie.Name == "sessionid" {
			export += "#HttpOnly_"
		}
		export += strings.Join([]string{address.Hostname(), "FALSE", "/", "FALSE", "0", cookie.Name, cookie.Value}, "\t") + "\n"
	}
	return export
}

func TestAppDjangoTwoUsersAtOnce(t *testing.T) {
	admin := serveDjango(t)
	h := harness.NewHome(t, "[logins]\nallow = [\"127.0.0.1\"]")
	ada, grace, third := h.Agent(t), h.Agent(t), h.Agent(t)
	ada.Space, grace.Space, third.Space = "ada", "grace", "third"
	path := filepath.Join(ada.Dir, "cookies.txt")
	harness.WriteFile(t, path, djangoCookies(t, admin, "ada"))
	h.Confirm(t, "logins", "import", path)
	h.SavePassword(t, "127.0.0.1", "grace", djangoPassword("grace"))
	h.SavePassword(t, "127.0.0.1", "ada", "not her password")
	open := fmt.Sprintf("await gotoAndWait(%q);", admin)
	who := open + "cliLog(await js(() => document.querySelector('#user-tools strong')?.textContent ?? 'nobody'));"
	borrowed := "await useLogin('127.0.0.1');" + who

	ada.Prints(borrowed, "ada")
	grace.Prints(who+harness.LoginScript("grace")+who, "nobody\nsigned_in\ngrace")
	ada.Prints(who, "ada")
	harness.Contains(t, third.MustRun(open+"cliLog(await login({ user: 'ada' }), await getText('.errornote'));"+who), `"outcome":"rejected"`, "correct username", "nobody")

	ada.MustRun("await click('text=Users'); await fillInput('#searchbar', 'grace'); await pressKey('Enter'); await click('loc=role:link[name=\"grace\"]')")
	ada.NeedsApproval("await click('text=Log out')")
	ada.NeedsApproval("await click('.deletelink')")

	wipe := `await js(() => {
		localStorage.clear()
		for (let i = 0; i < 400; i++) document.cookie = 'crowd' + i + '=1; path=/'
		document.cookie = 'csrftoken=; max-age=0; path=/'
	});`
	h.Confirm(t, "approve", ada.NeedsApproval(wipe))
	ada.MustRun(wipe)
	ada.Prints("await returnLogin('127.0.0.1');"+who, "nobody")
	grace.Prints(who, "grace")
	h.Stop()
	ada.Prints(borrowed, "ada")
}
