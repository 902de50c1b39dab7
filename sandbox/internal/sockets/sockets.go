// Package sockets remembers where the secure WebSockets of a space lead, in bounded memory.
package sockets

import "run-browser/sandbox/policy"

// maxTracked is how many sockets a Tracker remembers one by one.
const maxTracked = 1000

type server struct {
	host string
	port int
}

type socket struct {
	server
	secure, open bool
}

// Event has the fields that a Tracker needs from the browser's events about a WebSocket.
type Event struct {
	RequestID string `json:"requestId"`
	URL       string `json:"url"`
}

// Tracker follows WebSockets by their request ids. The zero value is empty.
type Tracker struct {
	byID map[string]*socket
	// untracked is set when a socket has opened that byID does not have.
	untracked bool
}

// Created notes a new socket.
func (t *Tracker) Created(id, address string) {
	u, err := policy.ParseURL(address)
	if err != nil || len(t.byID) >= maxTracked {
		return
	}
	if t.byID == nil {
		t.byID = map[string]*socket{}
	}
	t.byID[id] = &socket{server: server{u.Hostname(), policy.Port(u)}, secure: u.Scheme == "wss"}
}

// Opened notes that a socket's handshake has been sent.
func (t *Tracker) Opened(id string) {
	if s := t.byID[id]; s != nil {
		s.open = true
	} else {
		t.untracked = true
	}
}

// Closed forgets a socket.
func (t *Tracker) Closed(id string) { delete(t.byID, id) }

// TakeOpen returns the servers that may have an open secure socket, and forgets those sockets.
func (t *Tracker) TakeOpen() Servers {
	open := Servers{all: t.untracked, listed: map[server]bool{}}
	t.untracked = false
	for id, s := range t.byID {
		if s.open && s.secure {
			open.listed[s.server] = true
			delete(t.byID, id)
		}
	}
	return open
}

// Servers is a set of hosts and ports. It includes every server if a socket could not be tracked.
type Servers struct {
	all    bool
	listed map[server]bool
}

// Empty reports whether the set includes no server.
func (s Servers) Empty() bool { return !s.all && len(s.listed) == 0 }

// Includes reports whether the set includes a canonical host and a port.
func (s Servers) Includes(host string, port int) bool { return s.all || s.listed[server{host, port}] }
