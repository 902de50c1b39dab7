package sandbox

import "github.com/chromedp/cdproto/network"

// The proxy recognizes a WebSocket by how its connection starts. A WebSocket that shares
// an HTTP/2 connection starts none, so where they are refused we cut that connection.

type socketEvent struct {
	RequestID network.RequestID `json:"requestId"`
	URL       string            `json:"url"`
}

func (s *session) socketCreatedLocked(event socketEvent) {
	s.tab.space.network.sockets.Created(string(event.RequestID), event.URL)
}

func (s *session) socketHandshakeLocked(event socketEvent) {
	s.tab.space.network.sockets.Opened(string(event.RequestID))
	s.tab.space.cutSocketsLocked()
}

func (s *session) socketClosedLocked(event socketEvent) {
	s.tab.space.network.sockets.Closed(string(event.RequestID))
}

func (sp *space) cutSocketsLocked() {
	if sp.route == nil || !sp.policy.RefusesWebSockets() || sp.userPresentLocked() {
		return
	}
	if open := sp.network.sockets.TakeOpen(); !open.Empty() {
		sp.route.Cut(open.Includes)
	}
}
