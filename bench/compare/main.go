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
	release = flag.String("release", "", "the run binary of an earlier release, to compare with")
	folder  = flag.String("peers", "bench/compare", "the folder with peer.js and the peers' packages")
	pages   = flag.String("pages", "bench/pages", "a folder with wikipedia-new-zealand.html")
	rounds  = flag.Int("rounds", 11, "timed rounds of each piece of work, after one to warm up")
	only    = flag.String("work", "", "the keys of the rows to measure; all by default")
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
	run := ours{binary: *binary, home: filepath.Join(scratch, "warm")}
	tools := map[string]tool{"run": run}
	defer func() {
		for _, t := range tools {
			t.close()
		}
	}()
	report, err := run.call("doctor")
	browser := regexp.MustCompile(`browser +(\S+) at (.+), headless`).FindStringSubmatch(report)
	if browser == nil {
		return fmt.Errorf("no browser: %w", err)
	}
	if err := errors.Join(os.Setenv("RUN_BROWSER", browser[2]), addVariants(tools, run), addPeers(tools)); err != nil {
		return err
	}

	fmt.Printf("%s; medians of %d rounds in ms, and each time over the first one\n\n| Work | `run` | Compared with |\n|---|---|---|\n", browser[1], *rounds)
	for _, work := range rows {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), work.key) {
			continue
		}
		if err := work.print(tools, server.URL); err != nil {
			return err
		}
	}
	megabytes, err := run.resident()
	fmt.Printf("\nDaemon and idle worker, resident after all that: %.0f MB\n", megabytes)
	return err
}

func (r row) print(tools map[string]tool, base string) error {
	if _, err := os.Stat(filepath.Join(*pages, r.page)); err != nil && strings.HasSuffix(r.page, ".html") {
		fmt.Printf("| %s | not measured: -pages has no %s | |\n", r.title, r.page[1:])
		return nil
	}
	names := slices.DeleteFunc(append([]string{"run"}, r.others...), func(name string) bool { return tools[name] == nil })
	medians, err := r.race(names, tools, base)
	if err != nil {
		return err
	}
	var others []string
	for i, median := range medians[1:] {
		others = append(others, fmt.Sprintf("%s %.1f (%.2f×)", names[i+1], median, median/medians[0]))
	}
	fmt.Printf("| %s | %.1f | %s |\n", r.title, medians[0], strings.Join(others, ", "))
	return nil
}

// race lets the tools take turns, each round starting with another, so that changes in the machine's speed affect all alike.
func (r row) race(names []string, tools map[string]tool, base string) (medians []float64, err error) {
	for _, name := range names {
		if _, err := tools[name].do("open", base+r.page); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	count := *rounds
	if r.slow {
		count = min(count, 3)
	}
	times := make([][]time.Duration, len(names))
	for round := range count + 1 {
		for turn := range names {
			i := (round + turn) % len(names)
			awaitQuiet()
			took, err := r.measure(tools[names[i]], base)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", r.key, names[i], err)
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

// awaitQuiet gives the last tool's browser time to finish drawing, or exiting.
func awaitQuiet() { time.Sleep(300 * time.Millisecond) }
