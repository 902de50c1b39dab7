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

// offersHTTP2 reports whether the TLS hello that waits in the reader offers
// HTTP/2. A browser leaves that out when it connects for a WebSocket.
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
	// The handshake is meant to fail, once it has read the hello for us.
	_ = tls.Server(replay{from: bytes.NewReader(record)}, &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			offered = slices.Contains(hello.SupportedProtos, "h2")
			return nil, io.EOF
		},
	}).Handshake()
	return offered
}

// replay is a connection that only gives bytes which have been seen already.
type replay struct {
	net.Conn
	from io.Reader
}

func (r replay) Read(p []byte) (int, error) { return r.from.Read(p) }
func (replay) Write(p []byte) (int, error)  { return len(p), nil }

// Cut ends the route's tunnels whose host and port match. It asks no gate, and doesn't wait.
func (r *Route) Cut(matches func(host string, port int) bool) {
	for _, open := range r.openLinks() {
		if dest := open.plan().dest; dest.Tunnel && matches(dest.Host, dest.Port) {
			// Closing TLS to an upstream proxy writes, and so could wait.
			_ = open.SetDeadline(time.Now())
			go open.Close()
		}
	}
}
