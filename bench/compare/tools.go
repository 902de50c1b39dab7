package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// tool does the benchmark's work in a browser of its own, which it keeps warm.
type tool interface {
	// do performs a piece of work, such as open, click or snapshot, and returns what that printed.
	do(work, argument string) (string, error)
	// cold starts another browser, and returns its first snapshot of a page and how long that took.
	cold(url string) (string, time.Duration, error)
	close()
}

func output(env []string, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Env, command.Stderr = append(os.Environ(), env...), &stderr
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s%s", filepath.Base(program), err, &stderr, printed)
	}
	return string(printed), nil
}

// addPeers starts the peers that -tools names.
func addPeers(tools map[string]tool) error {
	for name := range strings.FieldsFuncSeq(*against, func(r rune) bool { return r == ',' }) {
		if name == "agent-browser" {
			tools[name] = agentBrowser{*folder}
			continue
		}
		peer, err := startLibrary(name, *folder)
		if err != nil {
			return err
		}
		tools[name] = peer
	}
	return nil
}

// agentBrowser is its native binary, without the npm wrapper: one whole process for each piece of work.
type agentBrowser struct{ folder string }

func (a agentBrowser) in(session string, args ...string) (string, error) {
	flags := "--disable-gpu,--disable-quic,--disable-background-networking,--disable-component-update,--disable-sync"
	if os.Geteuid() == 0 {
		flags += ",--no-sandbox"
	}
	binary := fmt.Sprintf("agent-browser-%s-%s", runtime.GOOS, strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	return output([]string{
		fmt.Sprintf("AGENT_BROWSER_SESSION=bench-%d-%s", os.Getpid(), session), "AGENT_BROWSER_ARGS=" + flags,
		"AGENT_BROWSER_EXECUTABLE_PATH=" + os.Getenv("RUN_BROWSER"), "AGENT_BROWSER_NO_VERSION_CHECK=1", "DO_NOT_TRACK=1",
	}, filepath.Join(a.folder, "node_modules", "agent-browser", "bin", binary), args...)
}

func (a agentBrowser) do(work, argument string) (string, error) {
	form := []string{"batch", "--bail", "open " + argument}
	for i := range fields {
		form = append(form, fmt.Sprintf("fill #field%d 'value %[1]d'", i), fmt.Sprint("click #button", i))
	}
	return a.in("warm", map[string][]string{
		"open": {"open", argument}, "form": form, "click": {"click", "#button0"}, "evaluate": {"eval", argument}, "snapshot": {"snapshot"},
	}[work]...)
}

func (a agentBrowser) cold(url string) (string, time.Duration, error) {
	session := fmt.Sprint(time.Now().UnixMilli())
	defer a.in(session, "close") //nolint:errcheck // Each start has a new session anyway.
	began := time.Now()
	text, err := a.in(session, "batch", "--bail", "open "+url, "snapshot")
	return text, time.Since(began), err
}

func (a agentBrowser) close() { _, _ = a.in("warm", "close") }

// library is peer.js. It pays for a process only where the work is a whole process.
type library struct {
	label, script, port string
	server              *exec.Cmd
	requests            io.WriteCloser
	answers             *json.Decoder
}

func startLibrary(label, folder string) (*library, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &library{label: label, script: filepath.Join(folder, "peer.js")}
	_, l.port, _ = net.SplitHostPort(free.Addr().String())
	free.Close()
	l.server = l.command("serve", l.port)
	if l.requests, err = l.server.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := l.server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	l.answers = json.NewDecoder(answers)
	return l, l.server.Start()
}

func (l *library) command(mode, where string) *exec.Cmd {
	command := exec.Command("node", l.script, l.label, mode, where)
	command.Stderr = os.Stderr
	return command
}

func (l *library) do(work, argument string) (answer string, err error) {
	if work == "click" {
		return "", l.command("click", l.port).Run()
	}
	if err = json.NewEncoder(l.requests).Encode([]string{work, argument}); err == nil {
		err = l.answers.Decode(&answer)
	}
	return answer, err
}

func (l *library) cold(url string) (string, time.Duration, error) {
	command := l.command("cold", url)
	stdout, err := command.StdoutPipe()
	began := time.Now()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", 0, err
	}
	text, _ := bufio.NewReader(stdout).ReadString('\n')
	took := time.Since(began)
	return text, took, command.Wait()
}

func (l *library) close() {
	l.requests.Close()
	_ = l.server.Wait()
}
