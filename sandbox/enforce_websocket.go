package sandbox

import (
	"github.com/chromedp/cdproto/network"

	"run-browser/sandbox/policy"
)

// The proxy knows a WebSocket by how its connection starts. One that shares an
// HTTP/2 connection starts none, so in read-only mode that connection is cut.

// maxSockets bounds what is remembered of a space's WebSockets.
const maxSockets = 1000

type secureSocket struct {
	host string
	port int
	// handshakeSent says that its handshake has been sent.
	handshakeSent bool
}

func (s *session) socketCreatedLocked(event network.EventWebSocketCreated) {
	sockets := s.tab.space.network.sockets
	if u, err := policy.ParseURL(event.URL); err == nil && u.Scheme == "wss" && len(sockets) < maxSockets {
		sockets[event.RequestID] = &secureSocket{host: u.Hostname(), port: policy.Port(u)}
	}
}

type socketEvent struct {
	RequestID network.RequestID `json:"requestId"`
}

func (s *session) socketHandshakeLocked(event socketEvent) {
	sp := s.tab.space
	if socket := sp.network.sockets[event.RequestID]; socket != nil {
		socket.handshakeSent = true
		sp.cutSocketsLocked()
	}
}

func (s *session) socketClosedLocked(event socketEvent) {
	delete(s.tab.space.network.sockets, event.RequestID)
}

func (sp *space) cutSocketsLocked() {
	if sp.route == nil || sp.policy.Mode() != policy.ReadOnly || sp.userPresentLocked() {
		return
	}
	for id, socket := range sp.network.sockets {
		if socket.handshakeSent {
			sp.route.Cut(socket.host, socket.port)
			delete(sp.network.sockets, id)
		}
	}
}
