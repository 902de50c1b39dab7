package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"run-browser/internal/wire"
)

// scriptFlags are the flags shared by every command that runs scripts. They can only restrict a script.
type scriptFlags struct {
	script wire.Script
	args   []string
	flags  *pflag.FlagSet
}

func addScriptFlags(flags *pflag.FlagSet) *scriptFlags {
	f := &scriptFlags{flags: flags}
	flags.StringVar(&f.script.Space, "space", "", "start in the space `NAME` (also RUN_SPACE)")
	flags.StringArrayVar(&f.args, "arg", nil, "pass `KEY=VALUE` to the script as args.KEY")
	flags.Float64Var(&f.script.Timeout, "timeout", wire.DefaultTimeout, "stop the script after `SECONDS`")
	flags.BoolVar(&f.script.ReadOnly, "read-only", false, "refuse input, requests that write, and code that changes a page")
	flags.StringArrayVar(&f.script.Allow, "allow", nil, "allow only `HOST` (repeatable); a named space keeps this limit")
	flags.StringSliceVar(&f.script.Columns, "columns", nil, "print only the keys `A,B` of the returned objects, and no other page text")
	flags.BoolVar(&f.script.Gate, "gate", false, "run the script only if the checks of run preflight pass")
	flags.StringVar(&f.script.ExpectBrowser, "expect-browser", "", "like --gate, and also require the browser to have this `ID`")
	return f
}

// parsed returns the script that the flags describe, without its source.
func (f *scriptFlags) parsed() (script wire.Script, err error) {
	const day = 24 * 60 * 60
	script = f.script
	if !(script.Timeout > 0 && script.Timeout <= day) {
		return script, wire.Errorf(wire.Usage, "--timeout must be more than 0 and at most %d seconds", day)
	}
	// An unset shell variable must not turn a limit off.
	if f.flags.Changed("expect-browser") && script.ExpectBrowser == "" {
		return script, wire.Errorf(wire.Usage, "--expect-browser is empty").WithHint("Give the browser_id that `run preflight` prints.")
	}
	var columns []string
	for _, name := range script.Columns {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	if script.Columns = columns; f.flags.Changed("columns") && columns == nil {
		return script, wire.Errorf(wire.Usage, "--columns names no column").WithHint("Write --columns name,price.")
	}
	if script.Space == "" {
		script.Space = os.Getenv("RUN_SPACE")
	}
	args := map[string]string{}
	for _, arg := range f.args {
		key, value, found := strings.Cut(arg, "=")
		if !found || key == "" {
			return script, wire.Errorf(wire.Usage, "--arg %q is not KEY=VALUE", arg)
		}
		args[key] = value
	}
	script.Args, err = wire.Marshal(args)
	return script, err
}
