package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ours is run-browser: one whole process for each piece of work.
type ours struct {
	binary, home string
	// part is the option that makes a snapshot show only a part of the page.
	part string
	// prelude runs before a page is opened.
	prelude string
}

// addVariants adds the other ways of using run that it is compared with.
func addVariants(tools map[string]tool, run ours) error {
	tools["viewport"] = ours{binary: run.binary, home: run.home, part: "scope: 'only_within_viewport'"}
	tools["within"] = ours{binary: run.binary, home: run.home, part: "within: '.infobox'"}
	if *release != "" {
		tools["release"] = ours{binary: *release, home: run.home + "-release"}
	}
	const login = `{"version": 1, "sites": {"127.0.0.1": {"cookies": [
		{"name": "session", "value": "0123456789abcdef0123456789abcdef", "domain": "127.0.0.1", "path": "/", "expires": 4102444800}]}}}`
	for _, confirm := range []string{"risky", "every-write"} {
		home := run.home + "-" + confirm
		config := fmt.Sprintf("[logins]\ndefault = 'allow'\nconfirm = %q\n", confirm)
		err := errors.Join(
			os.MkdirAll(filepath.Join(home, "logins"), 0o700),
			os.WriteFile(filepath.Join(home, "logins", "logins.json"), []byte(login), 0o600),
			os.WriteFile(filepath.Join(home, "config.toml"), []byte(config), 0o600),
		)
		if err != nil {
			return err
		}
		tools[confirm] = ours{binary: run.binary, home: home, prelude: "await useLogin('127.0.0.1');"}
	}
	return nil
}

func (o ours) call(args ...string) (string, error) {
	return output([]string{"RUN_HOME=" + o.home}, o.binary, args...)
}

func (o ours) do(work, argument string) (string, error) {
	if work == "batch" {
		return o.batch(argument)
	}
	script := map[string]string{
		"open":     o.prelude + "await gotoAndWait(args.it)",
		"form":     "await gotoAndWait(args.it); for (let i = 0; i < 20; i++) { await fillInput('#field' + i, 'value ' + i); await click('#button' + i) }",
		"click":    "await click('#button0')",
		"evaluate": "cliLog(await js(args.it))",
		"snapshot": "cliLog(await snapshotText({ " + cmp.Or(o.part, "maxChars: 0") + " }))",
		"text":     "if (await waitForText(args.it)) cliLog(args.it)",
		"role":     "cliLog(await getText(`loc=role:link[name=\"${args.it}\"]`))",
		"space":    "await useOrCreateTaskSpace('new'); await gotoAndWait(args.it)",
		"endSpace": "await switchTaskSpace('new'); cliLog(await js(args.it)); await completeTaskSpace('new', { keep: false })",
	}[work]
	return o.call("--arg", "it="+argument, "-e", script)
}

func (o ours) batch(url string) (string, error) {
	script, input := o.home+"-title.js", o.home+"-rows.txt"
	err := errors.Join(
		os.WriteFile(script, []byte("await openOrReuseTab(args.value); return (await pageInfo()).title"), 0o600),
		os.WriteFile(input, []byte(strings.Repeat(url+"\n", batchRows)), 0o600),
	)
	if err != nil {
		return "", err
	}
	return o.call("batch", script, "--input", input)
}

func (o ours) cold(url string) (string, time.Duration, error) {
	o.home += "-cold"
	defer o.close()
	began := time.Now()
	text, err := o.call("--arg", "url="+url, "-e", "await openOrReuseTab(args.url); cliLog(await snapshotText())")
	return text, time.Since(began), err
}

func (o ours) close() { _, _ = o.call("stop") }

// resident returns the memory of the daemon and its idle worker, in MB, once they have rested for a moment.
func (o ours) resident() (float64, error) {
	report, err := o.call("doctor")
	if err != nil {
		return 0, err
	}
	daemon := regexp.MustCompile(`daemon +process (\d+)`).FindStringSubmatch(report)
	time.Sleep(3 * time.Second)
	processes, err := output(nil, "ps", "-A", "-o", "pid=,ppid=,rss=,args=")
	if err != nil || daemon == nil {
		return 0, fmt.Errorf("the daemon's process can't be found: %w", err)
	}
	kilobytes := 0
	for line := range strings.Lines(processes) {
		if columns := strings.Fields(line); columns[0] == daemon[1] || columns[1] == daemon[1] && strings.Contains(line, "__worker") {
			size, _ := strconv.Atoi(columns[2])
			kilobytes += size
		}
	}
	return float64(kilobytes) / 1024, nil
}
