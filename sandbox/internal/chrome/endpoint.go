package chrome

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gobwas/ws"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/policy"
)

// Auto is the value of browser.connect that selects the user's running browser.
const Auto = "auto"

const enableDebuggingHint = "The user can open chrome://inspect/#remote-debugging in their running Chrome (144 or later), and allow remote debugging there. " +
	"The policy RemoteDebuggingAllowed can forbid that."

// Endpoint is the address at which a running browser accepts debugging connections.
type Endpoint struct {
	// Profile is the user data folder in which the endpoint was found, if any.
	Profile string
	// address may contain a token in its user, path or query, so it is never shown.
	address url.URL
}

// Host returns the endpoint's canonical host.
func (e Endpoint) Host() string { return e.address.Hostname() }

// Port returns the endpoint's port.
func (e Endpoint) Port() int { return policy.Port(&e.address) }

// String names the endpoint without any secret. The name stays the same when the browser restarts.
func (e Endpoint) String() string {
	return cmp.Or(e.Profile, net.JoinHostPort(e.Host(), strconv.Itoa(e.Port())))
}

// Endpoints returns the endpoints for a value of browser.connect. For Auto, these are the usual profiles that have a
// debugging port, most recently started first.
func Endpoints(connect string, env wire.Env) []Endpoint {
	found, _ := findEndpoints(connect, env, os.ReadFile)
	return found
}

// findEndpoints also returns the first read of a profile that the system refused.
func findEndpoints(connect string, env wire.Env, readFile func(string) ([]byte, error)) (found []Endpoint, refused error) {
	if connect != Auto {
		if address, err := policy.ParseURL(connect); err == nil {
			return []Endpoint{{address: *address}}, nil
		}
		return nil, nil
	}
	written := map[string]time.Time{}
	for _, profile := range usualProfiles(runtime.GOOS, env) {
		path := filepath.Join(profile, "DevToolsActivePort")
		if !filepath.IsAbs(path) {
			continue
		}
		content, err := readFile(path)
		if errors.Is(err, fs.ErrPermission) {
			refused = cmp.Or(refused, err)
		}
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		lines := strings.Fields(string(content))
		if len(lines) != 2 || !strings.HasPrefix(lines[1], "/") {
			continue
		}
		if port, err := strconv.ParseUint(lines[0], 10, 16); err == nil {
			found = append(found, Endpoint{profile, url.URL{Scheme: "ws", Host: fmt.Sprintf("127.0.0.1:%d", port), Path: lines[1]}})
			written[profile] = info.ModTime()
		}
	}
	slices.SortStableFunc(found, func(a, b Endpoint) int { return written[b.Profile].Compare(written[a.Profile]) })
	return found, refused
}

func usualProfiles(goos string, env wire.Env) []string {
	home := env.Get("HOME")
	root := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	names := []string{"google-chrome", "google-chrome-beta", "google-chrome-unstable", "chromium", "microsoft-edge", "BraveSoftware/Brave-Browser"}
	var profiles []string
	for _, app := range confinedApps {
		profiles = append(profiles, filepath.Join(home, app.folder, app.profile))
	}
	if goos == "darwin" {
		root, profiles = filepath.Join(home, "Library/Application Support"), nil
		names = []string{"Google/Chrome", "Google/Chrome Beta", "Google/Chrome Dev", "Google/Chrome Canary", "Chromium", "Microsoft Edge", "BraveSoftware/Brave-Browser"}
	}
	for _, name := range names {
		profiles = append(profiles, filepath.Join(root, name))
	}
	return profiles
}

// Connect opens the first live endpoint for a value of browser.connect, and returns the endpoint that it dialled. If
// the browser asks the user for consent, it blocks until they answer.
func Connect(ctx context.Context, connect string, env wire.Env) (cdp.Transport, Endpoint, error) {
	endpoints, refused := findEndpoints(connect, env, os.ReadFile)
	for _, e := range endpoints {
		transport, dialled, err := e.dial(ctx)
		if err == nil {
			return transport, dialled, nil
		}
		// A browser that has exited leaves its port file behind.
		if e.Profile == "" || !errors.Is(err, syscall.ECONNREFUSED) && !errors.Is(err, ws.StatusError(http.StatusNotFound)) {
			return nil, e, e.explain(err)
		}
	}
	return nil, Endpoint{}, noEndpoint(runtime.GOOS, refused)
}

