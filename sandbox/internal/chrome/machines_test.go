package chrome

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/wire"
)

// fakeMachine is a file tree that stands in for the root folder of another system.
type fakeMachine struct {
	t *testing.T
	system
}

// newMachine returns a machine with no PATH.
func newMachine(t *testing.T, goos string) fakeMachine {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	return fakeMachine{t, system{goos, root, wire.Env{"HOME=" + root + "/home"}}}
}

func (m fakeMachine) write(name, content string) string {
	path := filepath.Join(m.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		m.t.Fatal(err)
	}
	return path
}

func (m fakeMachine) link(name, target string) string {
	path := filepath.Join(m.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, path)); err != nil {
		m.t.Fatal(err)
	}
	return path
}

func (m fakeMachine) finds(want string) {
	m.t.Helper()
	if got, err := m.find(""); got != want {
		m.t.Errorf("found %q (%v), want %q", got, err, want)
	}
}

func TestFindNeedsNoPATH(t *testing.T) {
	m := newMachine(t, "linux")
	// Each is preferred to those before it.
	for _, name := range []string{
		"home/.local/share/flatpak/exports/bin/com.brave.Browser", "var/lib/flatpak/exports/bin/org.chromium.Chromium",
		"snap/bin/chromium", "usr/bin/chromium", "usr/bin/google-chrome",
	} {
		m.finds(m.write(name, ""))
	}
}

func TestMacOSPrefersARecentChromeForTesting(t *testing.T) {
	m := newMachine(t, "darwin")
	install := func(folder, app string, version int) string {
		m.write(folder+"/"+app+".app/Contents/Info.plist", fmt.Sprintf("<key>CFBundleShortVersionString</key>\n\t<string>%d.0.1.2</string>", version))
		return m.write(bundleExecutable(folder, app), "")
	}
	everyday := install("Applications", "Google Chrome", 156)
	install("home/.cache/puppeteer/chrome/mac_arm-140.0.1.2/chrome-mac-arm64", chromeForTesting, 140)
	m.finds(everyday)
	m.finds(install("home/.cache/puppeteer/chrome/mac_arm-141.0.1.2/chrome-mac-arm64", chromeForTesting, 141))
	newest := install("home/Library/Caches/ms-playwright/chromium-1200/chrome-mac-x64", chromeForTesting, 150)
	install("Applications", chromeForTesting, 149)
	m.finds(newest)
}

func TestSnapAndFlatpakGetAFolderTheyCanUse(t *testing.T) {
	m := newMachine(t, "linux")
	snap := m.link("snap/bin/chromium", m.write("usr/bin/snap", "\x7fELF"))
	launcher := func(name, command string) string { return m.write(name, "#!/bin/sh\nexec "+command+` "$@"`) }
	flatpak := launcher("app/export/bin/com.google.Chrome", m.write("usr/bin/flatpak", "\x7fELF")+" run --branch=stable com.google.Chrome")
	runHome := m.root + "/home/.config/run-browser"
	for executable, want := range map[string]string{
		snap: "snap/chromium/common",
		launcher("usr/bin/chromium-browser", snap):       "snap/chromium/common",
		m.link("exports/bin/com.google.Chrome", flatpak): ".var/app/com.google.Chrome",
	} {
		got := DataFolder(executable, runHome, m.env)
		if filepath.Dir(got) != filepath.Join(m.root, "home", want, "run-browser") || got == DataFolder(executable, runHome+"2", m.env) {
			t.Errorf("%s: got %s", executable, got)
		}
		if _, err := Resolve(executable, m.env); err == nil {
			t.Errorf("%s can be pinned by the hash of its package manager", executable)
		}
	}
	if got := DataFolder(launcher("usr/bin/chromium", m.write("usr/lib/chromium", "\x7fELF")), runHome, m.env); got != runHome {
		t.Errorf("an ordinary browser got %s", got)
	}
}

func TestCheckVersion(t *testing.T) {
	for _, c := range []struct {
		product, userAgent string
		ok                 bool
	}{
		{"Chrome/140.0.7339.186", "", false}, {"HeadlessChrome/99.0.1.2", "", false}, {"Edg/140.0.1.2", "", false},
		{"Other/200.0", "Mozilla/5.0 Chrome/120.0.0.0", false},
		{"Chrome/141.0.7390.37", "Mozilla/5.0 Chrome/90.0.0.0", true}, {"Edg/1000.0.1.2", "", true}, {"Other/1.0", "", true},
	} {
		if err := CheckVersion(c.product, c.userAgent); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAutoReportsARefusedRead(t *testing.T) {
	env := wire.Env{"HOME=" + t.TempDir()}
	for errno, want := range map[syscall.Errno]string{syscall.EPERM: "Full Disk Access", syscall.ENOENT: "allow remote debugging"} {
		_, refused := findEndpoints(Auto, env, func(path string) ([]byte, error) { return nil, &fs.PathError{Op: "open", Path: path, Err: errno} })
		if err := noEndpoint("darwin", refused); !strings.Contains(err.Hint, want) || strings.Contains(err.Message, "DevToolsActivePort") != (errno == syscall.EPERM) {
			t.Errorf("%v: %v; %s", errno, err, err.Hint)
		}
	}
}

func TestUpstreamFlags(t *testing.T) {
	got := upstreamFlags(Options{
		Upstream: &url.URL{Scheme: "http", User: url.UserPassword("ann", "hunter2"), Host: "proxy.test:3128"},
		Bypass:   []string{"a.com", "*.b.com", "10.0.0.0/8"}, Hosts: map[string]netip.Addr{"shop.test": {}},
	})
	if want := "--proxy-server=http://proxy.test:3128 --proxy-bypass-list=shop.test;a.com;*.a.com;*.b.com;10.0.0.0/8"; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}
