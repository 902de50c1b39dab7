// Package cdp speaks the Chrome DevTools Protocol over one connection.
package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrClosed is the error of every call once the connection has ended.
var ErrClosed = errors.New("the connection to the browser is closed")

// Event is a message from the browser that is not a reply.
type Event struct {
	// Session is empty for the browser's own events.
	Session string
	Method  string
	Params  jsontext.Value
}

// Transport carries whole messages.
type Transport interface {
	// Read returns the next message, which is valid until the next Read. Any error but ErrTooLarge is final.
	Read() ([]byte, error)
	Write(messages [][]byte) error
	Close() error
}

// Conn is a connection to a browser.
type Conn struct {
	transport Transport
	wake      chan struct{}
	done      chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*Pending
	outbox  [][]byte
	closed  bool

	// pinging guards the latest Ping and its time.
	pinging  sync.Mutex
	ping     *Pending
	pingedAt time.Time
}

// New returns a connection that is ready to Send. The caller must then call Listen.
func New(transport Transport) *Conn {
	c := &Conn{
		transport: transport,
		wake:      make(chan struct{}, 1),
		done:      make(chan struct{}),
		pending:   map[int64]*Pending{},
	}
	go c.write()
	return c
}

// Listen reads until the connection ends. It passes each event to handle before it delivers any later reply, so
// handle may Send but must never wait. A message that is too large or malformed does not end the connection: a reply
// fails its command, and an event is passed on with Params that don't decode.
func (c *Conn) Listen(handle func(Event)) {
	defer c.Close()
	for {
		data, readErr := c.transport.Read()
		if readErr != nil && !errors.Is(readErr, ErrTooLarge) {
			return
		}
		switch m, err := decode(data); {
		case m.ID == 0:
			handle(Event{Session: m.Session, Method: m.Method, Params: m.Params})
		case err != nil:
			c.settle(m.ID, nil, cmp.Or(readErr, err))
		case m.Error != nil:
			c.settle(m.ID, nil, m.Error)
		default:
			c.settle(m.ID, m.Result, nil)
		}
	}
}

// Send queues a command without blocking. Commands are written in the order of the calls.
func (c *Conn) Send(session, method string, params any) *Pending {
	return c.SendThen(session, method, params, nil)
}

// SendThen is like Send, but also calls then with the result, or with nil if the command failed. Like an event handler,
// then runs before any later message is read.
func (c *Conn) SendThen(session, method string, params any, then func(jsontext.Value)) *Pending {
	p := &Pending{session: session, done: make(chan struct{}), then: then}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		p.finish(nil, ErrClosed)
		return p
	}
	c.lastID++
	p.id = c.lastID
	data, err := Marshal(struct {
		ID      int64  `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitzero"`
	}{p.id, session, method, params})
	if err != nil {
		p.finish(nil, fmt.Errorf("encoding %s: %w", method, err))
		return p
	}
	c.pending[p.id] = p
	c.outbox = append(c.outbox, data)
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return p
}

// Fail ends a session's pending commands, which a crashed or closed target never answers.
func (c *Conn) Fail(session string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, p := range c.pending {
		if p.session == session {
			delete(c.pending, id)
			p.finish(nil, err)
		}
	}
}

// Close ends the connection and fails all pending commands.
func (c *Conn) Close() {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return
	}
	c.closed = true
	for _, p := range c.pending {
		p.finish(nil, ErrClosed)
	}
	clear(c.pending)
	close(c.done)
	c.mu.Unlock()
	_ = c.transport.Close()
}

func (c *Conn) settle(id int64, result jsontext.Value, err error) {
	c.mu.Lock()
	p := c.pending[id]
	delete(c.pending, id)
	c.mu.Unlock()
	if p == nil {
		return
	}
	if p.then != nil {
		p.then(result)
	}
	p.finish(result, err)
}

func (c *Conn) write() {
	for {
		select {
		case <-c.wake:
		case <-c.done:
			return
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		if len(batch) > 0 && c.transport.Write(batch) != nil {
			c.Close()
			return
		}
	}
}

// Pending is a command that was sent.
type Pending struct {
	id      int64
	session string
	done    chan struct{}
	then    func(jsontext.Value)
	result  jsontext.Value
	err     error
}

func (p *Pending) finish(result jsontext.Value, err error) {
	p.result, p.err = result, err
	close(p.done)
}

// Done is closed once the command is answered or has failed.
func (p *Pending) Done() <-chan struct{} { return p.done }

// Wait decodes the reply into result, which may be nil. If ctx ends first, it returns the cause and may be called
// again.
func (p *Pending) Wait(ctx context.Context, result any) error {
	select {
	case <-p.done:
	case <-ctx.Done():
		select {
		case <-p.done:
		default:
			return context.Cause(ctx)
		}
	}
	if p.err != nil || result == nil {
		return p.err
	}
	return Unmarshal(p.result, result)
}

// JavaScript strings can contain unpaired surrogates, which the strict defaults would reject or replace.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// Two names that differ only in unpaired surrogates count as duplicates, so decoding must allow duplicates. Encoding
// must not: a script could then show one value to our checks and another to the browser.
var decoding = json.JoinOptions(lenient, jsontext.AllowDuplicateNames(true))

// cdproto would leave out an argument that is "", [], {} or null, and the function would get undefined.
var encoding = sync.OnceValue(func() json.Options {
	return json.JoinOptions(lenient, json.WithMarshalers(json.MarshalToFunc(func(to *jsontext.Encoder, argument *runtime.CallArgument) error {
		if len(argument.Value) == 0 {
			return json.SkipFunc
		}
		return json.MarshalEncode(to, struct {
			Value jsontext.Value `json:"value"`
		}{argument.Value})
	})))
})

// Marshal encodes a value as the protocol's JSON.
func Marshal(value any) (jsontext.Value, error) { return json.Marshal(value, encoding()) }

// Unmarshal decodes the protocol's JSON.
func Unmarshal(data []byte, value any) error { return json.Unmarshal(data, value, decoding) }
