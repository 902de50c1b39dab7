package cli

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"run-browser/internal/e2e/harness"
)

// mcpAgent is the Go SDK's client of `run mcp`.
type mcpAgent struct {
	t *testing.T
	*mcp.ClientSession
}

func overMCP(a *harness.Agent, flags ...string) mcpAgent {
	a.T.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			a.T.Error("the server put a question to its client")
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	})
	session, err := client.Connect(a.T.Context(), &mcp.CommandTransport{Command: a.Command(append([]string{"mcp"}, flags...)...)}, nil)
	if err != nil {
		a.T.Fatal(err)
	}
	a.T.Cleanup(func() { session.Close() })
	return mcpAgent{a.T, session}
}

// call returns a reply's texts, joined by " | ", and its images.
func (m mcpAgent) call(tool string, arguments map[string]any, wantError bool) (text string, images []*mcp.ImageContent) {
	m.t.Helper()
	reply, err := m.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		m.t.Fatal(err)
	}
	var texts []string
	for _, content := range reply.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, content.Text)
		case *mcp.ImageContent:
			images = append(images, content)
		}
	}
	if text = strings.Join(texts, " | "); reply.IsError != wantError {
		m.t.Fatalf("%v: isError is %v: %s", arguments, reply.IsError, text)
	}
	return text, images
}

func TestMCPTools(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open("<title>Shop</title>")
	m := overMCP(a, "--read-only")
	listed, err := m.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 2 || listed.Tools[0].Name != "help" || listed.Tools[1].Name != "run" {
		t.Fatal(listed, err)
	}
	for _, c := range []struct {
		tool      string
		arguments map[string]any
		fails     bool
		want      string
	}{
		{"run", map[string]any{"space": a.Space, "script": "cliLog('at'); return (await pageInfo()).title"}, false, "at\n\"Shop\""},
		{"run", map[string]any{"script": "cliLog('so far')\nthrow new Error('oops')"}, true, "so far | script_error: "},
		{"run", map[string]any{"space": a.Space, "script": "await serverFetch((await pageInfo()).url, { method: 'POST' })"}, true, "denied: "},
		{"run", map[string]any{"script": "return 1", "readOnly": false}, true, "readOnly"},
		{"run", map[string]any{"script": " "}, true, "empty"},
		{"run", map[string]any{"script": "1"}, false, "printed nothing"},
		{"run", map[string]any{"script": "cliLog('é'.repeat(600000))"}, false, "é | output: cut at 1 MB"},
		{"help", nil, false, "openOrReuseTab"},
		{"help", map[string]any{"name": "gotoAndWait"}, false, "gotoAndWait("},
		{"help", map[string]any{"name": "gotoAndWiat"}, true, "gotoAndWait"},
	} {
		text, _ := m.call(c.tool, c.arguments, c.fails)
		harness.Contains(t, text, c.want)
	}
}

func TestMCPReturnsScreenshotsAsImages(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	pages := harness.Serve(t, map[string]string{"page.html": "<body style='background: #f00'>"})
	// A throwaway space's folder is gone as soon as its script ends.
	m := overMCP(a, "--allow", "127.0.0.1")
	_, images := m.call("run", map[string]any{"script": fmt.Sprintf("await openOrReuseTab(%q); await captureScreenshot()", pages.Base+"page.html")}, false)
	if len(images) != 1 || images[0].MIMEType != "image/png" {
		t.Fatalf("%d images", len(images))
	}
	picture, err := png.Decode(bytes.NewReader(images[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	if red, green, _, _ := picture.At(50, 50).RGBA(); red < 0xf000 || green > 0x1000 {
		t.Errorf("the page isn't red: %v", picture.At(50, 50))
	}
}

func TestMCPCancellingStopsTheScript(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	pages := a.Open("<title>Shop</title>")
	call, cancel := context.WithCancel(t.Context())
	defer cancel()
	pages.Mux.HandleFunc("/started", func(http.ResponseWriter, *http.Request) { cancel() })
	m := overMCP(a, "--space", a.Space, "--timeout", "3600")
	script := fmt.Sprintf("await pageInfo(); await serverFetch(%q); for (;;) {}", pages.Base+"started")
	if reply, err := m.CallTool(call, &mcp.CallToolParams{Name: "run", Arguments: map[string]any{"script": script}}); err == nil {
		t.Fatalf("the call ended by itself: %v", reply.Content)
	}
	a.Prints("return (await pageInfo()).title", `"Shop"`)
	m.call("run", map[string]any{"script": "return 1"}, false)
}

func TestMCPLeavesAnAskToThePerson(t *testing.T) {
	t.Parallel()
	server := harness.ServeOrders(t)
	m := overMCP(harness.NewHome(t, "[tools]\nask = ['serverFetch']\n").Agent(t))
	for range 2 {
		text, _ := m.call("run", map[string]any{"script": fmt.Sprintf("await serverFetch(%q)", server.Base+"look/1")}, true)
		harness.Contains(t, text, "approval_required")
	}
	if server.Count("look", 1) != "0" {
		t.Error("the request was sent")
	}
}
