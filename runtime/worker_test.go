package runtime_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"run-browser/internal/wire"
	"run-browser/runtime"
)

const workerArgument = "__worker"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == workerArgument {
		os.Exit(runtime.Serve(os.Stdin, os.Stdout))
	}
	os.Exit(m.Run())
}

// worker is a real worker process, with the test in the daemon's place.
type worker struct {
	t      testing.TB
	cmd    *exec.Cmd
	conn   *wire.Conn
	stdin  io.Closer
	stderr bytes.Buffer
	ready  *wire.Ready
}

func startWorker(t testing.TB) *worker {
	t.Helper()
	w := &worker{t: t, cmd: exec.CommandContext(t.Context(), os.Args[0], workerArgument)}
	w.cmd.Env = []string{"TZ=UTC", "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	w.cmd.Stderr = &w.stderr
	stdin, err := w.cmd.StdinPipe()
	w.check(err)
	stdout, err := w.cmd.StdoutPipe()
	w.check(err)
	w.check(w.cmd.Start())
	w.stdin, w.conn = stdin, wire.NewConn(stdout, stdin)
	hung := time.AfterFunc(2*time.Minute, func() { _ = w.cmd.Process.Kill() })
	t.Cleanup(func() {
		hung.Stop()
		w.stop()
	})
	w.send(wire.ToWorker{Setup: &wire.Setup{
		Helpers:  []string{"echo", "refuse", "never", "binary", "click", "listTabs"},
		Blocking: []string{"help"},
	}})
	w.ready = w.receive().Ready
	return w
}

func (w *worker) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// stop closes the worker's input, and waits for it to exit.
func (w *worker) stop() {
	_ = w.stdin.Close()
	_ = w.cmd.Wait()
}

func (w *worker) send(message wire.ToWorker) {
	w.t.Helper()
	w.check(w.conn.Send(message))
}

func (w *worker) receive() wire.FromWorker {
	w.t.Helper()
	var message wire.FromWorker
	if err := w.conn.Receive(&message); err != nil {
		w.stop()
		w.t.Fatalf("the worker ended: %v\n%.1500s", err, w.stderr.String())
	}
	return message
}

// outcome is all that a worker sent for one Start.
type outcome struct {
	wire.Done
	output  string
	calls   []*wire.Call
	aborted []int
}

func (w *worker) run(start wire.Start) outcome {
	w.t.Helper()
	w.send(wire.ToWorker{Start: &start})
	return w.finish()
}

// finish answers calls until the run is done.
func (w *worker) finish() outcome {
	w.t.Helper()
	var result outcome
	for {
		message := w.receive()
		result.output += message.Output
		switch {
		case message.Done != nil:
			result.Done = *message.Done
			return result
		case message.Abort != 0:
			result.aborted = append(result.aborted, message.Abort)
		case message.Call != nil:
			result.calls = append(result.calls, message.Call)
			if reply := w.answer(message.Call); reply != nil {
				reply.ID = message.Call.ID
				_ = w.conn.Send(wire.ToWorker{Reply: reply}) // the run may be over
			}
		}
	}
}

// answer plays the helpers: echo and help return their argument, refuse and a
// help with an object fail with it, and never doesn't answer.
func (w *worker) answer(call *wire.Call) *wire.Reply {
	switch {
	case call.Name == "never":
		return nil
	case call.Name == wire.FetchHelper:
		return w.answerFetch(call)
	case len(call.Args) == 0:
		return &wire.Reply{}
	case call.Name == "refuse" || call.Name == "help" && call.Args[0][0] == '{':
		var err wire.Error
		w.check(json.Unmarshal(call.Args[0], &err))
		return &wire.Reply{Error: &err}
	default:
		return &wire.Reply{Value: call.Args[0], Binary: call.Name == "binary"}
	}
}

// answerFetch returns a request's body, except on a few paths.
func (w *worker) answerFetch(call *wire.Call) *wire.Reply {
	var request wire.FetchRequest
	w.check(json.Unmarshal(call.Args[0], &request))
	response := wire.FetchResponse{
		URL: request.URL, Status: 200, StatusText: "OK", Body: request.Body,
		Headers: append(request.Headers, [2]string{"X-Method", request.Method}),
	}
	switch request.URL[strings.LastIndex(request.URL, "/"):] {
	case "/never":
		return nil
	case "/denied":
		return &wire.Reply{Error: wire.Errorf(wire.Denied, "no")}
	case "/missing":
		response.Status, response.StatusText, response.Redirected = 404, "Not Found", true
	}
	value, err := wire.Marshal(response)
	w.check(err)
	return &wire.Reply{Value: value}
}

func runScript(t *testing.T, source string) outcome {
	t.Helper()
	return startWorker(t).run(wire.Start{Source: source})
}

// wantValue fails unless the run succeeded with that JSON.
func (o outcome) wantValue(t *testing.T, want string) {
	t.Helper()
	if o.Error != nil || string(o.Value) != want {
		t.Errorf("value %s, error %+v; want %s", o.Value, o.Error, want)
	}
}

// wantError fails unless the run ended with the code at the line, and the
// text is in its message or hint.
func (o outcome) wantError(t *testing.T, code wire.Code, line int, text string) {
	t.Helper()
	if o.Error == nil {
		t.Fatalf("value %s and no error; want %s", o.Value, code)
	}
	if o.Error.Code != code || o.Error.Line != line || !strings.Contains(o.Error.Message+" "+o.Error.Hint, text) {
		t.Errorf("error %#v; want %s at line %d with %q", *o.Error, code, line, text)
	}
}
