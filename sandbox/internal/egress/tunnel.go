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

// splice copies both ways until either side ends. The browser's bytes wait for admit.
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

// admitWebSocket asks the gate again if a tunnel starts with a GET, which is
// all that a browser sends there in the clear.
func (c *client) admitWebSocket() bool {
	first, err := c.in.Peek(1)
	if err != nil || first[0] != http.MethodGet[0] {
		return err == nil
	}
	req, err := readRequest(c.in)
	if err != nil {
		return false
	}
	way := c.origin.plan()
	way.dest.WebSocket, way.dest.Method = true, req.method
	way.dest.URL = "ws://" + way.dest.authority() + req.target
	c.route.assign(c.origin, way)
	if c.route.recheck(c.origin) != nil {
		return false
	}
	req.writeVerbatim(c.originBuffers.out)
	return true
}
