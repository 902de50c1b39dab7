package sandbox

import "run-browser/sandbox/internal/sockets"

// The proxy recognizes a WebSocket by how its connection starts. A WebSocket that shares
// an HTTP/2 connection starts none, so where they are refused we cut that connection.

func (s *session) socketCreatedLocked(event sockets.Event) {
	s.tab.space.network.sockets.Created(event.RequestID, event.URL)
}

func (s *session) socketHandshakeLocked(event sockets.Event) {
	s.tab.space.network.sockets.Opened(event.RequestID)
	s.tab.space.cutSocketsLocked()
}

func (s *session) socketClosedLocked(event sockets.Event) {
	s.tab.space.network.sockets.Closed(event.RequestID)
}

func (sp *space) cutSocketsLocked() {
	if sp.route == nil || !sp.policy.RefusesWebSockets() || sp.userPresentLocked() {
		return
	}
	if open := sp.network.sockets.TakeOpen(); !open.Empty() {
		sp.route.Cut(open.Includes)
	}
}
