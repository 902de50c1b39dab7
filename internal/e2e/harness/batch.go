package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"run-browser/internal/wire"
)

// OrderServer counts the requests to /look/N and /order/N, and can delay some replies.
type OrderServer struct {
	*Site
	mu   sync.Mutex
	seen map[string]int
	// Release answers the first requests for the stalled paths.
	Release func()
}

// ServeOrders starts an OrderServer. The first request for each stalled path, such as "order/2", waits for Release.
func ServeOrders(t *testing.T, stalled ...string) *OrderServer {
	released := make(chan struct{})
	server := &OrderServer{Site: Serve(t, nil), seen: map[string]int{}, Release: sync.OnceFunc(func() { close(released) })}
	t.Cleanup(server.Release)
	server.Mux.HandleFunc("/{step}/{n}", func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path[1:]
		server.mu.Lock()
		server.seen[path]++
		stall := server.seen[path] == 1 && slices.Contains(stalled, path)
		server.mu.Unlock()
		if stall {
			<-released
		}
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, "<link rel=icon href=data:,><title>"+r.PathValue("n")+"</title>")
	})
	return server
}

// Count returns one digit for each row: the number of its requests for the step, "look" or "order".
func (d *OrderServer) Count(step string, rows int) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var counts strings.Builder
	for n := 1; n <= rows; n++ {
		counts.WriteString(strconv.Itoa(d.seen[fmt.Sprint(step, "/", n)]))
	}
	return counts.String()
}

// BatchArgs gives the agent a script that opens a page and posts from it, and returns the batch's arguments.
func (d *OrderServer) BatchArgs(a *Agent, rows int, flags ...string) []string {
	WriteFile(a.T, filepath.Join(a.Dir, "order.js"), `
		await openOrReuseTab(args.base + 'look/' + args.n)
		await browserFetch('/order/' + args.n, { method: 'POST' })
		return (await pageInfo()).title`)
	input := "n\n"
	for n := 1; n <= rows; n++ {
		input += fmt.Sprintln(n)
	}
	WriteFile(a.T, filepath.Join(a.Dir, "rows.csv"), input)
	return slices.Clip(append([]string{"batch", "order.js", "--input", "rows.csv", "--arg", "base=" + d.Base}, flags...))
}

// RowOutcomes lists results by row, as code/effect.
func RowOutcomes(t *testing.T, lines string) string {
	t.Helper()
	byRow := map[int]string{}
	for line := range strings.Lines(lines) {
		var got struct {
			Row    int
			Error  *wire.Error
			Effect wire.Effect
		}
		if err := json.Unmarshal([]byte(line), &got); err != nil || byRow[got.Row] != "" {
			t.Fatalf("a bad or repeated line in:\n%s", lines)
		}
		code := wire.Code("ok")
		if got.Error != nil {
			code = got.Error.Code
		}
		byRow[got.Row] = fmt.Sprintf("%d:%s/%s", got.Row, code, got.Effect)
	}
	var all []string
	for _, row := range slices.Sorted(maps.Keys(byRow)) {
		all = append(all, byRow[row])
	}
	return strings.Join(all, " ")
}

// StartBatch starts a command that ends with the test at the latest, and returns its stderr.
func StartBatch(t *testing.T, command *exec.Cmd) *SyncBuffer {
	t.Helper()
	stderr := &SyncBuffer{}
	command.Stderr = stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Process.Kill() })
	return stderr
}
