package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"run-browser/internal/wire"
)

// repo is the top of the checkout, from this package's folder.
const repo = "../.."

var (
	// scratch holds the binaries, and the home that most tests share.
	scratch    string
	sharedHome = sync.OnceValue(func() *home { return homeAt(filepath.Join(scratch, "home")) })
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "run-e2e-"); err != nil {
		panic(err)
	}
	build := exec.Command("go", "build", "-trimpath", "-o", binary("")+"/", "./cmd/...")
	build.Dir, build.Env, build.Stderr = repo, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	status := 1
	if build.Run() == nil {
		stopShared := serveSharedHome()
		status = m.Run()
		sharedHome().stop()
		stopShared()
	}
	os.RemoveAll(scratch)
	os.Exit(status)
}

// binary returns the path of a built command.
func binary(name string) string { return filepath.Join(scratch, "bin", name) }

// home is a RUN_HOME, and so one daemon with its browser.
type home struct {
	dir string
	env []string
}

// homeAt keeps the developer's display, keychain, proxy and space away from the tests.
func homeAt(dir string) *home {
	h := &home{dir: dir}
	foreign := regexp.MustCompile(`(?i)^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|RUN_SPACE|RUN_HOME|\w+_proxy)=`)
	for _, entry := range os.Environ() {
		if !foreign.MatchString(entry) {
			h.env = append(h.env, entry)
		}
	}
	// On macOS, an SSH session is what has no display.
	h.env = append(h.env, "RUN_HOME="+dir, "SSH_CONNECTION=test", "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(dir, "no-bus"))
	return h
}

// newHome returns a home of the test's own, with that config.toml unless it is empty.
func newHome(t *testing.T, config string) *home {
	t.Helper()
	h := homeAt(t.TempDir())
	if config != "" {
		h.configure(t, config)
	}
	t.Cleanup(func() {
		h.stop()
		// The browser of a killed daemon writes to its profile until it has exited.
		eventually(t, "the home's browsers have exited", func() bool {
			return !slices.ContainsFunc(processes(t), func(p process) bool {
				return strings.Contains(p.command, "--user-data-dir="+filepath.Join(h.dir, "browser"))
			})
		})
		if log, _ := os.ReadFile(filepath.Join(h.dir, "daemon.log")); bytes.Contains(log, []byte("goroutine ")) {
			t.Errorf("the daemon crashed:\n%s", log)
		}
	})
	return h
}

func (h *home) configure(t *testing.T, config string) {
	t.Helper()
	writeFile(t, filepath.Join(h.dir, "config.toml"), config)
}

func (h *home) stop() { _ = h.command("/", "browserctl", "stop").Run() }

// command prepares a built command in a working folder.
func (h *home) command(dir, name string, args ...string) *exec.Cmd {
	command := exec.Command(binary(name), args...)
	command.Dir, command.Env = dir, h.env
	return command
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// agent calls `run` as a coding agent does, with a working folder and a space of its own.
type agent struct {
	t     *testing.T
	home  *home
	dir   string
	space string
}

// newAgent returns an agent in the shared home, which has no config.
func newAgent(t *testing.T) *agent { return sharedHome().agent(t) }

func (h *home) agent(t *testing.T) *agent {
	a := &agent{t: t, home: h, dir: t.TempDir(), space: t.Name()}
	if h == sharedHome() {
		t.Cleanup(func() {
			_ = a.command("-e", fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.space)).Run()
		})
	}
	return a
}

// result is how a command ended.
type result struct {
	stdout, stderr string
	exit           int
}

func (r result) String() string {
	return fmt.Sprintf("exit %d\n--- stdout\n%s--- stderr\n%s", r.exit, r.stdout, r.stderr)
}

func (a *agent) command(args ...string) *exec.Cmd { return a.home.command(a.dir, "run", args...) }

// cli runs `run` with just these arguments.
func (a *agent) cli(args ...string) result {
	a.t.Helper()
	return finish(a.t, a.command(args...))
}

// run pipes a script to `run`, in the agent's space.
func (a *agent) run(script string, flags ...string) result {
	a.t.Helper()
	command := a.command(append([]string{"--space", a.space}, flags...)...)
	command.Stdin = strings.NewReader(script)
	return finish(a.t, command)
}

// begin starts a script in the agent's space, and returns what waits for its end.
func (a *agent) begin(script string, flags ...string) (wait func() result) {
	a.t.Helper()
	var stdout, stderr bytes.Buffer
	command := a.command(append([]string{"--space", a.space, "-e", script}, flags...)...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() { _ = command.Process.Kill() })
	return func() result {
		_ = command.Wait()
		return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	}
}

// started starts a script, and returns once it has printed its first line.
func (a *agent) started(script string) *exec.Cmd {
	a.t.Helper()
	command := a.command("--space", a.space, "-e", script)
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		_, err = bufio.NewReader(stdout).ReadString('\n')
	}
	if err != nil {
		a.t.Fatal(err)
	}
	return command
}

