//go:build apps

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// virtualScreen starts a desktop that belongs to no home, and returns its DISPLAY entry.
func virtualScreen(t *testing.T) string {
	env := newDesktop(t, homeAt(t.TempDir())).env
	return env[len(env)-1]
}

func xdotoolSucceeds(display string, args ...string) bool {
	command := exec.Command("xdotool", args...)
	command.Env = []string{display}
	return command.Run() == nil
}

func TestAppLoginWindowStoresWhatThePersonSignedInTo(t *testing.T) {
	display := virtualScreen(t)
	s := serveNamed(t, map[string]string{"form": `<title>sign-in form</title><form action=signin><input autofocus></form><iframe src="http://bad.test:{{port}}/signin"></iframe>`})
	for name, end := range map[string]func(t *testing.T, terminal io.Writer, profile string){
		"closing the window": func(*testing.T, io.Writer, string) { xdotoolSucceeds(display, "key", "alt+F4") },
		"pressing Enter":     func(_ *testing.T, terminal io.Writer, _ string) { fmt.Fprintln(terminal) },
		"quitting the browser": func(t *testing.T, _ io.Writer, profile string) {
			var pid int
			owner, _ := os.Readlink(filepath.Join(profile, "SingletonLock"))
			if _, err := fmt.Sscan(owner[strings.LastIndex(owner, "-")+1:], &pid); err != nil {
				t.Fatal(err)
			}
			_ = syscall.Kill(pid, syscall.SIGINT)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, testHosts+"[logins]\nallow = ['shop.test']")
			command := h.command(t.TempDir(), "browserctl", "login", s.at("shop.test", "form"))
			command.Env = append([]string{display}, command.Env...)
			terminal, err := pty.Start(command)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = command.Process.Kill() })
			defer terminal.Close()
			screen := bufio.NewReader(terminal)
			for shown := []byte{}; !endsInPrompt(shown); {
				next, err := screen.ReadByte()
				if shown = append(shown, next); err != nil {
					t.Fatalf("no prompt came: %s", shown)
				}
			}
			fmt.Fprintln(terminal, "yes")
			eventually(t, "the person has signed in", func() bool {
				xdotoolSucceeds(display, "search", "--name", "sign-in form", "windowactivate", "mousemove", "--window", "%1", "600", "600", "click", "1", "key", "Tab", "Return")
				return xdotoolSucceeds(display, "search", "--name", "signed in")
			})
			profile := filepath.Join(h.dir, "profile")
			end(t, terminal, profile)
			shown, _ := io.ReadAll(screen)
			if err := command.Wait(); err != nil {
				t.Fatalf("%v: %s", err, shown)
			}
			contains(t, string(shown), "stored the login of shop.test\r\n")
			if info, err := os.Stat(profile); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("the profile is %v, %v", info, err)
			}
			h.agent(t).prints(fmt.Sprintf("await useLogin('shop.test'); await openOrReuseTab(%q); cliLog(await getText('p'), await js(`localStorage.getItem('theme').length`))",
				s.at("shop.test", "whoami")), "signed in: true 14")
		})
	}
}

func TestAppAttachedBrowserWithWindows(t *testing.T) {
	display := virtualScreen(t)
	s, u := serveNamed(t, journeyPages), startUserBrowser(t, []string{display})
	lent := u.open(s.at("shop.test", "inner"))
	front := u.open(s.at("mail.test", "popup"))
	h := u.attached("auto", testHosts)
	h.env = append(h.env, display)
	a := h.agent(t)
	journey(a, s)

	a.space = "borrower"
	a.borrow(lent, "")
	a.prints("await click('text=near'); await click('text=far'); await captureScreenshot(); cliLog(await getText('text=far'))", "far done")
	a.ok(fmt.Sprintf("await openOrReuseTab(%q); await click('text=press'); await returnTab(%q)", s.at("shop.test", "popup"), lent))
	if got := u.eval(front, "document.visibilityState") + " " + u.eval(lent, "document.visibilityState"); got != "visible hidden" {
		t.Errorf("the user's front tab and the lent one are %s", got)
	}
}
