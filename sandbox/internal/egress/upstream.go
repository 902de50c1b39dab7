package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// Upstream returns the proxy that a URL must go through, or nil. That proxy resolves the name again, so it may connect
// to an address that the gate never saw. Loopback requests never go upstream.
type Upstream func(*url.URL) (*url.URL, error)

// UpstreamFromEnv reads HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, in
// either case, from KEY=value pairs. Proxies may be http, https or socks5.
func UpstreamFromEnv(environ []string) Upstream {
	values := map[string]string{}
	for _, pair := range environ {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	get := func(key string) string { return cmp.Or(values[key], values[strings.ToLower(key)]) }
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")),
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")),
		NoProxy:    get("NO_PROXY"),
	}
	choose := config.ProxyFunc()
	return func(target *url.URL) (*url.URL, error) {
		name, value := "HTTP_PROXY", config.HTTPProxy
		if target.Scheme == "https" {
			name, value = "HTTPS_PROXY", config.HTTPSProxy
		}
		// httpproxy would ignore an invalid URL and connect directly, bypassing the user's proxy.
		if _, err := url.Parse(value); err != nil {
			if _, err := url.Parse("http://" + value); err != nil || strings.Contains(value, "://") {
				return nil, upstreamError(name + " is not a valid URL")
			}
		}
		return choose(target)
	}
}

// FixedUpstream sends everything through one proxy, except the bypass entries, which have NO_PROXY's syntax.
func FixedUpstream(proxyURL *url.URL, bypass []string) Upstream {
	config := httpproxy.Config{HTTPProxy: proxyURL.String(), HTTPSProxy: proxyURL.String(), NoProxy: strings.Join(bypass, ",")}
	return config.ProxyFunc()
}

func (u Upstream) choose(dest Destination) (*url.URL, error) {
	if u == nil {
		return nil, nil
	}
	scheme := "https"
	if dest.isPlain() {
		scheme = "http"
	}
	return u(&url.URL{Scheme: scheme, Host: dest.authority()})
}

// An upstreamError is a message for the user. It never contains the proxy's credentials.
type upstreamError string

func (e upstreamError) Error() string { return string(e) }

func upstreamStatusError(upstream *url.URL, status int) error {
	if status == http.StatusProxyAuthRequired {
		return upstreamError("the upstream proxy " + upstream.Host + " refused the credentials")
	}
	return upstreamError(fmt.Sprintf("the upstream proxy %s answered %d", upstream.Host, status))
}

func isSOCKS(upstream *url.URL) bool { return strings.HasPrefix(upstream.Scheme, "socks5") }

// dialUpstream connects through an upstream proxy. If tunnel is set or the proxy is SOCKS, the connection leads to
// dest. Otherwise it accepts requests in absolute form.
func dialUpstream(ctx context.Context, upstream *url.URL, dest Destination, tunnel bool) (net.Conn, error) {
	conn, err := reachUpstream(ctx, upstream, dest)
	if err != nil {
		return nil, upstreamError("the upstream proxy " + upstream.Host + " failed: " + plainCause(err))
	}
	if !tunnel || isSOCKS(upstream) {
		return conn, nil
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = requestTunnel(conn, upstream, dest)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func reachUpstream(ctx context.Context, upstream *url.URL, dest Destination) (net.Conn, error) {
	address := func(port string) string { return net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), port)) }
	switch upstream.Scheme {
	case "http":
		return new(net.Dialer).DialContext(ctx, "tcp", address("80"))
	case "https":
		return new(tls.Dialer).DialContext(ctx, "tcp", address("443"))
	}
	dialer, err := proxy.FromURL(upstream, proxy.Direct)
	if socks, ok := dialer.(proxy.ContextDialer); ok && err == nil {
		return socks.DialContext(ctx, "tcp", dest.authority())
	}
	return nil, errors.New("its scheme is not http, https or socks5")
}

func requestTunnel(conn net.Conn, upstream *url.URL, dest Destination) error {
	_, err := fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n%s\r\n", dest.authority(), authorizationLine(upstream))
	if err != nil {
		return err
	}
	reply, err := readResponse(bufio.NewReader(byteByByte{conn}), http.MethodConnect)
	if err == nil && reply.status/100 != 2 {
		err = upstreamStatusError(upstream, reply.status)
	}
	return err
}

// byteByByte prevents a buffered reader from consuming the bytes after a response's headers.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:1]) }

func authorizationLine(upstream *url.URL) string {
	if upstream.User == nil {
		return ""
	}
	password, _ := upstream.User.Password()
	return "Proxy-Authorization: " + basic(upstream.User.Username(), password) + "\r\n"
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}
