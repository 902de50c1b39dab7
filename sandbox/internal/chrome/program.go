package chrome

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"run-browser/internal/wire"
)

// Program lists the files that run when an executable is launched.
type Program struct {
	// Scripts are the launch scripts that lead to Binary, such as Debian's /usr/bin/chromium.
	Scripts []string
	Binary  string
	// app is the name of the snap or the ID of the Flatpak, if Binary is snap or flatpak.
	app string
}

func (p Program) confined() bool {
	return filepath.Base(p.Binary) == "snap" || filepath.Base(p.Binary) == "flatpak"
}

// Resolve follows links and shell scripts to the browser's binary. It runs
// nothing, so that a changed browser can be refused before it starts.
func Resolve(executable string, env wire.Env) (Program, error) {
	program, err := follow(executable, env)
	if err == nil && program.confined() {
		err = fmt.Errorf("%s is started by %s, whose hash says nothing about the browser; set browser.executable to one that is not a snap or a Flatpak", executable, program.Binary)
	}
	return program, err
}

func follow(executable string, env wire.Env) (Program, error) {
	const maxScripts, maxScript = 5, 256 << 10
	var program Program
	for path := executable; len(program.Scripts) <= maxScripts; {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return program, err
		}
		// snap chooses the app by the name of the link, and Flatpak names its launch scripts after the app.
		if name := filepath.Base(target); name == "snap" {
			program.app = filepath.Base(path)
		} else if name != "flatpak" {
			program.app = name
		}
		file, err := os.Open(target)
		if err != nil {
			return program, err
		}
		head := make([]byte, 2)
		if _, err = io.ReadFull(file, head); err == nil && bytes.Equal(head, []byte("#!")) {
			head, err = io.ReadAll(io.LimitReader(file, maxScript))
		} else {
			program.Binary = target
		}
		_ = file.Close()
		if err != nil || program.Binary != "" {
			return program, err
		}
		program.Scripts = append(program.Scripts, target)
		if path = launchedBy(string(head), target, env); path == "" {
			break
		}
	}
	return program, fmt.Errorf("%s is a script, and run can't tell which binary it starts; set browser.executable to that binary", executable)
}

// launchedBy returns the last program to which a shell script passes its arguments. It understands plain assignments,
// and assumes that one with "dirname" gives the script's folder.
func launchedBy(script, path string, env wire.Env) (launched string) {
	assignment := regexp.MustCompile(`^(?:export\s+)?(\w+)=(.*)$`)
	variables := map[string]string{}
	expand := func(word string) string {
		return os.Expand(strings.NewReplacer(`"`, "", "'", "").Replace(word), func(name string) string { return variables[name] })
	}
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if parts := assignment.FindStringSubmatch(line); parts != nil {
			if variables[parts[1]] = expand(parts[2]); strings.Contains(line, "dirname") {
				variables[parts[1]] = filepath.Dir(path)
			}
			continue
		}
		words := strings.Fields(line)
		if !slices.Contains(words, `"$@"`) {
			continue
		}
		if words[0] == "exec" {
			words = words[1:]
		}
		if len(words) > 2 && words[0] == "-a" {
			words = words[2:]
		}
		command := expand(words[0])
		if found := (system{runtime.GOOS, "/", env}).lookPath(command); found != "" && (strings.Contains(command, "/") || strings.HasPrefix(line, "exec")) {
			launched = found
		}
	}
	return launched
}

// Runs reports whether the browser, whose main process is pid, is the binary
// that is now on disk.
func (p *Process) Runs(binary string, pid int) bool {
	onDisk, err := os.Stat(binary)
	if err != nil {
		return false
	}
	if runtime.GOOS != "linux" {
		return !onDisk.ModTime().After(p.started)
	}
	running, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
	return err == nil && os.SameFile(running, onDisk)
}
