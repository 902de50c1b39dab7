//go:build apps && linux

package apps

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// smallDisk mounts a 40 MB disk on a folder. Only the shell commands of the returned function see the mount.
func smallDisk(t *testing.T, folder string, env []string) (shell func(commands string) harness.Result) {
	holder := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=40m small "$0" && echo && exec cat`, folder)
	holder.Stderr = os.Stderr
	stdin, _ := holder.StdinPipe()
	stdout, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stdin.Close()
		_ = holder.Wait()
	})
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal("this test needs user namespaces, in which it can mount a tmpfs")
	}
	return func(commands string) harness.Result {
		command := exec.Command("nsenter", "--target", strconv.Itoa(holder.Process.Pid), "--user", "--mount", "--preserve-credentials",
			"sh", "-c", `cd "$0" && PATH="$1:$PATH" && `+commands, folder, harness.Binary(""))
		command.Env = env
		return harness.RunCommand(t, command)
	}
}

func TestAppAFullDisk(t *testing.T) {
	folder := t.TempDir()
	shell := smallDisk(t, folder, harness.HomeAt(filepath.Join(folder, "home")).Env)
	t.Cleanup(func() { shell("run stop") })
	expect := func(commands string, exit int, parts ...string) string {
		t.Helper()
		got := shell(commands)
		if got.Exit != exit {
			t.Errorf("%s: %s", commands, got)
		}
		harness.Contains(t, got.Stdout+got.Stderr, parts...)
		return got.Stdout + got.Stderr
	}
	const cause, batch = "no space left on device", "run batch task.js --input rows.csv --out out.jsonl --resume"
	expect(`echo '<a download=made.txt href="data:,made">Save</a><button>Go</button>' >page.html && echo 'return 1' >task.js && printf 'n\n1\n' >rows.csv &&
		run -e 'await openOrReuseTab("page.html"); await writeFile("kept.txt", "old"); await remember("First fact.", { site: "shop.test" })'`, 0)
	expect("cat /dev/zero >filler", 1)

	for _, script := range []string{
		`writeFile("kept.txt", "new".repeat(9999))`, `captureScreenshot()`, `remember("Second fact.", { site: "shop.test" })`, `click("a").then(() => waitForDownload())`,
	} {
		expect("run -e 'await "+script+"'", wire.Limit.Exit(), cause, "The disk is full")
	}
	if told := expect(`run -e 'for (let i = 0; i < 40; i++) await click("button")'`, 0); strings.Count(told, "audit log can't be written") != 1 {
		t.Errorf("the audit log's failure is not told once:\n%s", told)
	}
	expect(`run --space other -e 'await listTabs()'`, 0, "a crash would lose", cause)
	expect(batch, wire.Usage.Exit(), cause)
	expect("run doctor", wire.Limit.Exit(), "The disk is full")

	expect("rm filler && run doctor && "+batch, 0, "1 ok")
	harness.NotContains(t, expect(`run -e 'cliLog("kept", await readFile("kept.txt"), await learnContext("http://shop.test"))' && run audit`, 0, "kept old", "First fact."), "Second", "damaged")
}
