package panel

import (
	"encoding/json"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

const (
	// maxMessage leaves room for a long paste.
	maxMessage = 4 << 20
	// socketTimeout is how long a page may go without reading or answering a ping before it counts as disconnected.
	socketTimeout = 30 * time.Second
)

// socket is the WebSocket of one page. Any goroutine may write, and one reads.
type socket struct {
	conn    net.Conn
	reader  io.Reader
	writing sync.Mutex
}

// write closes the socket if the write fails, which the reader then notices.
func (s *socket) write(op ws.OpCode, payload []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(socketTimeout))
	if wsutil.WriteServerMessage(s.conn, op, payload) != nil {
		_ = s.conn.Close()
	}
}

func (s *socket) send(message any) { s.write(ws.OpText, encode(message)) }

// sendPicture sends a header, a newline and the picture's bytes.
func (s *socket) sendPicture(heading any, picture []byte) {
	s.write(ws.OpBinary, slices.Concat(encode(heading), []byte("\n"), picture))
}

// encode ignores errors, because this package's messages are plain data.
func encode(message any) []byte {
	encoded, _ := json.Marshal(message)
	return encoded
}

// receive decodes the page's next message.
func (s *socket) receive(message any) error {
	reader := wsutil.Reader{Source: s.reader, State: ws.StateServerSide, MaxMessageSize: maxMessage}
	for {
		_ = s.conn.SetReadDeadline(time.Now().Add(socketTimeout))
		header, err := reader.NextFrame()
		if err != nil {
			return err
		}
		payload, err := io.ReadAll(&reader)
		switch {
		case err != nil:
			return err
		case header.OpCode == ws.OpClose:
			return io.EOF
		case header.OpCode == ws.OpPing:
			s.write(ws.OpPong, payload)
		case header.OpCode == ws.OpText:
			return json.Unmarshal(payload, message)
		}
	}
}
