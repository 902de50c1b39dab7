package cdp

import (
	"bytes"
	"errors"
	"runtime/debug"
	"slices"
)

// A page decides how large many messages are, so each message is limited while it is read.
const (
	// MaxReply is the size of the largest reply that is delivered.
	MaxReply = 96 << 20
	// maxEvent is the size of the largest event that is delivered whole, after its strings have been shortened.
	maxEvent = 16 << 20
	// eventStringBudget is how far into an event long strings are kept. It has room for Chromium's longest URL (2 MB),
	// even if every character is escaped, so the URL of a paused request is never shortened.
	eventStringBudget = 6 << 20
	// shortString is the length to which a string is cut when it runs past eventStringBudget.
	shortString = 4 << 10
	// headSize and tailSize are how much is kept of the two ends of a message that is too large.
	headSize, tailSize = 4 << 10, 128
)

// ErrTooLarge is the error of a command whose reply is larger than MaxReply. A Transport returns it, together with
// the two ends of the message, and can then read the next message.
var ErrTooLarge = errors.New("the browser's reply is too large")

// limitedMessage collects the parts of one message in bounded memory. It shortens the long strings of an oversized
// event, because the rest of the event still matters. It never shortens a reply, because that would be a wrong result.
type limitedMessage struct {
	// parts is a list because growing one slice would take several times the size of the message.
	parts      [][]byte
	size       int
	head, tail []byte
	tooLarge   bool
	strings    stringCutter
}

// Write adds the next part of the message. It never fails.
func (m *limitedMessage) Write(part []byte) (int, error) {
	m.head = append(m.head, part[:min(len(part), headSize-len(m.head))]...)
	m.tail = append(m.tail, part[max(0, len(part)-tailSize):]...)
	m.tail = m.tail[max(0, len(m.tail)-tailSize):]
	if m.tooLarge {
		return len(part), nil
	}
	var kept []byte
	limit := MaxReply
	// The start of a message has no long string, so nothing is cut before its kind is known.
	if prefix := []byte(`{"method"`); bytes.HasPrefix(m.head, prefix[:min(len(prefix), len(m.head))]) {
		limit, kept = maxEvent, m.strings.filter(part, m.size > eventStringBudget)
	} else {
		kept = bytes.Clone(part)
	}
	if len(kept) > 0 {
		m.parts, m.size = append(m.parts, kept), m.size+len(kept)
	}
	if m.size > limit {
		m.parts, m.tooLarge = nil, true
		go debug.FreeOSMemory()
	}
	return len(part), nil
}

// bytes returns the message. If it is too large, it returns its two ends joined by a byte that is invalid in JSON.
func (m *limitedMessage) bytes() ([]byte, error) {
	switch {
	case m.tooLarge:
		return slices.Concat(m.head, []byte{0}, m.tail), ErrTooLarge
	case len(m.parts) == 1:
		return m.parts[0], nil
	}
	return slices.Concat(m.parts...), nil
}

// stringCutter follows a stream of JSON so that it can drop the end of a string and leave the JSON valid.
type stringCutter struct {
	inString bool
	length   int
	// escape counts the bytes that remain of an escape sequence. It is -1 right after a backslash.
	escape   int
	dropping bool
}

// filter returns a copy of the next part of the stream. With cut set, a string ends in "…" after shortString bytes.
func (c *stringCutter) filter(part []byte, cut bool) (kept []byte) {
	for _, b := range part {
		switch {
		case !c.inString:
			c.inString, c.length = b == '"', 0
		case c.escape < 0 && b == 'u':
			c.escape = 4
		case c.escape != 0:
			c.escape = max(0, c.escape-1)
		case b == '"':
			c.inString, c.dropping = false, false
		default:
			if cut && c.length > shortString && !c.dropping {
				kept, c.dropping = append(kept, "…"...), true
			}
			if b == '\\' {
				c.escape = -1
			}
		}
		if c.length++; !c.dropping {
			kept = append(kept, b)
		}
	}
	return kept
}
