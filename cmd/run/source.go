package main

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"run-browser/internal/config"
	"run-browser/internal/endpoint"
	"run-browser/internal/suggest"
	"run-browser/internal/textfile"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// checkPath refuses a command-line path that no config can allow, such as run's own state. It returns the path to open.
func checkPath(path string) (string, error) {
	home, err := config.Home()
	if err != nil {
		return "", err
	}
	return sandbox.CheckArgument(path, home, endpoint.SocketFolder())
}

// readScriptFile reads a file that ends in .js or starts with #!. It refuses any other file, because a syntax error
// could reveal a line of it.
func readScriptFile(path string) (string, error) {
	allowed, err := checkPath(path)
	if err != nil {
		return "", err
	}
	file, err := os.Open(allowed)
	if errors.Is(err, fs.ErrNotExist) {
		return "", noSuchScript(path)
	}
	if err != nil {
		return "", wire.Errorf(wire.Usage, "%v", err)
	}
	defer file.Close()
	source, err := readSource(file)
	if !hasScriptExtension(allowed) && !strings.HasPrefix(source, "#!") {
		return "", wire.Errorf(wire.Usage, "%s is not a script", path).WithHint("A script file ends in .js or starts with #!.")
	}
	return source, err
}

func hasScriptExtension(path string) bool { return strings.EqualFold(filepath.Ext(path), ".js") }

func noSuchScript(path string) error {
	names := program().Names()
	failure := wire.Errorf(wire.Usage, "%q is neither a command nor a file", path)
	if nearest, near := suggest.Nearest(path, names); near && !hasScriptExtension(path) {
		return failure.WithHint("Did you mean `run %s`?", nearest)
	}
	return failure.WithHint("Give code on stdin, or as run -e CODE. See `run --help`.")
}

// readSource reads a script as UTF-8 text.
func readSource(from io.Reader) (string, error) {
	const longest = 2*wire.MaxSource + 2 // in UTF-16, with a byte order mark
	data, err := io.ReadAll(io.LimitReader(from, longest+1))
	source, _ := textfile.Decode(data)
	switch {
	case err != nil:
		return "", wire.Errorf(wire.Usage, "the script can't be read: %v", err)
	case len(data) > longest || len(source) > wire.MaxSource:
		return "", wire.SourceTooLong()
	case !utf8.Valid(source):
		return "", wire.Errorf(wire.Usage, "the script is not UTF-8 text").WithHint("Save it as UTF-8.")
	case len(bytes.TrimSpace(source)) == 0:
		return "", wire.Errorf(wire.Usage, "the script is empty").WithHint("Pipe one in: run <<'EOF' ... EOF. See `run --help` and `run help`.")
	}
	return string(source), nil
}
