package egress

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/url"
)

// An exchange is one plain HTTP request and its response.
type exchange struct {
	*client
	req  request
	dest Destination
	// uploaded is closed when the request body has been read. watched is closed when the browser then disconnects or
	// sends more. Both are nil until watch is called.
	uploaded, watched chan struct{}
}

// forward proxies one plain HTTP request, and reports whether the connection can be reused.
func (c *client) forward(req request, dest Destination) bool {
	x := &exchange{client: c, req: req, dest: dest}
	more := x.run()
	if !more {
		c.hangUp()
	}
	if x.watched != nil {
		<-x.watched
	}
	return more && c.ctx.Err() == nil
}

func (x *exchange) run() bool {
	reply, err := x.roundTrip()
	if err != nil {
		x.fail(x.dest, err)
		x.watch(io.Discard)
		x.finishUpload()
		x.send(networkError)
		return false
	}
	if reply.status == http.StatusSwitchingProtocols {
		reply.writeVerbatim(x.out)
		<-x.uploaded
		x.splice(func() bool { <-x.watched; return true })
		return false
	}

	writeLine(x.out, reply.start)
	reply.writeFields(x.out, "")
	if reply.length == untilClose {
		writeLine(x.out, "Connection: close")
	} else if reply.isHTTP10() {
		writeLine(x.out, "Connection: keep-alive")
	}
	writeLine(x.out)
	if err := copyBody(x.out, x.originBuffers.in, reply.length); err != nil {
		x.fail(x.dest, &Error{Host: x.dest.Host, Port: x.dest.Port, Cause: "the answer was cut short", err: err})
		return false
	}
	if whole := x.finishUpload(); whole && reply.keepsAlive() && x.originBuffers.in.Buffered() == 0 {
		x.route.release(x.origin)
	} else {
		x.dropOrigin()
	}
	return reply.length != untilClose
}

// roundTrip sends the request, and returns the head of its final response.
func (x *exchange) roundTrip() (response, error) {
	if x.req.length == 0 {
		x.watch(io.Discard)
	}
	for {
		reused, err := x.connect(x.dest)
		if err != nil {
			return response{}, err
		}
		via := x.origin.currentPlan().upstream
		if via != nil && isSOCKS(via) {
			via = nil
		}
		x.writeHead(via)
		if err = x.originBuffers.out.Flush(); err == nil {
			x.watch(x.origin)
			_, err = x.originBuffers.in.Peek(1)
		}
		if err != nil && reused && x.isRetryable() {
			// The server closed an idle connection just as it was used.
			x.dropOrigin()
			continue
		}
		var reply response
		if err == nil {
			reply, err = x.readFinal(via)
		}
		if err != nil {
			return reply, unreachable(x.dest, err)
		}
		return reply, nil
	}
}

func (x *exchange) isRetryable() bool {
	method := x.req.method
	return x.req.length == 0 && (method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions)
}

// writeHead writes the request line and headers: in origin form, or in absolute form if via is an HTTP proxy.
func (x *exchange) writeHead(via *url.URL) {
	out := x.originBuffers.out
	authority, target, _ := x.req.split()
	if via != nil {
		target = x.dest.URL
	}
	writeLine(out, x.req.method, " ", target, " ", x.req.version)
	writeLine(out, "Host: ", authority)
	if x.dest.WebSocket {
		writeLine(out, "Connection: Upgrade\r\nUpgrade: websocket")
	} else {
		writeLine(out, "Connection: keep-alive")
	}
	x.req.writeFields(out, "host")
	if via != nil {
		_, _ = out.WriteString(authorizationLine(via))
	}
	writeLine(out)
}

func (x *exchange) readFinal(via *url.URL) (response, error) {
	for {
		reply, err := readResponse(x.originBuffers.in, x.req.method)
		switch {
		case err != nil:
			return reply, err
		case reply.status == http.StatusProxyAuthRequired && via != nil:
			return reply, upstreamStatusError(via, reply.status)
		case reply.status == http.StatusProxyAuthRequired:
			// If we passed this on, the browser would drop the route's credentials.
			return reply, errors.New("the server answered 407, which only a proxy may send")
		case reply.status == http.StatusSwitchingProtocols && !x.dest.WebSocket:
			return reply, errMalformed
		case reply.status >= http.StatusOK, reply.status == http.StatusSwitchingProtocols:
			return reply, nil
		}
	}
}

// watch copies the request body in the background, because a server may answer before it has read all of it. It then
// waits for the browser to disconnect, which must end a long poll or a stream at the server. Later calls do nothing.
func (x *exchange) watch(body io.Writer) {
	if x.watched != nil {
		return
	}
	x.uploaded, x.watched = make(chan struct{}), make(chan struct{})
	if x.req.length == 0 {
		close(x.uploaded)
	}
	go func() {
		defer close(x.watched)
		var err error
		if x.req.length != 0 {
			err = copyBody(bufio.NewWriter(&drainingWriter{to: body}), x.in, x.req.length)
			close(x.uploaded)
		}
		if err == nil {
			_, err = x.in.Peek(1)
		}
		if err != nil {
			x.hangUp()
		}
	}()
}

// finishUpload discards the rest of the request body, and reports whether the upload had already finished.
func (x *exchange) finishUpload() bool {
	select {
	case <-x.uploaded:
		return true
	default:
	}
	if x.origin != nil {
		_ = x.origin.Close()
	}
	<-x.uploaded
	return false
}

// A drainingWriter discards everything after its first failure.
type drainingWriter struct{ to io.Writer }

func (w *drainingWriter) Write(p []byte) (int, error) {
	if _, err := w.to.Write(p); err != nil {
		w.to = io.Discard
	}
	return len(p), nil
}
