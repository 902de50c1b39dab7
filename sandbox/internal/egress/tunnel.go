package egress

import "net/http"

func (c *client) tunnel(dest Destination) {
	c.dropOrigin()
	if _, err := c.connect(dest); err != nil {
		c.fail(dest, err)
		c.send(tunnelError)
		return
	}
	if c.send(tunnelOpen) {
		c.splice(c.admitWebSocket)
	}
}

// splice copies in both directions until either side closes. It forwards the browser's bytes only after admit returns
// true.
func (c *client) splice(admit func() bool) {
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		defer c.hangUp()
		if admit() {
			_ = copyBody(c.originBuffers.out, c.in, untilClose)
		}
	}()
	_ = copyBody(c.out, c.originBuffers.in, untilClose)
	c.hangUp()
	<-sent
}

// admitWebSocket asks the gate again if a tunnel looks like a WebSocket. That is so if it starts with a GET, the only
// plain text that a browser sends in a tunnel, or with a TLS handshake that doesn't offer HTTP/2.
func (c *client) admitWebSocket() bool {
	first, err := c.in.Peek(1)
	switch {
	case err != nil:
		return false
	case first[0] == tlsHandshake:
		return offersHTTP2(c.in) || c.permitsWebSocket("wss", "/")
	case first[0] != http.MethodGet[0]:
		return true
	}
	req, err := readRequest(c.in)
	if err != nil || !c.permitsWebSocket("ws", req.target) {
		return false
	}
	req.writeVerbatim(c.originBuffers.out)
	return true
}

func (c *client) permitsWebSocket(scheme, target string) bool {
	plan := c.origin.currentPlan()
	plan.dest.WebSocket, plan.dest.Method = true, http.MethodGet
	plan.dest.URL = scheme + "://" + plan.dest.authority() + target
	c.route.assign(c.origin, plan)
	return c.route.recheck(c.origin) == nil
}
