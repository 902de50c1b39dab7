// Package egress carries all network requests of all spaces. It provides an HTTP proxy for the browser, and an
// http.RoundTripper for fetches made outside it.
//
// It contains no policy. It asks a Gate about a host name, resolves the name, asks again about each address, and dials
// only an address that was permitted.
package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// A Gate decides where requests may go. It is called from many goroutines, for
// every request, with none of this package's locks held.
type Gate interface {
	// Alias returns the fixed address of a name, which then skips DNS and any
	// upstream proxy.
	Alias(host string) (netip.Addr, bool)
	// Permit is called first with a zero Addr, so that a refused name is never looked up, and then once for each of the
	// name's addresses. Its error is returned to the caller unchanged.
	Permit(Destination) error
}

// A Destination is the target of a request.
type Destination struct {
	// Host is in lower-case ASCII, without brackets or a final dot.
	Host string
	Port int
	// Addr is zero before the name is resolved. It is never an IPv4-mapped IPv6 address.
	Addr netip.Addr
	// Aliased is true if Addr came from Gate.Alias.
	Aliased bool
	// Method and URL are empty for a tunnel, unless it carries a WebSocket.
	Method string
	URL    string
	// Tunnel is true for a CONNECT request.
	Tunnel bool
	// WebSocket is true for a WebSocket handshake. A browser sends that inside a tunnel, so the gate is asked again
	// before it is forwarded.
	WebSocket bool
}

func (d Destination) authority() string {
	return net.JoinHostPort(d.Host, strconv.Itoa(d.Port))
}

func (d Destination) isPlain() bool { return !d.Tunnel && strings.HasPrefix(d.URL, "http:") }

// DestinationOf returns where a request for an http, https, ws or wss URL goes.
func DestinationOf(method string, target *url.URL) (Destination, error) {
	port := target.Port()
	switch target.Scheme {
	case "http", "ws":
		if port == "" {
			port = "80"
		}
	case "https", "wss":
		if port == "" {
			port = "443"
		}
	default:
		return Destination{}, fmt.Errorf("%q is not a web scheme", target.Scheme)
	}
	dest, err := newDestination(target.Hostname(), port)
	dest.Method, dest.URL = method, target.String()
	dest.WebSocket = strings.HasPrefix(target.Scheme, "ws")
	return dest, err
}

func newDestination(host, port string) (Destination, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return Destination{}, fmt.Errorf("%q is not a port", port)
	}
	name, ok := canonicalHost(host)
	if !ok {
		return Destination{}, fmt.Errorf("%q is not a host name or an address in its usual form", host)
	}
	return Destination{Host: name, Port: int(number)}, nil
}

// canonicalHost normalizes a host. It refuses spellings such as 0x7f.1, which the gate could treat as a name while a
// resolver or an upstream proxy treats them as an address.
func canonicalHost(host string) (string, bool) {
	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return addr.Unmap().String(), addr.Zone() == ""
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		var err error
		if host, err = idna.Lookup.ToASCII(host); err != nil {
			return "", false
		}
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String(), addr.Zone() == ""
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	hex, isHex := strings.CutPrefix(last, "0x")
	numeric := strings.Trim(last, "0123456789") == "" || isHex && strings.Trim(hex, "0123456789abcdef") == ""
	return host, !numeric && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

// Error is a failure to reach a destination that the gate permitted.
type Error struct {
	Host string
	Port int
	// Cause is in plain words, such as "connection refused".
	Cause string
	err   error
}

func (e *Error) Error() string {
	return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) + ": " + e.Cause
}

func (e *Error) Unwrap() error { return e.err }

func unreachable(dest Destination, err error) *Error {
	return &Error{Host: dest.Host, Port: dest.Port, Cause: plainCause(err), err: err}
}

func plainCause(err error) string {
	if upstream, ok := errors.AsType[upstreamError](err); ok {
		return upstream.Error()
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "no such host"
		}
		return "the name could not be looked up"
	}
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused"
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "connection reset"
	case errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EHOSTUNREACH):
		return "no route to the host"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the server closed the connection without answering"
	case errors.Is(err, context.Canceled), errors.Is(err, net.ErrClosed):
		return "the request was cancelled"
	case isNetwork && network.Timeout():
		return "connection timed out"
	}
	return err.Error()
}
