package egress

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"time"
)

// tlsHandshake is the first byte of a TLS connection.
const tlsHandshake = 22

// offersHTTP2 peeks at a TLS ClientHello, and reports whether it offers HTTP/2. A browser doesn't offer it when it
// connects for a WebSocket.
func offersHTTP2(in *bufio.Reader) (offered bool) {
	const headerSize = 5
	header, err := in.Peek(headerSize)
	if err != nil {
		return false
	}
	record, err := in.Peek(headerSize + int(binary.BigEndian.Uint16(header[3:])))
	if err != nil {
		return false
	}
	// The handshake only parses the ClientHello for us, and then fails on purpose.
	_ = tls.Server(replay{from: bytes.NewReader(record)}, &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			offered = slices.Contains(hello.SupportedProtos, "h2")
			return nil, io.EOF
		},
	}).Handshake()
	return offered
}

// replay is a connection that reads from a buffer and discards writes.
type replay struct {
	net.Conn
	from io.Reader
}

func (r replay) Read(p []byte) (int, error) { return r.from.Read(p) }
func (replay) Write(p []byte) (int, error)  { return len(p), nil }

// Cut closes the route's tunnels whose host and port match. It doesn't call the gate, and doesn't block.
func (r *Route) Cut(matches func(host string, port int) bool) {
	for _, conn := range r.openConns() {
		if dest := conn.currentPlan().dest; dest.Tunnel && matches(dest.Host, dest.Port) {
			// Closing a TLS connection to an upstream proxy writes to it, which could block.
			_ = conn.SetDeadline(time.Now())
			go conn.Close()
		}
	}
}
