package egress

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// This file parses HTTP/1 messages itself, because net/http reorders headers, changes their case, and rejects paths and
// responses that browsers accept.

// maxHead is above Chromium's limits for a URL and for a response's headers.
const maxHead = 4 << 20

// These body lengths aren't byte counts.
const (
	chunked    = -1
	untilClose = -2
)

var errMalformed = errors.New("the answer is not valid HTTP")

// A head is a message's first line and its header lines, as they were sent.
type head struct {
	start  string
	fields []field
	// length is the size of the body in bytes, or chunked, or untilClose.
	length int64
}

type field struct{ name, value, line string }

type request struct {
	head
	method, target, version string
}

type response struct {
	head
	status int
}

func readLine(from *bufio.Reader, limit int) (string, error) {
	var long []byte
	for {
		part, err := from.ReadSlice('\n')
		switch {
		case len(long)+len(part) > limit:
			return "", errMalformed
		case errors.Is(err, bufio.ErrBufferFull):
			long = append(long, part...)
			continue
		case err != nil:
			return "", err
		case long != nil:
			part = append(long, part...)
		}
		return string(bytes.TrimSuffix(part[:len(part)-1], []byte("\r"))), nil
	}
}

func readFields(from *bufio.Reader) ([]field, error) {
	fields := make([]field, 0, 16)
	for room := maxHead; ; {
		line, err := readLine(from, room)
		if line == "" {
			return fields, err
		}
		// Count an overhead for each line, so that a flood of tiny ones can't fill memory.
		room -= len(line) + 64
		if folded := line[0] == ' ' || line[0] == '\t'; folded && len(fields) > 0 {
			line = fields[len(fields)-1].line + " " + strings.TrimSpace(line)
			fields = fields[:len(fields)-1]
			room -= len(line)
		}
		name, value, _ := strings.Cut(line, ":")
		fields = append(fields, field{strings.TrimSpace(name), strings.TrimSpace(value), line})
	}
}

func readRequest(from *bufio.Reader) (req request, err error) {
	if req.start, err = readLine(from, maxHead); err != nil {
		return req, err
	}
	parts := strings.Split(req.start, " ")
	if len(parts) != 3 || !strings.HasPrefix(parts[2], "HTTP/1.") {
		return req, errMalformed
	}
	req.method, req.target, req.version = parts[0], parts[1], parts[2]
	if req.fields, err = readFields(from); err != nil {
		return req, err
	}
	req.length, err = req.bodyLength(true, 0)
	return req, err
}

func readResponse(from *bufio.Reader, method string) (reply response, err error) {
	if reply.start, err = readLine(from, maxHead); err == nil && reply.start == "" {
		// Some servers send an extra blank line after the previous body.
		reply.start, err = readLine(from, maxHead)
	}
	if err != nil {
		return reply, err
	}
	parts := strings.Fields(reply.start)
	if len(parts) < 2 || !strings.HasPrefix(strings.ToUpper(parts[0]), "HTTP/") {
		return reply, errMalformed
	}
	if reply.status, err = strconv.Atoi(parts[1]); err != nil || reply.status < 100 {
		return reply, errMalformed
	}
	if reply.fields, err = readFields(from); err != nil {
		return reply, err
	}
	bodiless := method == http.MethodHead || reply.status < http.StatusOK ||
		reply.status == http.StatusNoContent || reply.status == http.StatusNotModified
	if !bodiless {
		reply.length, err = reply.bodyLength(!reply.isHTTP10(), untilClose)
	}
	return reply, err
}

func (h head) bodyLength(mayChunk bool, unstated int64) (int64, error) {
	if mayChunk && h.has("Transfer-Encoding", "chunked") {
		return chunked, nil
	}
	lengths := slices.Compact(h.tokens("Content-Length"))
	if len(lengths) > 1 {
		return 0, errMalformed
	}
	if len(lengths) == 1 {
		if length, err := strconv.ParseUint(lengths[0], 10, 63); err == nil {
			return int64(length), nil
		}
	}
	return unstated, nil
}

func (h head) get(name string) string {
	for _, f := range h.fields {
		if strings.EqualFold(f.name, name) {
			return f.value
		}
	}
	return ""
}

// tokens returns the comma-separated values of every header with the name, in lower case.
func (h head) tokens(name string) (tokens []string) {
	for _, f := range h.fields {
		if strings.EqualFold(f.name, name) {
			for token := range strings.SplitSeq(f.value, ",") {
				tokens = append(tokens, strings.ToLower(strings.TrimSpace(token)))
			}
		}
	}
	return tokens
}

