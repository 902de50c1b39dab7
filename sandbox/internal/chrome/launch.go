package chrome

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"run-browser/internal/tail"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// Options configures Launch.
type Options struct {
	Executable string
	// Profile is the user data folder.
	Profile  string
	Headless bool
	// ProxyPort is the port of the egress proxy. The default context has no credentials for it, so the browser's own
	// background requests fail.
	ProxyPort int
	Env       wire.Env
	// ForSignIn launches an ordinary browser for the user. It doesn't use the egress proxy, and its profile keeps
	// session cookies.
	ForSignIn bool
	// Hosts maps names to fixed addresses in the sign-in window.
	Hosts map[string]netip.Addr
	// Upstream is the sign-in window's proxy, and Bypass lists the hosts and ranges
	// that skip it. If Upstream is nil, the system's settings apply.
	Upstream *url.URL
	Bypass   []string
}

// Process is a launched browser. It exits by itself when its pipe closes.
type Process struct {
	// Transport is its debugging pipe.
	Transport cdp.Transport

	command *exec.Cmd
	profile string
	started time.Time
	stderr  *tail.Buffer
	exited  chan struct{}
}

// Launch starts a browser, without waiting for it to answer.
func Launch(options Options) (*Process, error) {
	commandsIn, commandsOut, err := os.Pipe()
	if err != nil {
		return nil, launchFailed(options, err)
	}
	defer commandsIn.Close()
	repliesIn, repliesOut, err := os.Pipe()
	if err != nil {
		return nil, launchFailed(options, errors.Join(err, commandsOut.Close()))
	}
	defer repliesOut.Close()

	p := &Process{
		Transport: cdp.NewPipe(repliesIn, commandsOut),
		command:   exec.Command(options.Executable, flags(options)...),
		profile:   options.Profile,
		started:   time.Now(),
		stderr:    tail.New(8 << 10),
		exited:    make(chan struct{}),
	}
	p.command.Env = options.Env
	p.command.Stderr = p.stderr
	p.command.ExtraFiles = []*os.File{commandsIn, repliesOut}
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The browser's children share its stderr, and may outlive it for a moment.
	p.command.WaitDelay = 200 * time.Millisecond
	if err := p.command.Start(); err != nil {
		return nil, launchFailed(options, errors.Join(err, p.Transport.Close()))
	}
	go func() {
		_ = p.command.Wait()
		p.killGroup()
		close(p.exited)
	}()
	return p, nil
}

func launchFailed(options Options, err error) error {
	return wire.Errorf(wire.BrowserUnavailable, "%s can't be started: %v", options.Executable, err).WithHint("See `run doctor`.")
}

func flags(options Options) []string {
	list := []string{
		"--remote-debugging-pipe",
		"--user-data-dir=" + options.Profile,
		"--no-startup-window", "--no-first-run", "--no-default-browser-check",
		"--window-size=1280,900", "--disable-search-engine-choice-screen",
		"--disable-background-networking", "--disable-sync", "--disable-component-update",
		"--password-store=basic", "--use-mock-keychain",
	}
	if options.ForSignIn {
		list = append(list, signInFlags(options)...)
	} else {
		list = append(list, spaceFlags(options)...)
	}
	if options.Headless {
		list = append(list, "--headless", "--disable-gpu", "--hide-scrollbars", "--mute-audio", "--screen-info={1920x1080}")
	}
	if os.Geteuid() == 0 {
		// Chromium refuses to start as root with its sandbox on.
		list = append(list, "--no-sandbox")
	}
	return list
}

func signInFlags(options Options) []string {
	// The debugging pipe sets navigator.webdriver, and some sites then refuse to let the user sign in.
	list := []string{"--restore-last-session", "--disable-blink-features=AutomationControlled"}
	var rules []string
	for name, addr := range options.Hosts {
		rules = append(rules, "MAP "+name+" "+strings.TrimSuffix(netip.AddrPortFrom(addr, 0).String(), ":0"))
	}
	if rules != nil {
		list = append(list, "--host-resolver-rules="+strings.Join(rules, ", "))
	}
	if options.Upstream != nil {
		list = append(list, upstreamFlags(options)...)
	}
	return list
}

// upstreamFlags leaves out the proxy's password, which other users could read
// on the command line. The browser prompts for it instead.
func upstreamFlags(options Options) []string {
	bypass := slices.Sorted(maps.Keys(options.Hosts))
	for _, entry := range options.Bypass {
		bypass = append(bypass, entry)
		// In Chromium's list, a name doesn't cover its subdomains.
		if !strings.ContainsAny(entry, "*/[") {
			bypass = append(bypass, "*."+entry)
		}
	}
	return []string{
		"--proxy-server=" + options.Upstream.Scheme + "://" + options.Upstream.Host,
		"--proxy-bypass-list=" + strings.Join(bypass, ";"),
	}
}

