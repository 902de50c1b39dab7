package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"
)

const (
	dialTimeout   = 30 * time.Second
	fallbackDelay = 200 * time.Millisecond
)

// dialFirst returns the first connection that succeeds. It tries the addresses in order, and starts the next attempt
// when one fails or is slow.
func dialFirst(ctx context.Context, addrs []netip.Addr, port int) (net.Conn, netip.Addr, error) {
	type attempt struct {
		conn net.Conn
		addr netip.Addr
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt)
	try := func(addr netip.Addr) {
		var dialer net.Dialer
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(addr, uint16(port)).String())
		select {
		case attempts <- attempt{conn, addr, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}
	var failure error
	for started, failed := 0, 0; failed < len(addrs); {
		var slow <-chan time.Time
		if started < len(addrs) {
			go try(addrs[started])
			started++
			slow = time.After(fallbackDelay)
		}
		select {
		case done := <-attempts:
			if done.err == nil {
				return done.conn, done.addr, nil
			}
			// "Connection refused" is more useful than a missing route for the other IP version.
			if failed++; failure == nil || errors.Is(done.err, syscall.ECONNREFUSED) {
				failure = done.err
			}
		case <-slow:
		case <-ctx.Done():
			return nil, netip.Addr{}, ctx.Err()
		}
	}
	return nil, netip.Addr{}, failure
}

// isIdle reports whether a connection is still open and has nothing to read.
func isIdle(conn net.Conn) bool {
	if wrapped, ok := conn.(interface{ NetConn() net.Conn }); ok {
		conn = wrapped.NetConn()
	}
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	var peeked error
	err = raw.Control(func(fd uintptr) {
		_, _, peeked = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}