func finish(t *testing.T, command *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && command.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// ok runs a script that must succeed, and returns its stdout without the last newline.
func (a *agent) ok(script string, flags ...string) string {
	a.t.Helper()
	got := a.run(script, flags...)
	if got.exit != 0 {
		a.t.Fatalf("%s\n--- script\n%s", got, script)
	}
	return strings.TrimSuffix(got.stdout, "\n")
}

// prints runs a script that must succeed and print just that.
func (a *agent) prints(script, want string, flags ...string) {
	a.t.Helper()
	if got := a.ok(script, flags...); got != want {
		a.t.Errorf("--- got\n%s\n--- want\n%s\n--- script\n%s", got, want, script)
	}
}

// fails runs a script that must end with the code, and returns its error.
func (a *agent) fails(script string, code wire.Code, flags ...string) wire.Error {
	a.t.Helper()
	got := a.run(script, append([]string{"--json"}, flags...)...)
	var answer struct{ Error *wire.Error }
	if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil || answer.Error == nil || answer.Error.Code != code || got.exit != code.Exit() {
		a.t.Fatalf("want %s, got %s\n--- script\n%s", code, got, script)
	}
	return *answer.Error
}

// open shows a page of that HTML in the agent's space.
func (a *agent) open(html string) *site {
	a.t.Helper()
	s := serve(a.t, map[string]string{"page.html": "<!doctype html><meta charset=utf-8>" + html})
	a.ok(fmt.Sprintf("await openOrReuseTab(%q)", s.base+"page.html"))
	return s
}

// site serves pages on loopback.
type site struct {
	// base is its address, and other the same as another site. Both end in a slash.
	base, other string
	// mux takes further handlers.
	mux *http.ServeMux
}

// serve serves files, in which {{base}} and {{other}} stand for the site's addresses. ?delay=MS slows a reply.
func serve(t *testing.T, files map[string]string) *site {
	s := &site{mux: http.NewServeMux()}
	server := httptest.NewServer(s.mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.base = server.URL + "/"
	s.other = strings.Replace(s.base, "127.0.0.1", "localhost", 1)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		delay, _ := strconv.Atoi(r.URL.Query().Get("delay"))
		slow, cancel := context.WithTimeout(r.Context(), time.Duration(delay)*time.Millisecond)
		defer cancel()
		<-slow.Done()
		content, found := files[strings.TrimPrefix(r.URL.Path, "/")]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mime.TypeByExtension(filepath.Ext(r.URL.Path)))
		fmt.Fprint(w, strings.NewReplacer("{{base}}", s.base, "{{other}}", s.other).Replace(content))
	})
	return s
}

// counter counts the requests for a path, which it answers for any origin with the path's name.
func (s *site) counter(pattern string) *atomic.Int32 {
	count := &atomic.Int32{}
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		count.Add(1)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, r.URL.Path[1:])
	})
	return count
}

// contains fails the test unless text holds each part.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// lacks fails the test if text holds any part.
func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}

// eventually waits for something that another process is about to do.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for giveUp := time.Now().Add(time.Minute); !holds(); <-poll.C {
		if time.Now().After(giveUp) {
			t.Fatalf("it never came about that %s", what)
		}
	}
}
