// Command compare does the same work through run, its peers and bare CDP, in
// turn, and prints the medians. `make bench` runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	binary  = flag.String("run", "bin/run", "the run binary")
	folder  = flag.String("peers", "bench/compare", "the folder with peer.js and the peers' packages")
	pages   = flag.String("pages", "bench/pages", "a folder with wikipedia-new-zealand.html")
	rounds  = flag.Int("rounds", 11, "timed rounds of each piece of work, after one to warm up")
	only    = flag.String("work", "form,click,snapshot,cold,images", "the work to do")
	against = flag.String("tools", "agent-browser,playwright,puppeteer,cdp", "the peers")
)

func main() {
	flag.Parse()
	if err := compare(); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func compare() error {
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	server := httptest.NewServer(site(*pages))
	defer server.Close()

	// Every tool is headless, in the browser that run finds.
	if err := errors.Join(os.Unsetenv("DISPLAY"), os.Unsetenv("WAYLAND_DISPLAY"), os.Setenv("SSH_CONNECTION", "bench")); err != nil {
		return err
	}
	run := ours{*binary, scratch}
	defer run.close()
	report, err := run.in("warm", "doctor")
	browser := regexp.MustCompile(`browser +(\S+) at (.+), headless`).FindStringSubmatch(report)
	if browser == nil {
		return fmt.Errorf("no browser: %w", err)
	}
	if err := os.Setenv("RUN_BROWSER", browser[2]); err != nil {
		return err
	}
	tools := []tool{run}
	for name := range strings.FieldsFuncSeq(*against, func(r rune) bool { return r == ',' }) {
		var peer tool = agentBrowser{*folder}
		if name != peer.name() {
			if peer, err = startLibrary(name, *folder); err != nil {
				return err
			}
		}
		defer peer.close()
		tools = append(tools, peer)
	}

	fmt.Printf("%s; medians of %d rounds in ms, and each peer's time over run's\n\n| Work |", browser[1], *rounds)
	for _, t := range tools {
		fmt.Printf(" %s |", t.name())
	}
	fmt.Printf("\n|---|%s\n", strings.Repeat("---|", len(tools)))
	for _, work := range rows {
		if err := work.print(tools, server.URL); err != nil {
			return err
		}
	}
	megabytes, err := run.resident()
	fmt.Printf("\nDaemon and idle worker, resident after all that: %.0f MB\n", megabytes)
	return err
}

func (r row) print(tools []tool, base string) error {
	if !slices.Contains(strings.Split(*only, ","), r.key) {
		return nil
	}
	if _, err := os.Stat(filepath.Join(*pages, r.page)); err != nil && strings.HasSuffix(r.page, ".html") {
		fmt.Printf("| %s | not measured: -pages has no %s |\n", r.title, r.page[1:])
		return nil
	}
	medians, err := r.race(tools, base)
	if err != nil {
		return err
	}
	fmt.Printf("| %s | %.0f |", r.title, medians[0])
	for _, median := range medians[1:] {
		fmt.Printf(" %.0f (%.2f×) |", median, median/medians[0])
	}
	fmt.Println()
	return nil
}

// race lets the tools take turns, each round starting with another, so that the machine's moods fall on all alike.
func (r row) race(tools []tool, base string) (medians []float64, err error) {
	for _, t := range tools {
		if _, err := t.do("open", base+r.page); err != nil {
			return nil, fmt.Errorf("%s: %w", t.name(), err)
		}
	}
	times := make([][]time.Duration, len(tools))
	for round := range *rounds + 1 {
		for turn := range tools {
			// The last tool's browser is still drawing, or exiting.
			time.Sleep(300 * time.Millisecond)
			i := (round + turn) % len(tools)
			took, err := r.measure(tools[i], base)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", r.key, tools[i].name(), err)
			}
			if round > 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	for _, all := range times {
		slices.Sort(all)
		medians = append(medians, all[len(all)/2].Seconds()*1000)
	}
	return medians, nil
}