func (h head) has(name, token string) bool { return slices.Contains(h.tokens(name), token) }

func (r response) isHTTP10() bool {
	return strings.EqualFold(r.start[:min(8, len(r.start))], "HTTP/1.0")
}

func (r response) keepsAlive() bool {
	if r.length == untilClose || r.has("Connection", "close") {
		return false
	}
	return !r.isHTTP10() || r.has("Connection", "keep-alive")
}

// writeFields writes all headers except the hop-by-hop ones. It keeps the framing headers, because the body is
// forwarded with its original framing.
func (h head) writeFields(to *bufio.Writer, except string) {
	named := h.tokens("Connection")
	for _, f := range h.fields {
		switch name := strings.ToLower(f.name); name {
		case "connection", "keep-alive", "proxy-connection", "proxy-authorization", "proxy-authenticate", "te", "upgrade":
		case "content-length", "transfer-encoding":
			writeLine(to, f.line)
		default:
			if name != except && !slices.Contains(named, name) {
				writeLine(to, f.line)
			}
		}
	}
}

// writeLine writes the parts and a CRLF. The writer's next Flush reports any error.
func writeLine(to *bufio.Writer, parts ...string) {
	for _, part := range parts {
		_, _ = to.WriteString(part)
	}
	_, _ = to.WriteString("\r\n")
}

// split returns the authority and the untouched rest of an absolute-form target.
func (r request) split() (authority, path string, ok bool) {
	authority, ok = strings.CutPrefix(r.target, "http://")
	if end := strings.IndexAny(authority, "/?"); end >= 0 {
		authority, path = authority[:end], authority[end:]
	}
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	return authority[strings.LastIndexByte(authority, '@')+1:], path, ok
}

func (r request) destination() (Destination, error) {
	if r.method == http.MethodConnect {
		host, port, err := net.SplitHostPort(r.target)
		if err != nil {
			return Destination{}, err
		}
		dest, err := newDestination(host, port)
		dest.Tunnel = true
		return dest, err
	}
	authority, path, ok := r.split()
	if !ok {
		return Destination{}, errMalformed
	}
	origin := url.URL{Host: authority}
	dest, err := newDestination(origin.Hostname(), cmp.Or(origin.Port(), "80"))
	dest.Method, dest.URL = r.method, "http://"+authority+path
	dest.WebSocket = r.has("Upgrade", "websocket")
	return dest, err
}

// copyBody forwards a body with its original framing. It flushes before any read that could block, so streams aren't
// delayed and a small message takes one write.
func copyBody(to *bufio.Writer, from *bufio.Reader, length int64) error {
	var err error
	if length == chunked {
		err = copyChunks(to, from)
	} else {
		err = copyBytes(to, from, length)
	}
	return cmp.Or(err, to.Flush())
}

func copyBytes(to *bufio.Writer, from *bufio.Reader, length int64) error {
	for length != 0 {
		if from.Buffered() == 0 {
			if err := to.Flush(); err != nil {
				return err
			}
			if _, err := from.Peek(1); errors.Is(err, io.EOF) && length == untilClose {
				return nil
			} else if err != nil {
				return err
			}
		}
		count := from.Buffered()
		if length != untilClose {
			count = int(min(int64(count), length))
			length -= int64(count)
		}
		ready, _ := from.Peek(count)
		if _, err := to.Write(ready); err != nil {
			return err
		}
		_, _ = from.Discard(count)
	}
	return nil
}

func copyChunks(to *bufio.Writer, from *bufio.Reader) error {
	for {
		line, err := copyLine(to, from)
		if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(line, ";")
		size, err := strconv.ParseUint(strings.TrimSpace(digits), 16, 63)
		if err != nil {
			return errMalformed
		}
		if size == 0 {
			for line != "" && err == nil { // trailers
				line, err = copyLine(to, from)
			}
			return err
		}
		if err := copyBytes(to, from, int64(size)); err != nil {
			return err
		}
		if line, err = copyLine(to, from); err != nil || line != "" {
			return cmp.Or(err, errMalformed)
		}
	}
}

func copyLine(to *bufio.Writer, from *bufio.Reader) (string, error) {
	if ready, _ := from.Peek(from.Buffered()); bytes.IndexByte(ready, '\n') < 0 {
		if err := to.Flush(); err != nil {
			return "", err
		}
	}
	line, err := readLine(from, maxHead)
	if err == nil {
		writeLine(to, line)
	}
	return line, err
}

func (h head) writeVerbatim(to *bufio.Writer) {
	writeLine(to, h.start)
	for _, f := range h.fields {
		writeLine(to, f.line)
	}
	writeLine(to)
}
