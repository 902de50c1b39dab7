// Package repl runs lines of a script one at a time, in a worker that keeps
// their variables.
package repl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

const guide = `Type JavaScript; await works. help() lists the helpers, and Tab completes them.
Ctrl-C discards the line or stops it. Ctrl-D or .exit quits.`

// Options configure a REPL.
type Options struct {
	Daemon *client.Client
	// Script contains the flags that apply to every line.
	Script wire.Script
	// Names are the names that Tab completes.
	Names []string
	// History is the path of the file that stores typed lines.
	History string
}

type repl struct {
	Options
	out, errors io.Writer
	readLine    func(prompt string) (string, error)
	// onInterrupt sets the function that Ctrl-C calls. Passing nil removes it.
	onInterrupt func(func())
	// session is nil until a line needs a worker.
	session *client.Session
}

// Run reads and runs lines until the input or ctx ends. A line's error doesn't end it.
func Run(ctx context.Context, options Options) error {
	r := &repl{Options: options, out: report.Stdout, errors: report.Stderr}
	r.Script.Interactive = true
	defer r.hangUp()
	if result := r.evaluate(ctx, "undefined"); result.Ended && result.Error != nil {
		return result.Error
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		r.readLine, r.onInterrupt = pipedLines(ctx, os.Stdin), func(func()) {}
		return r.loop(ctx)
	}

	history, err := openHistory(r.History)
	if err != nil {
		fmt.Fprintf(r.errors, "Lines won't be saved: %v.\n", err)
	}
	defer history.file.Close()
	editor, err := openEditor(ctx, os.Stdin, os.Stdout, history, r.Names)
	if err != nil {
		return err
	}
	defer editor.restore()
	r.readLine, r.onInterrupt, r.out = editor.readLine, editor.keys.onInterrupt, report.Escaping(editor)
	if isTerminal(os.Stderr) {
		r.errors = r.out
	}
	fmt.Fprintln(r.out, guide)
	return r.loop(ctx)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (r *repl) loop(ctx context.Context) error {
	// pending is source that needs more lines.
	pending := ""
	for {
		prompt := "> "
		if pending != "" {
			prompt = "... "
		}
		line, err := r.readLine(prompt)
		switch command := strings.TrimSpace(line); {
		case ctx.Err() != nil:
			return report.Status(wire.Cancelled.Exit())
		case errors.Is(err, errInterrupted):
			pending = ""
		case errors.Is(err, io.EOF) && pending != "":
			return wire.Errorf(wire.ScriptError, "the input ended in the middle of a statement, which was not run")
		case errors.Is(err, io.EOF) || command == ".exit":
			return nil
		case err != nil:
			return err
		case command == ".help":
			fmt.Fprintln(r.out, guide)
		case pending != "" || command != "":
			if pending += line + "\n"; r.run(ctx, pending) {
				pending = ""
			}
		}
	}
}

// run prints the source's result, or reports that the source isn't complete.
func (r *repl) run(ctx context.Context, source string) (complete bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.onInterrupt(cancel)
	result := r.evaluate(ctx, source)
	r.onInterrupt(nil)
	switch {
	case result.Incomplete:
		return false
	case result.Error != nil:
		fmt.Fprintln(r.errors, report.Text(result.Error))
	case result.Value != nil:
		fmt.Fprintln(r.out, shown(result.Value))
	}
	if result.Ended || ctx.Err() != nil {
		r.hangUp()
		fmt.Fprintln(r.errors, "The variables are gone, and the next line is back in the starting space. Named spaces keep their tabs.")
	}
	return true
}

func (r *repl) evaluate(ctx context.Context, source string) (result wire.Result) {
	if r.session != nil {
		return r.session.Line(ctx, source, r.show)
	}
	script := r.Script
	script.Source = source
	r.session, result = r.Daemon.Open(ctx, script, r.show)
	return result
}

func (r *repl) hangUp() {
	if r.session != nil {
		r.session.Close()
		r.session = nil
	}
}

func (r *repl) show(event wire.Event) {
	if event.Notice != "" {
		fmt.Fprintln(r.errors, event.Notice)
	} else if event.Output != "" {
		fmt.Fprint(r.out, event.Output)
	}
}

// pipedLines returns a function that reads lines without a prompt. It reports EOF when ctx ends.
func pipedLines(ctx context.Context, in io.Reader) func(string) (string, error) {
	lines, scanner := make(chan string), bufio.NewScanner(in)
	scanner.Buffer(nil, wire.MaxSource)
	go func() {
		defer close(lines)
		for scanner.Scan() {
			lines <- scanner.Text()
		}
	}()
	return func(string) (string, error) {
		select {
		case line, ok := <-lines:
			if ok {
				return line, nil
			}
			if err := scanner.Err(); err != nil {
				return "", err
			}
		case <-ctx.Done():
		}
		return "", io.EOF
	}
}
