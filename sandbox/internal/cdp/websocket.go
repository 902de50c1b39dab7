package cdp

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

// webSocket is the transport of a debugging port: each message is one text message.
type webSocket struct {
	conn   net.Conn
	reader wsutil.Reader
	buffer []byte

	// writing keeps a pong from being written in the middle of a message.
	writing sync.Mutex
	writer  *bufio.Writer
}

// DialWebSocket opens a ws: or wss: URL. A refusal by the server is a ws.StatusError.
func DialWebSocket(ctx context.Context, url string, header http.Header) (Transport, error) {
	const bufferSize = 128 << 10
	conn, early, _, err := ws.Dialer{Header: ws.HandshakeHeaderHTTP(header)}.Dial(ctx, url)
	if err != nil {
		return nil, err
	}
	var source io.Reader = conn
	if early != nil {
		source = early
	}
	w := &webSocket{conn: conn, buffer: make([]byte, bufferSize), writer: bufio.NewWriterSize(conn, bufferSize)}
	w.reader = wsutil.Reader{Source: bufio.NewReaderSize(source, bufferSize), State: ws.StateClientSide, OnIntermediate: w.control}
	return w, nil
}

func (w *webSocket) Read() ([]byte, error) {
	for {
		header, err := w.reader.NextFrame()
		if err != nil {
			return nil, err
		}
		if !header.OpCode.IsControl() {
			break
		}
		if err := w.control(header, &w.reader); err != nil {
			return nil, err
		}
	}
	var m limitedMessage
	if _, err := io.CopyBuffer(&m, &w.reader, w.buffer); err != nil {
		return nil, err
	}
	return m.bytes()
}

func (w *webSocket) control(header ws.Header, body io.Reader) error {
	payload, err := io.ReadAll(body)
	switch {
	case err != nil:
		return err
	case header.OpCode == ws.OpClose:
		return io.EOF
	case header.OpCode == ws.OpPing:
		return w.write(ws.OpPong, [][]byte{payload})
	}
	return nil
}

func (w *webSocket) Write(messages [][]byte) error { return w.write(ws.OpText, messages) }

// write sends each payload as one frame, because the browser doesn't accept fragments.
func (w *webSocket) write(op ws.OpCode, payloads [][]byte) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	for _, payload := range payloads {
		if err := ws.WriteFrame(w.writer, ws.MaskFrameInPlace(ws.NewFrame(op, true, payload))); err != nil {
			return err
		}
	}
	return w.writer.Flush()
}

func (w *webSocket) Close() error { return w.conn.Close() }
