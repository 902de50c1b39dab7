package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"

	"run-browser/internal/atomicfile"
	"run-browser/internal/textfile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Pin atomically sets the pinned hashes in [browser], and leaves the rest of the file as the user wrote it. It refuses
// to edit an invalid file.
func Pin(home, browserHash, launcherHash, runHash string) error {
	byHand := fmt.Sprintf("Write sha256 = %q and run_sha256 = %q under [browser].", browserHash, runHash)
	return edit(home, "browserctl pin", byHand, func(text []byte) []byte {
		if launcherHash != "" || bytes.Contains(text, []byte("launcher_sha256")) {
			text = setBrowserKey(text, "launcher_sha256", launcherHash)
		}
		return setBrowserKey(setBrowserKey(text, "run_sha256", runHash), "sha256", browserHash)
	})
}

// edit changes the text of the config file for a command, and keeps its encoding. If the result is not a valid config,
// it leaves the file as it is, and the error has the hint byHand.
func edit(home, command, byHand string, change func(text []byte) []byte) error {
	path := filepath.Join(home, policy.ConfigFile)
	data, _, err := readFile(path)
	if err != nil {
		return err
	}
	text, saved := textfile.Decode(data)
	if _, err := parse(path, text, nil); err != nil {
		return err
	}
	text = change(text)
	if _, err := parse(path, text, nil); err != nil {
		return wire.Errorf(wire.Usage, "%s can't edit the layout of %s", command, path).WithHint("%s", byHand)
	}
	if data, err = saved.Encoding.NewEncoder().Bytes(text); err == nil {
		err = replaceFile(path, slices.Concat(saved.BOM, data))
	}
	if err != nil {
		return wire.Errorf(wire.Usage, "%s can't be written: %v", path, err)
	}
	return nil
}

// setBrowserKey replaces a key's value, or adds the key in the style of the file's browser table: a section, dotted
// keys or an inline table.
func setBrowserKey(text []byte, key, value string) []byte {
	entries, _ := scan(text)
	splice := func(start, end int, format string, args ...any) []byte {
		return slices.Concat(text[:start], fmt.Appendf(nil, format, args...), text[end:])
	}
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name() == "browser."+key }); i >= 0 {
		return splice(entries[i].start, entries[i].end, "%q", value)
	}
	pair, newline := key+" = "+strconv.Quote(value), "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = slices.Concat(text, []byte(newline))
	}
	first := slices.IndexFunc(entries, func(e entry) bool { return e.path[0] == "browser" })
	if first < 0 {
		if len(text) > 0 {
			text = slices.Concat(text, []byte(newline))
		}
		return slices.Concat(text, []byte("[browser]"+newline+pair+newline))
	}
	e := entries[first]
	after := func(c byte) int { return e.keyStart + bytes.IndexByte(text[e.keyStart:], c) + 1 }
	switch {
	case e.kind == unstable.Table:
		return splice(after('\n'), after('\n'), "%s%s", pair, newline)
	case e.kind != unstable.InlineTable:
		return splice(e.keyStart, e.keyStart, "browser.%s%s", pair, newline)
	case first+1 < len(entries) && entries[first+1].path[0] == "browser":
		return splice(after('{'), after('{'), " %s,", pair)
	default:
		return splice(after('{'), after('{'), " %s ", pair)
	}
}

// replaceFile follows a symlink, because a config is often linked from a dotfiles repository.
func replaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, data, atomicfile.Options{Mode: 0o600, KeepMode: true, Sync: true})
}