func spaceFlags(options Options) []string {
	return []string{
		fmt.Sprintf("--proxy-server=127.0.0.1:%d", options.ProxyPort),
		"--proxy-bypass-list=<-loopback>",
		// Only the proxy resolves names, so that nothing leaks by DNS.
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-quic",
		// The headless shell has its own name for the WebRTC policy, and doesn't isolate sites by default.
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--site-per-process",

		"--disable-default-apps", "--disable-extensions", "--disable-component-extensions-with-background-pages",
		"--disable-breakpad", "--disable-client-side-phishing-detection", "--deny-permission-prompts",
		// An error page would otherwise repeat its request after a second, unasked.
		"--disable-auto-reload",

		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding", "--disable-hang-monitor", "--disable-ipc-flooding-protection",
		"--disable-back-forward-cache", "--disable-smooth-scrolling", "--allow-pre-commit-input",
		"--disable-features=" + strings.Join(disabledFeatures, ","),
	}
}

var disabledFeatures = []string{
	// These contact Google's servers.
	"Translate", "OptimizationHints", "MediaRouter", "DialMediaRouteProvider", "AutofillServerCommunication",
	// These send reports that request interception doesn't see.
	"Reporting", "NetworkErrorLogging",
	// In a process of its own, a sandboxed srcdoc frame runs before its requests can be paused.
	"IsolateSandboxedIframes",
	// These change where a navigation goes, or when the new page accepts input.
	"HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "Prerender2", "PaintHolding",
	// This delays a page's tasks until the frame after an input event.
	"DeferRendererTasksAfterInput",
	// These start extra renderer processes for each window, which no page uses.
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "WebUIReloadButton",
	"PreloadTopChromeWebUI", "SpareRendererForSitePerProcess",
}

// PID returns the browser's process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Stop closes the pipe, which makes the browser exit, and waits for that. It kills a browser that takes too long.
func (p *Process) Stop() {
	const timeout = 3 * time.Second
	// A browser that is killed leaves this folder behind in the temp folder.
	singleton, _ := os.Readlink(filepath.Join(p.profile, "SingletonSocket"))
	_ = p.Transport.Close()
	select {
	case <-p.exited:
	case <-time.After(timeout):
		p.killGroup()
		<-p.exited
	}
	if singleton != "" {
		folder := filepath.Dir(singleton)
		for _, path := range []string{singleton, filepath.Join(folder, "SingletonCookie"), folder} {
			_ = os.Remove(path)
		}
	}
}

func (p *Process) killGroup() { _ = syscall.Kill(-p.PID(), syscall.SIGKILL) }

// Explain returns the reason why the browser never answered. Call it after Stop.
func (p *Process) Explain() error {
	return explain(p.command.Path, p.command.ProcessState.String(), p.stderr.String())
}

func explain(executable, status, stderr string) *wire.Error {
	for _, known := range []struct{ sign, cause, hint string }{
		{
			"No usable sandbox", "the system blocks the browser's own sandbox (Ubuntu 23.10 and later restrict user namespaces by AppArmor)",
			"The user can install Google Chrome's .deb, which ships an AppArmor profile, or add a profile with `userns,` for this browser; on Debian, install chromium-sandbox.",
		},
		{
			"Operation not permitted", "a sandbox or container blocks an operation that the browser needs",
			"Allow `run` to run outside the agent's shell sandbox, then `run stop` and try again.",
		},
		{
			"Missing X server", "there is no display for a window",
			"Set headless = true under [browser] in config.toml, or set DISPLAY.",
		},
		{"remote debugging is disallowed", "the policy RemoteDebuggingAllowed is false", managedHint},
		{
			"Headless mode is disallowed", "the policy HeadlessMode forbids running without a window",
			"Set headless = false under [browser] in config.toml, on a machine with a display.",
		},
		{"requires the chromium snap", "it is only a launcher for the Chromium snap, which is not installed", "Ask the user to run: sudo snap install chromium"},
		{
			"Failed to create a ProcessSingleton", "it can't write to its profile folder",
			"If it runs in a sandbox of its own, set RUN_HOME to a folder that it can use, such as ~/run-browser.",
		},
		{"No space left", "the disk is full", "Free some space and try again."},
		{"Socket path too long", "TMPDIR is too long for the browser's socket", "Set TMPDIR to a shorter path."},
	} {
		if strings.Contains(stderr, known.sign) {
			return wire.Errorf(wire.BrowserUnavailable, "%s did not start: %s", executable, known.cause).WithHint("%s", known.hint)
		}
	}
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	return wire.Errorf(wire.BrowserUnavailable, "%s did not start (%s) %.300s", executable, status, lines[len(lines)-1]).
		WithHint("See `run doctor`. To install a browser: %s", InstallCommand())
}

// Executable returns the path that was launched.
func (p *Process) Executable() string { return p.command.Path }

// HasDisplay reports whether a browser launched in this environment can show the user a window.
func HasDisplay(env wire.Env) bool {
	if runtime.GOOS == "darwin" {
		return env.Get("SSH_CONNECTION") == ""
	}
	return env.Get("DISPLAY") != "" || env.Get("WAYLAND_DISPLAY") != ""
}

// FreshProfile returns an empty profile folder. Spaces store nothing in it, and a new folder can't be locked by the
// browser of a daemon that was killed.
func FreshProfile(data string) (string, error) {
	parent := filepath.Join(data, "browser")
	_ = os.RemoveAll(parent)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}
