// Command snapshot measures the size, fidelity and speed of snapshots on a
// folder of saved pages, and on tables of growing length.
//
//	go run ./bench/snapshot -run bin/run -pages FOLDER [-peer agent-browser]
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

//go:embed measure.js
var measureScript string

type fidelity struct {
	Bytes, Words, WordsKept, Controls, ControlsAgreeing int
}

type bench struct {
	run, peer, site string
	rounds          int
	out             *tabwriter.Writer
}

func main() {
	b := bench{out: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	flag.StringVar(&b.run, "run", "bin/run", "the run binary")
	flag.StringVar(&b.peer, "peer", "", "an agent-browser binary to compare with, set up through its own variables")
	flag.IntVar(&b.rounds, "rounds", 7, "timed snapshots of each page")
	pages := flag.String("pages", "bench/pages", "a folder of .html files")
	flag.Parse()
	if err := b.all(*pages); err != nil {
		fmt.Fprintln(os.Stderr, "snapshot:", err)
		os.Exit(1)
	}
}

func (b *bench) all(folder string) error {
	files, _ := filepath.Glob(filepath.Join(folder, "*.html"))
	if len(files) == 0 || b.rounds < 1 {
		return fmt.Errorf("need at least one round, and .html files in %s", folder)
	}
	home, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if err := os.Setenv("RUN_HOME", home); err != nil {
		return err
	}
	server := httptest.NewServer(site(folder))
	defer server.Close()
	b.site = server.URL

	err = errors.Join(b.pages(files), b.tables(), b.out.Flush())
	_, stopErr := output(b.run, "stop")
	if b.peer != "" {
		_, closeErr := output(b.peer, "close")
		stopErr = errors.Join(stopErr, closeErr)
	}
	return errors.Join(err, stopErr)
}

// site serves the folder so that its pages ask no other host for anything, and /rows/N.
func site(folder string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:")
		http.FileServer(http.Dir(folder)).ServeHTTP(w, r)
	})
	mux.HandleFunc("/rows/{count}", func(w http.ResponseWriter, r *http.Request) {
		count, _ := strconv.Atoi(r.PathValue("count"))
		fmt.Fprint(w, "<!doctype html><table><tr><th>Order<th>State<th>Link")
		for i := range count {
			fmt.Fprintf(w, `<tr><td>%d<td>On its way<td><a href="#%d">Track</a>`, i, i)
		}
	})
	return mux
}

func (b *bench) pages(files []string) error {
	fmt.Fprintln(b.out, "page\tbytes\twords kept\tcontrols agreeing\tms\tpeer bytes\tpeer ms")
	var total fidelity
	peerTotal := 0
	for _, file := range files {
		url := b.site + "/" + filepath.Base(file)
		raw, err := output(b.run, "--arg", "url="+url, "-e", strings.Replace(measureScript, "export ", "", 1)+"\nreturn measure({ args, cdp, gotoAndWait, js, snapshot })")
		if err != nil {
			return err
		}
		var f fidelity
		if err := json.Unmarshal(raw, &f); err != nil {
			return fmt.Errorf("measuring %s: %w", url, err)
		}
		total = fidelity{total.Bytes + f.Bytes, total.Words + f.Words, total.WordsKept + f.WordsKept, total.Controls + f.Controls, total.ControlsAgreeing + f.ControlsAgreeing}

		commands := [][]string{b.snapshotCommand()}
		if b.peer != "" {
			if _, err := output(b.peer, "open", url); err != nil {
				return err
			}
			commands = append(commands, []string{b.peer, "snapshot"})
		}
		timings, err := race(b.rounds, commands...)
		if err != nil {
			return err
		}
		fmt.Fprintf(b.out, "%s\t%s\t%d", filepath.Base(file), f, timings[0].median.Milliseconds())
		for _, peer := range timings[1:] {
			peerTotal += peer.bytes
			fmt.Fprintf(b.out, "\t%d\t%d", peer.bytes, peer.median.Milliseconds())
		}
		fmt.Fprintln(b.out)
	}
	fmt.Fprintf(b.out, "all\t%s\t\t%d\n\n", total, peerTotal)
	return nil
}

func (f fidelity) String() string {
	share := func(part, whole int) string {
		return fmt.Sprintf("%.1f%% of %d", 100*float64(part)/float64(whole), whole)
	}
	return fmt.Sprintf("%d\t%s\t%s", f.Bytes, share(f.WordsKept, f.Words), share(f.ControlsAgreeing, f.Controls))
}

func (b *bench) tables() error {
	fmt.Fprintln(b.out, "rows\tms\tµs a row")
	for _, rows := range []int{5000, 12500, 25000, 50000} {
		if _, err := output(b.run, "-e", fmt.Sprintf("await gotoAndWait('%s/rows/%d', { timeout: 80 })", b.site, rows)); err != nil {
			return err
		}
		timings, err := race(min(b.rounds, 3), b.snapshotCommand())
		if err != nil {
			return err
		}
		fmt.Fprintf(b.out, "%d\t%d\t%d\n", rows, timings[0].median.Milliseconds(), timings[0].median.Microseconds()/int64(rows))
	}
	return nil
}

func (b *bench) snapshotCommand() []string {
	return []string{b.run, "-e", "cliLog(await snapshotText({ maxChars: 0 }))"}
}

type timing struct {
	median time.Duration
	bytes  int
}

// race times whole commands in turn, so that the machine's load falls on all alike.
func race(rounds int, commands ...[]string) ([]timing, error) {
	timings := make([]timing, len(commands))
	times := make([][]time.Duration, len(commands))
	for range rounds {
		for i, command := range commands {
			start := time.Now()
			printed, err := output(command[0], command[1:]...)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start))
			slices.Sort(times[i])
			timings[i] = timing{times[i][len(times[i])/2], len(printed)}
		}
	}
	return timings, nil
}

func output(program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", filepath.Base(program), err, &stderr)
	}
	return printed, nil
}
