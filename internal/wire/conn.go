// Package wire defines the messages between the client, the daemon and the worker, and the errors that they pass along.
package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	// MaxSource is the size of the longest script, in bytes.
	MaxSource = 8 << 20
	// MaxPendingCalls keeps a loop that never awaits from flooding the daemon.
	MaxPendingCalls = 10_000
	// MaxMessage is the size of the longest message, in bytes.
	MaxMessage = 96 << 20

	headerSize = 4
)

// ErrTooLarge reports a message of more than MaxMessage bytes.
var ErrTooLarge = errors.New("message too large")

// Conn carries JSON messages, each prefixed by its length. Any number of goroutines may Send, but only one at a time
// may Receive.
type Conn struct {
	reader *bufio.Reader
	mu     sync.Mutex
	writer io.Writer
}

// NewConn returns a Conn that reads r and writes w.
func NewConn(r io.Reader, w io.Writer) *Conn {
	return &Conn{reader: bufio.NewReaderSize(r, 32<<10), writer: w}
}

// Send writes one message. After ErrTooLarge the Conn is still usable.
func (c *Conn) Send(message any) error {
	frame := bytes.NewBuffer(make([]byte, headerSize, 512))
	if err := encode(frame, message); err != nil {
		return err
	}
	size := frame.Len() - headerSize
	if size > MaxMessage {
		return ErrTooLarge
	}
	binary.BigEndian.PutUint32(frame.Bytes(), uint32(size))
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.writer.Write(frame.Bytes())
	return err
}

// Receive reads the next message. It returns io.EOF at a clean end.
func (c *Conn) Receive(message any) error {
	var header [headerSize]byte
	if _, err := io.ReadFull(c.reader, header[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > MaxMessage {
		return ErrTooLarge
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(c.reader, body); err != nil {
		return fmt.Errorf("message truncated: %w", io.ErrUnexpectedEOF)
	}
	return json.Unmarshal(body, message)
}

// Marshal is json.Marshal without the escaping of <, > and &, which would only cost a model tokens.
func Marshal(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	if err := encode(&out, value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
