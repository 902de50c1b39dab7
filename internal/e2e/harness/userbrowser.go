package harness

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

// UserBrowser is a Chromium that the test starts apart from `run`, and drives as its user would.
type UserBrowser struct {
	T *testing.T
	// Home and config are the HOME and XDG_CONFIG_HOME in which connect = "auto" finds it.
	Home, config string
	Port, Path   string
	conn         net.Conn
	lastID       int
}

// StartUserBrowser starts a browser without our launch flags, which resolves only loopback and *.test. It is headless
// if env is nil; otherwise env must name a display.
func StartUserBrowser(t *testing.T, env []string, flags ...string) *UserBrowser {
	t.Helper()
	u := &UserBrowser{T: t, Home: t.TempDir()}
	u.config = filepath.Join(u.Home, ".config")
	profile := filepath.Join(u.config, "chromium")
	if _, err := os.Stat("/Applications"); err == nil {
		profile = filepath.Join(u.Home, "Library/Application Support/Chromium")
	}
	// This lets the user see chrome://discards.
	WriteFile(t, filepath.Join(profile, "Local State"), `{"internal_only_uis_enabled": true}`)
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
	command := exec.Command(InstalledBrowser(t), slices.Concat(all, flags, []string{"about:blank"})...)
	command.Env = slices.Concat(HomeAt(u.Home).Env, []string{"HOME=" + u.Home, "XDG_CONFIG_HOME=" + u.config}, env)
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
		Eventually(t, "the browser's profile is removed", func() bool { return os.RemoveAll(u.Home) == nil })
	})
	Eventually(t, "the browser names its port", func() bool {
		content, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		u.Port, u.Path, _ = strings.Cut(string(content), "\n")
		return u.Path != ""
	})
	var err error
	if u.conn, _, _, err = ws.Dial(context.Background(), "ws://127.0.0.1:"+u.Port+u.Path); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { u.conn.Close() })
	return u
}

// InstalledBrowser returns the path of this machine's Chromium.
func InstalledBrowser(t *testing.T) string {
	for _, name := range []string{os.Getenv("RUN_BROWSER"), "chromium", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("no Chromium is installed")
	return ""
}

// AttachedHome returns a home with that browser.connect setting, which can find no browser but this one.
func (u *UserBrowser) AttachedHome(connect, config string) *Home {
	h := NewHome(u.T, fmt.Sprintf("%s\n[browser]\nconnect = %q\n", config, connect))
	h.Env = append(h.Env, "HOME="+u.Home, "XDG_CONFIG_HOME="+u.config)
	return h
}

// Object is a JSON object in a CDP message.
type Object = map[string]any

// Post sends a command without waiting for its answer.
func (u *UserBrowser) Post(session, method string, params Object) {
	u.T.Helper()
	u.lastID++
	message := Object{"id": u.lastID, "method": method, "params": params}
	if session != "" {
		message["sessionId"] = session
	}
	data, _ := json.Marshal(message)
	if err := wsutil.WriteClientText(u.conn, data); err != nil {
		u.T.Fatal(err)
	}
}

// WaitForMessage returns the first message that matches.
func (u *UserBrowser) WaitForMessage(what string, matches func(Object) bool) Object {
	u.T.Helper()
	_ = u.conn.SetReadDeadline(time.Now().Add(time.Minute))
	for {
		var message Object
		data, err := wsutil.ReadServerText(u.conn)
		if err != nil || json.Unmarshal(data, &message) != nil {
			u.T.Fatalf("waiting for %s: %v", what, err)
		}
		if matches(message) {
			return message
		}
	}
}

// Call returns a command's result, or nil if the browser refuses it.
func (u *UserBrowser) Call(session, method string, params Object) Object {
	u.T.Helper()
	u.Post(session, method, params)
	result, _ := u.WaitForMessage(method, func(message Object) bool { return message["id"] == float64(u.lastID) })["result"].(Object)
	return result
}

// Open opens a tab, and returns its id once it has loaded.
func (u *UserBrowser) Open(url string) string {
	u.T.Helper()
	id := u.Call("", "Target.createTarget", Object{"url": url})["targetId"].(string)
	u.WaitUntil(id, "location.protocol === 'http:' && document.readyState === 'complete'")
	return id
}

// Session attaches to a tab, and returns the CDP session's id.
func (u *UserBrowser) Session(tab string) string {
	u.T.Helper()
	session, ok := u.Call("", "Target.attachToTarget", Object{"targetId": tab, "flatten": true})["sessionId"].(string)
	if !ok {
		u.T.Fatalf("the user's tab %s is gone", tab)
	}
	return session
}

// Eval runs code in a tab, as if after a click, and returns its value as text.
func (u *UserBrowser) Eval(tab, code string) string {
	u.T.Helper()
	session := u.Session(tab)
	defer u.Call("", "Target.detachFromTarget", Object{"sessionId": session})
	result, _ := u.Call(session, "Runtime.evaluate", Object{"expression": code, "awaitPromise": true, "userGesture": true})["result"].(Object)
	return fmt.Sprint(result["value"])
}

// WaitUntil waits for a JavaScript expression to be true in a tab.
func (u *UserBrowser) WaitUntil(tab, condition string) {
	u.T.Helper()
	Eventually(u.T, condition, func() bool { return u.Eval(tab, condition) == "true" })
}

// Tabs describes the browser's tabs, by id.
func (u *UserBrowser) Tabs() map[string]string {
	u.T.Helper()
	tabs := map[string]string{}
	for _, each := range u.Call("", "Target.getTargets", Object{})["targetInfos"].([]any) {
		if info := each.(Object); info["type"] == "page" {
			tabs[info["targetId"].(string)] = fmt.Sprint(info["url"], " attached:", info["attached"])
		}
	}
	return tabs
}

// Contexts counts the browser contexts other than the default one.
func (u *UserBrowser) Contexts() int {
	return len(u.Call("", "Target.getBrowserContexts", Object{})["browserContextIds"].([]any))
}

// Discard has the browser unload the tab at that address, as it does to save memory.
func (u *UserBrowser) Discard(address string) {
	u.T.Helper()
	page := u.Call("", "Target.createTarget", Object{"url": "chrome://discards"})["targetId"].(string)
	u.WaitUntil(page, fmt.Sprintf(`import('chrome://discards/discards.js').then(async module => {
		const provider = module.getOrCreateDetailsProvider?.() ?? document.querySelector('discards-main').shadowRoot.querySelector('discards-tab').discardsDetailsProvider_
		const tab = (await provider.getTabDiscardsInfo()).infos.find(info => info.tabUrl === %q)
		if (!tab.discardCount) await provider.discardById(tab.id, 1)
		return tab.discardCount > 0
	})`, address))
	u.Call("", "Target.closeTarget", Object{"targetId": page})
	Eventually(u.T, "the page of discards is closed", func() bool { return u.Tabs()[page] == "" })
}
