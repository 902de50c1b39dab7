package egress

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Realm is the realm of the proxy's Basic authentication challenge.
const Realm = "run-browser"

const (
	challenge = "HTTP/1.1 407 Proxy Authentication Required\r\n" +
		`Proxy-Authenticate: Basic realm="` + Realm + "\"\r\nContent-Length: 0\r\n\r\n"
	// networkError is invalid HTTP on purpose. A valid reply would look like the site's own page, and if we just closed
	// the connection, the browser would resend even a POST.
	networkError = "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nContent-Length: 1\r\nConnection: close\r\n\r\n"
	tunnelError  = "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
	tunnelOpen   = "HTTP/1.1 200 OK\r\n\r\n"

	// authTimeout is how long a connection may stay open without authenticating.
	authTimeout = 2 * time.Minute
	acceptRetry = 50 * time.Millisecond
	bufferSize  = 32 << 10
)

// A Proxy is an HTTP proxy on loopback. It serves only clients that have the credentials of one of its routes.
type Proxy struct {
	listener net.Listener
	port     int
	upstream atomic.Pointer[Upstream]
	names    resolver
	routes   sync.Map        // by routeKey
	ctx      context.Context // ends with the proxy
	cancel   context.CancelFunc
	serving  sync.WaitGroup

	readers, writers sync.Pool
}

// Listen starts a proxy on a free port of 127.0.0.1. upstream may be nil.
func Listen(upstream Upstream) (*Proxy, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, names: resolver{lookup: systemLookup}}
	p.SetUpstream(upstream)
	if addr, ok := listener.Addr().(*net.TCPAddr); ok {
		p.port = addr.Port
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.serving.Go(p.accept)
	return p, nil
}

// SetUpstream changes the upstream proxy for new requests. Open tunnels keep the one they have.
func (p *Proxy) SetUpstream(upstream Upstream) { p.upstream.Store(&upstream) }

// Port returns the port that the proxy listens on.
func (p *Proxy) Port() int { return p.port }

// Close stops the proxy, and waits for the browser's connections to end. The caller must not hold any lock that a gate
// takes.
func (p *Proxy) Close() error {
	p.cancel()
	err := p.listener.Close()
	p.serving.Wait()
	return err
}

func (p *Proxy) accept() {
	for {
		conn, err := p.listener.Accept()
		switch {
		case err == nil:
			p.serving.Go(func() { p.serve(conn) })
		case errors.Is(err, net.ErrClosed):
			return
		default: // out of descriptors, for now
			time.Sleep(acceptRetry)
		}
	}
}

// A client is one connection from the browser.
type client struct {
	conn net.Conn
	buffers
	route  *Route
	ctx    context.Context // ends when the browser hangs up or the route closes
	hangUp context.CancelFunc

	// origin is kept open between requests. The browser already pools connections by destination, so one origin
	// connection for each client opens no more than the browser would itself.
	origin        *outConn
	originBuffers buffers
	unwatchOrigin func() bool
}

type buffers struct {
	in  *bufio.Reader
	out *bufio.Writer
}

func (p *Proxy) takeBuffers(conn net.Conn) buffers {
	in, haveReader := p.readers.Get().(*bufio.Reader)
	if !haveReader {
		in = bufio.NewReaderSize(nil, bufferSize)
	}
	out, haveWriter := p.writers.Get().(*bufio.Writer)
	if !haveWriter {
		out = bufio.NewWriterSize(nil, bufferSize)
	}
	in.Reset(conn)
	out.Reset(conn)
	return buffers{in, out}
}

func (p *Proxy) returnBuffers(used buffers) {
	p.readers.Put(used.in)
	p.writers.Put(used.out)
}

func (p *Proxy) serve(conn net.Conn) {
	c := &client{conn: conn, buffers: p.takeBuffers(conn)}
	defer p.returnBuffers(c.buffers)
	c.ctx, c.hangUp = context.WithCancel(p.ctx)
	defer c.hangUp()
	defer c.dropOrigin()
	context.AfterFunc(c.ctx, func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(authTimeout))

	for more := true; more; {
		req, err := readRequest(c.in)
		if err != nil {
			return
		}
		found, _ := p.routes.Load(routeKey(req.get("Proxy-Authorization")))
		route, known := found.(*Route)
		if !known {
			more = c.reject(req, challenge)
			continue
		}
		if c.route == nil {
			c.route = route
			defer context.AfterFunc(route.ctx, c.hangUp)()
			_ = conn.SetDeadline(time.Time{})
		}
		more = c.handle(route, req)
	}
}

// handle serves one request, and reports whether the connection can be reused.
func (c *client) handle(route *Route, req request) bool {
	dest, err := req.destination()
	usable := err == nil && route == c.route
	switch {
	case req.method != http.MethodConnect && usable:
		return c.forward(req, dest)
	case req.method != http.MethodConnect:
		c.reject(req, networkError)
	case usable:
		c.tunnel(dest)
	default:
		c.send(tunnelError)
	}
	return false
}

// reject sends a reply without forwarding the request. It reads the body first, because a browser reads no reply until
// it has sent the body.
func (c *client) reject(req request, reply string) bool {
	return copyBody(bufio.NewWriter(io.Discard), c.in, req.length) == nil && c.send(reply)
}

func (c *client) send(reply string) bool {
	_, _ = c.out.WriteString(reply)
	return c.out.Flush() == nil
}

// connect sets c.origin to a connection that is permitted for dest.
func (c *client) connect(dest Destination) (reused bool, err error) {
	conn, err := c.route.connect(c.ctx, dest, c.origin)
	if err != nil || conn == c.origin {
		return err == nil, err
	}
	c.dropOrigin()
	c.origin, c.originBuffers = conn, c.route.proxy.takeBuffers(conn)
	c.unwatchOrigin = context.AfterFunc(c.ctx, func() { _ = conn.Close() })
	return false, nil
}

func (c *client) dropOrigin() {
	if c.origin != nil {
		c.unwatchOrigin()
		_ = c.origin.Close()
		c.route.proxy.returnBuffers(c.originBuffers)
		c.origin = nil
	}
}

// fail records why a request failed, unless the browser or the proxy cancelled it.
func (c *client) fail(dest Destination, err error) {
	if c.ctx.Err() == nil && !errors.Is(err, net.ErrClosed) {
		c.route.fail(dest, err)
	}
}
