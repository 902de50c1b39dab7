//go:build apps

package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"run-browser/internal/e2e/harness"
)

type object = map[string]any

// call is a tool call of the scripted model.
type call struct {
	tool, namespace string
	input           object
}

// session is a running agent whose model is the test: each call to use is one turn of the model.
type session struct {
	user  *user
	calls chan call
	// results has the result of the latest call, as JSON unless it is plain text.
	results chan string
	exited  chan struct{}
	output  harness.SyncBuffer

	mu      sync.Mutex
	request string
}

// dialect is a vendor's streaming API.
type dialect struct {
	path string
	// result finds the result of the call with that id in a request.
	result func(request []byte, id string) (any, bool)
	// reply returns the events of a turn that makes the call, or that ends the session if it is nil.
	reply func(id string, c *call) []object
}

// startSession starts the command that launch returns for the model's address, and waits for its first request.
func startSession(u *user, api dialect, launch func(url string) (program string, args, env []string)) *session {
	requireLoopbackOnly(u.t)
	s := &session{user: u, calls: make(chan call), results: make(chan string, 1), exited: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+api.path, s.model(api))
	server := httptest.NewServer(mux)
	pattern, args, env := launch(server.URL)
	modules, _ := filepath.Abs(filepath.Join(harness.Repo, "testdata", "agents", "node_modules"))
	programs, _ := filepath.Glob(filepath.Join(modules, pattern))
	if len(programs) == 0 {
		u.t.Fatalf("there is no %s: run scripts/setup.sh apps", pattern)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	command := exec.CommandContext(ctx, programs[0], args...)
	command.Dir, command.Env, command.WaitDelay = u.project, slices.Concat(u.Env, env), time.Second
	command.Stdout, command.Stderr = &s.output, &s.output
	go func() {
		defer close(s.exited)
		fmt.Fprintln(&s.output, "ended with", command.Run())
	}()
	u.t.Cleanup(func() {
		close(s.calls)
		<-s.exited
		cancel()
		server.Close()
	})
	s.nextResult()
	return s
}

func (s *session) model(api dialect) http.HandlerFunc {
	turn := 0
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct{ Tools []any }
		_ = json.Unmarshal(body, &request)
		s.mu.Lock()
		result, found := api.result(body, fmt.Sprint("call_", turn))
		// Other requests are the agent's own, such as one for the session's title.
		isTurn := len(request.Tools) > 0 && (found || turn == 0)
		if isTurn {
			turn, s.request = turn+1, string(body)
		}
		id := fmt.Sprint("call_", turn)
		s.mu.Unlock()

		var next *call
		if isTurn {
			text, isText := result.(string)
			if !isText {
				text = encode(result)
			}
			s.results <- text
			if c, more := <-s.calls; more {
				next = &c
			}
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range api.reply(id, next) {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		}
	}
}

// use makes a tool call, and returns the result that the agent sent to the model.
func (s *session) use(c call) string {
	s.user.t.Helper()
	s.calls <- c
	result := s.nextResult()
	s.user.t.Logf("%s %s\n=> %.600s", c.tool, encode(c.input), result)
	return result
}

func (s *session) nextResult() string {
	s.user.t.Helper()
	select {
	case result := <-s.results:
		return result
	case <-s.exited:
		s.user.t.Fatalf("the agent has exited:\n%s", &s.output)
		return ""
	}
}

// context returns the latest request, which is all that the model has been told.
func (s *session) context() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.request
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

var messagesAPI = dialect{
	path: "/v1/messages",
	result: func(body []byte, id string) (any, bool) {
		var request struct{ Messages []struct{ Content any } }
		_ = json.Unmarshal(body, &request)
		for _, message := range request.Messages {
			blocks, _ := message.Content.([]any)
			for _, block := range blocks {
				if block := block.(object); block["tool_use_id"] == id {
					if block["is_error"] == true {
						return fmt.Sprint(claudeError, block["content"]), true
					}
					return block["content"], true
				}
			}
		}
		return nil, false
	},
	reply: func(id string, c *call) []object {
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
		if c != nil {
			block = object{"type": "tool_use", "id": id, "name": c.tool, "input": object{}}
			delta, stop = object{"type": "input_json_delta", "partial_json": encode(c.input)}, "tool_use"
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		return []object{
			{"type": "message_start", "message": object{"id": "msg_" + id + stop, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage}},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
			{"type": "message_stop"},
		}
	},
}

// claudeError starts each result that Claude Code marked as an error.
const claudeError = "is_error: "

var responsesAPI = dialect{
	path: "/v1/responses",
	result: func(body []byte, id string) (any, bool) {
		var request struct{ Input []object }
		_ = json.Unmarshal(body, &request)
		for _, item := range request.Input {
			if item["type"] == "function_call_output" && item["call_id"] == id {
				return item["output"], true
			}
		}
		return nil, false
	},
	reply: func(id string, c *call) []object {
		item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}}
		if c != nil {
			item = object{"type": "function_call", "call_id": id, "name": c.tool, "arguments": encode(c.input)}
			if c.namespace != "" {
				item["namespace"] = c.namespace
			}
		}
		return []object{
			{"type": "response.created", "response": object{"id": "resp_" + id}},
			{"type": "response.output_item.done", "item": item},
			{"type": "response.completed", "response": object{"id": "resp_" + id}},
		}
	},
}