// noEndpoint explains why "auto" found no browser.
func noEndpoint(goos string, refused error) *wire.Error {
	if refused == nil {
		return wire.Errorf(wire.BrowserUnavailable, `browser.connect is "auto", but no running Chrome, Chromium, Edge or Brave has remote debugging on`).
			WithHint(enableDebuggingHint)
	}
	fix := "make that file readable"
	if goos == "darwin" {
		fix = "let the app that starts run read other apps' data, or give it Full Disk Access, in System Settings > Privacy & Security"
	}
	return wire.Errorf(wire.BrowserUnavailable, `browser.connect is "auto", but the system refused to read the browser's folder (%v)`, refused).
		WithHint("Ask the user to %s, and then to run `run stop`. They can also set browser.connect to the address that chrome://inspect/#remote-debugging shows, with http:// in front.", fix)
}

func (e Endpoint) dial(ctx context.Context) (_ cdp.Transport, dialled Endpoint, err error) {
	if strings.HasPrefix(e.address.Scheme, "http") {
		if e.address, err = e.socketAddress(ctx); err != nil {
			return nil, e, err
		}
	}
	header := http.Header{}
	if user := e.address.User; user != nil {
		password, _ := user.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	transport, err := cdp.DialWebSocket(ctx, e.address.String(), header)
	return transport, e, err
}

var errNoBrowser = errors.New("the server there is not a browser's debugging endpoint")

// socketAddress asks an HTTP endpoint for its WebSocket URL.
func (e Endpoint) socketAddress(ctx context.Context) (url.URL, error) {
	socket, query := e.address, e.address
	socket.Scheme = strings.Replace(socket.Scheme, "http", "ws", 1)
	query.Path, query.RawPath = strings.TrimSuffix(strings.TrimSuffix(query.Path, "/"), "/json/version")+"/json/version", ""
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, query.String(), nil)
	if err != nil {
		return socket, errNoBrowser
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 20 * time.Second}
	response, err := client.Do(request)
	if err != nil {
		return socket, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		// A browser that asks for consent serves no JSON endpoints, only this path.
		socket.Path, socket.RawPath = "/devtools/browser", ""
		return socket, nil
	}
	if response.StatusCode != http.StatusOK {
		return socket, ws.StatusError(response.StatusCode)
	}
	var version struct{ WebSocketDebuggerURL string }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&version) != nil {
		return socket, errNoBrowser
	}
	named, err := policy.ParseURL(version.WebSocketDebuggerURL)
	if err != nil || !strings.HasPrefix(named.Scheme, "ws") {
		return socket, errNoBrowser
	}
	if named.Hostname() != e.Host() && policy.HostZone(named.Hostname()) != policy.Loopback {
		return *named, nil
	}
	// A browser behind a tunnel or a gateway reports its own local address, so keep our host and port.
	socket.Path, socket.RawPath, socket.RawQuery = named.Path, named.RawPath, cmp.Or(named.RawQuery, socket.RawQuery)
	return socket, nil
}

func (e Endpoint) explain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	cause, hint := plain.Line(err.Error(), 200), "The user can start that browser, or correct browser.connect in config.toml."
	switch status, _ := errors.AsType[ws.StatusError](err); {
	case status == http.StatusForbidden && policy.HostZone(e.Host()) == policy.Loopback:
		cause, hint = "it declined the connection", "Ask the user whether to try again: they must choose Allow in the browser's prompt."
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		cause, hint = fmt.Sprintf("it refused the credentials (HTTP %d)", status), "The user can correct the token in browser.connect in config.toml."
	case status == http.StatusNotFound:
		cause, hint = "it has no browser at that path (HTTP 404)", "A ws:// path changes when its browser restarts. The user can set browser.connect to the http:// address."
	case status == http.StatusInternalServerError:
		cause, hint = "it answered HTTP 500", "Chrome only accepts an IP address or localhost as its host name. The user can write one in browser.connect."
	case errors.Is(err, syscall.ECONNREFUSED):
		cause = "nothing listens there"
	}
	return wire.Errorf(wire.BrowserUnavailable, "the browser at %s can't be attached to: %s", e, cause).WithHint("%s", hint)
}
