package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

// userBrowser is a Chromium that the test starts apart from `run`, and drives as its user would.
type userBrowser struct {
	t *testing.T
	// config is the XDG_CONFIG_HOME, and home the HOME, in which "auto" finds it.
	home, config string
	port, path   string
	conn         net.Conn
	lastID       int
}

// startUserBrowser starts a browser with none of our flags, which knows only loopback and *.test.
// With a display among env it has windows.
func startUserBrowser(t *testing.T, env []string, flags ...string) *userBrowser {
	t.Helper()
	u := &userBrowser{t: t, home: t.TempDir()}
	u.config = filepath.Join(u.home, ".config")
	profile := filepath.Join(u.config, "chromium")
	if _, err := os.Stat("/Applications"); err == nil {
		profile = filepath.Join(u.home, "Library/Application Support/Chromium")
	}
	// This lets the user see chrome://discards.
	writeFile(t, filepath.Join(profile, "Local State"), `{"internal_only_uis_enabled": true}`)
	all := []string{
		"--remote-debugging-port=0", "--user-data-dir=" + profile, "--no-first-run", "--disable-gpu", "--password-store=basic", "--use-mock-keychain",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
	}
	if env == nil {
		all = append(all, "--headless")
	}
	if os.Geteuid() == 0 {
		all = append(all, "--no-sandbox")
	}
	command := exec.Command(installedBrowser(t), slices.Concat(all, flags, []string{"about:blank"})...)
	command.Env = slices.Concat(homeAt(u.home).env, []string{"HOME=" + u.home, "XDG_CONFIG_HOME=" + u.config}, env)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		socket, _ := os.Readlink(filepath.Join(profile, "SingletonSocket"))
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
		if socket != "" {
			os.RemoveAll(filepath.Dir(socket))
		}
		eventually(t, "the browser's profile is removed", func() bool { return os.RemoveAll(u.home) == nil })
	})
	eventually(t, "the browser names its port", func() bool {
		content, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		u.port, u.path, _ = strings.Cut(string(content), "\n")
		return u.path != ""
	})
	var err error
	if u.conn, _, _, err = ws.Dial(context.Background(), "ws://127.0.0.1:"+u.port+u.path); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { u.conn.Close() })
	return u
}

func installedBrowser(t *testing.T) string {
	for _, name := range []string{os.Getenv("RUN_BROWSER"), "chromium", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("no Chromium is installed")
	return ""
}

// attached returns a home that connects so, and that can find no browser but this one.
func (u *userBrowser) attached(connect, config string) *home {
	h := newHome(u.t, fmt.Sprintf("%s\n[browser]\nconnect = %q\n", config, connect))
	h.env = append(h.env, "HOME="+u.home, "XDG_CONFIG_HOME="+u.config)
	return h
}

type object = map[string]any

// post sends a command without waiting for its answer.
func (u *userBrowser) post(session, method string, params object) {
	u.t.Helper()
	u.lastID++
	message := object{"id": u.lastID, "method": method, "params": params}
	if session != "" {
		message["sessionId"] = session
	}
	data, _ := json.Marshal(message)
	if err := wsutil.WriteClientText(u.conn, data); err != nil {
		u.t.Fatal(err)
	}
}

// await returns the first message that matches.
func (u *userBrowser) await(what string, matches func(object) bool) object {
	u.t.Helper()
	_ = u.conn.SetReadDeadline(time.Now().Add(time.Minute))
	for {
		var message object
		data, err := wsutil.ReadServerText(u.conn)
		if err != nil || json.Unmarshal(data, &message) != nil {
			u.t.Fatalf("waiting for %s: %v", what, err)
		}
		if matches(message) {
			return message
		}
	}
}

// call returns a command's result, or nil if the browser refuses it.
func (u *userBrowser) call(session, method string, params object) object {
	u.t.Helper()
	u.post(session, method, params)
	result, _ := u.await(method, func(message object) bool { return message["id"] == float64(u.lastID) })["result"].(object)
	return result
}

// open opens a tab, and returns its id once it has loaded.
func (u *userBrowser) open(url string) string {
	u.t.Helper()
	id := u.call("", "Target.createTarget", object{"url": url})["targetId"].(string)
	u.until(id, "location.protocol === 'http:' && document.readyState === 'complete'")
	return id
}

func (u *userBrowser) session(tab string) string {
	u.t.Helper()
	session, ok := u.call("", "Target.attachToTarget", object{"targetId": tab, "flatten": true})["sessionId"].(string)
	if !ok {
		u.t.Fatalf("the user's tab %s is gone", tab)
	}
	return session
}

// eval runs code in a tab, as if after a click, and returns its value as text.
func (u *userBrowser) eval(tab, code string) string {
	u.t.Helper()
	session := u.session(tab)
	defer u.call("", "Target.detachFromTarget", object{"sessionId": session})
	result, _ := u.call(session, "Runtime.evaluate", object{"expression": code, "awaitPromise": true, "userGesture": true})["result"].(object)
	return fmt.Sprint(result["value"])
}

func (u *userBrowser) until(tab, condition string) {
	u.t.Helper()
	eventually(u.t, condition, func() bool { return u.eval(tab, condition) == "true" })
}

// tabs describes the browser's tabs, by id.
func (u *userBrowser) tabs() map[string]string {
	u.t.Helper()
	tabs := map[string]string{}
	for _, each := range u.call("", "Target.getTargets", object{})["targetInfos"].([]any) {
		if info := each.(object); info["type"] == "page" {
			tabs[info["targetId"].(string)] = fmt.Sprint(info["url"], " attached:", info["attached"])
		}
	}
	return tabs
}

func (u *userBrowser) contexts() int {
	return len(u.call("", "Target.getBrowserContexts", object{})["browserContextIds"].([]any))
}

// discard has the browser unload the tab at that address, as it does to save memory.
func (u *userBrowser) discard(address string) {
	u.t.Helper()
	page := u.call("", "Target.createTarget", object{"url": "chrome://discards"})["targetId"].(string)
	u.until(page, fmt.Sprintf(`import('chrome://discards/discards.js').then(async module => {
		const provider = module.getOrCreateDetailsProvider?.() ?? document.querySelector('discards-main').shadowRoot.querySelector('discards-tab').discardsDetailsProvider_
		const tab = (await provider.getTabDiscardsInfo()).infos.find(info => info.tabUrl === %q)
		if (!tab.discardCount) await provider.discardById(tab.id, 1)
		return tab.discardCount > 0
	})`, address))
	u.call("", "Target.closeTarget", object{"targetId": page})
	eventually(u.t, "the page of discards is closed", func() bool { return u.tabs()[page] == "" })
}
