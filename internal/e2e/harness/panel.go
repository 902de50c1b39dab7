package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

// PanelLink returns the link that `browserctl panel` prints.
func (h *Home) PanelLink(t *testing.T) string {
	t.Helper()
	got := h.Browserctl(t, []string{"panel"})
	link := regexp.MustCompile(`http://127\.0\.0\.1:\d+/\?key=\w+`).FindString(got.Stdout)
	if got.Exit != 0 || link == "" {
		t.Fatal(got)
	}
	return link
}

// SplitPanelLink returns a link's host, with its port, and its key.
func SplitPanelLink(t *testing.T, link string) (host, key string) {
	t.Helper()
	u, err := url.Parse(link)
	if err != nil {
		t.Fatal(err)
	}
	return u.Host, u.Query().Get("key")
}

// PanelSocket is the panel's WebSocket, without its page.
type PanelSocket struct {
	T *testing.T
	io.Reader
	io.WriteCloser
}

// DialPanel connects to the panel's WebSocket, and reads its first message.
func DialPanel(t *testing.T, host, origin, key string) (PanelSocket, error) {
	dialer := ws.Dialer{Protocols: []string{"panel", key}, Header: ws.HandshakeHeaderHTTP{"Origin": {origin}}}
	conn, buffered, _, err := dialer.Dial(t.Context(), "ws://"+host+"/socket")
	if err != nil {
		return PanelSocket{}, err
	}
	t.Cleanup(func() { conn.Close() })
	s := PanelSocket{t, conn, conn}
	if buffered != nil {
		s.Reader = buffered
	}
	_, err = wsutil.ReadServerText(s)
	return s, err
}

// Send sends one command, formatted as by fmt.Sprintf.
func (s PanelSocket) Send(format string, args ...any) {
	s.T.Helper()
	if err := wsutil.WriteClientText(s, fmt.Appendf(nil, format, args...)); err != nil {
		s.T.Fatal(err)
	}
}

// NextProblem returns the next error that the daemon reports.
func (s PanelSocket) NextProblem() string {
	s.T.Helper()
	for {
		var message struct{ Type, Text string }
		text, err := wsutil.ReadServerText(s)
		if err != nil || json.Unmarshal(text, &message) != nil {
			s.T.Fatal(err, string(text))
		}
		if message.Type == "problem" {
			return message.Text
		}
	}
}

// WaitFor reads messages until one contains part.
func (s PanelSocket) WaitFor(part string) {
	s.T.Helper()
	conn := s.WriteCloser.(net.Conn)
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
	for {
		text, err := wsutil.ReadServerText(s)
		if err != nil {
			s.T.Fatalf("no message contained %q: %v", part, err)
		}
		if strings.Contains(string(text), part) {
			return
		}
	}
}
