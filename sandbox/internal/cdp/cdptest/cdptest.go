// Package cdptest provides a scripted browser, so that a test can choose the order of replies and events.
package cdptest

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
)

// Command is a command that the browser received.
type Command struct {
	ID      int64          `json:"id"`
	Session string         `json:"sessionId"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
}

// Browser is a cdp.Transport. It answers each command with an empty result, unless the method has a handler.
// It blocks only in ways that testing/synctest recognizes.
type Browser struct {
	mu       sync.Mutex
	changed  *sync.Cond
	outgoing []string
	received []Command
	handlers map[string]func(Command)
	frozen   bool
	closed   bool
}

// New returns a browser with no handlers.
func New() *Browser {
	b := &Browser{handlers: map[string]func(Command){}}
	b.changed = sync.NewCond(&b.mu)
	return b
}

// Handle sets the handler of a method. The command stays unanswered until someone calls Reply or Reject.
func (b *Browser) Handle(method string, handler func(Command)) {
	b.update(func() { b.handlers[method] = handler })
}

// Reply answers a command with a result in JSON.
func (b *Browser) Reply(command Command, result string) {
	b.send(fmt.Sprintf(`{"id":%d,"result":%s}`, command.ID, result))
}

// Reject answers a command with an error.
func (b *Browser) Reject(command Command, message string) {
	b.send(fmt.Sprintf(`{"id":%d,"error":{"code":-32000,"message":%q}}`, command.ID, message))
}

// Emit sends an event. The session is empty for the browser's own events, and params need not be valid JSON.
func (b *Browser) Emit(session, method, params string) {
	if session != "" {
		params += fmt.Sprintf(`,"sessionId":%q`, session)
	}
	b.send(fmt.Sprintf(`{"method":%q,"params":%s}`, method, params))
}

// Freeze holds back all replies and events, or lets them through again.
func (b *Browser) Freeze(frozen bool) { b.update(func() { b.frozen = frozen }) }

// Received returns the commands of a method that have arrived so far.
func (b *Browser) Received(method string) (commands []Command) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, command := range b.received {
		if command.Method == method {
			commands = append(commands, command)
		}
	}
	return commands
}

// Read implements cdp.Transport.
func (b *Browser) Read() ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.closed && (b.frozen || len(b.outgoing) == 0) {
		b.changed.Wait()
	}
	if b.closed {
		return nil, io.EOF
	}
	message := b.outgoing[0]
	b.outgoing = b.outgoing[1:]
	return []byte(message), nil
}

// Write implements cdp.Transport.
func (b *Browser) Write(messages [][]byte) error {
	for _, message := range messages {
		var command Command
		if err := cdp.Unmarshal(message, &command); err != nil {
			return err
		}
		var handler func(Command)
		b.update(func() { b.received, handler = append(b.received, command), b.handlers[command.Method] })
		if handler != nil {
			handler(command)
		} else {
			b.Reply(command, "{}")
		}
	}
	return nil
}

// Close implements cdp.Transport. A test can call it to make the browser exit.
func (b *Browser) Close() error {
	b.update(func() { b.closed = true })
	return nil
}

func (b *Browser) send(message string) { b.update(func() { b.outgoing = append(b.outgoing, message) }) }

func (b *Browser) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	b.changed.Broadcast()
}

// Connect returns a new browser and a connection to it, which passes events to handle and ends with the test.
func Connect(t *testing.T, handle func(cdp.Event)) (*Browser, *cdp.Conn) {
	b := New()
	conn := cdp.New(b)
	go conn.Listen(handle)
	t.Cleanup(conn.Close)
	return b, conn
}

// Open is Connect for a test that needs one session, whose id is "S", and no events.
func Open(t *testing.T) (*Browser, cdp.Session) {
	b, conn := Connect(t, func(cdp.Event) {})
	return b, cdp.SessionOf(conn, "S")
}

// Answer makes the browser answer every command of a method with one result in JSON.
func (b *Browser) Answer(method, result string) {
	b.Handle(method, func(c Command) { b.Reply(c, result) })
}

// Fields returns a string field of each command of a method that has arrived so far, joined by spaces.
func (b *Browser) Fields(method string, path ...string) string {
	var values []string
	for _, command := range b.Received(method) {
		values = append(values, cdp.Field(command.Params, path...))
	}
	return strings.Join(values, " ")
}
