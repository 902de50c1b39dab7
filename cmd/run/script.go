package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"run-browser/internal/app/cli"
	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/app/video"
	"run-browser/internal/wire"
)

func runScript(ctx context.Context, args []string) error {
	// Look for --json before parsing, so that a bad flag is reported as JSON too.
	out := &output{json: slices.Contains(args, "--json"), Notices: []string{}}
	flags := newFlags("run")
	flags.Usage = func() { fmt.Fprint(report.Stdout, usage(flags)) }
	flags.StringP("eval", "e", "", "run `CODE`")
	shared := addScriptFlags(flags)
	flags.BoolVar(&out.json, "json", out.json, "print one object: {ok, value, output, notices, error}")
	tracePath := flags.String("trace", "", "write a report of each step to `FILE.html`")
	videoPath := flags.String("video", "", "record the run to `FILE`, which ends in .mp4, .webm or .gif (needs ffmpeg)")
	showVersion := flags.Bool("version", false, "print the version")
	if err := parseFlags(flags, args, 1); err != nil {
		return out.fail(err)
	}
	if *showVersion {
		fmt.Fprintln(report.Stdout, "run", cli.Version())
		return nil
	}
	script, err := shared.parsed()
	if err != nil {
		return out.fail(err)
	}
	if script.Source, err = scriptSource(flags); err != nil {
		return out.fail(err)
	}
	daemon, err := connect()
	if err != nil {
		return out.fail(err)
	}
	if flags.Changed("trace") {
		if script.Trace, script.Name = *tracePath, flags.Arg(0); !strings.EqualFold(filepath.Ext(script.Trace), ".html") {
			return out.fail(wire.Errorf(wire.Usage, "--trace needs a file name that ends in .html").WithHint("Write --trace trace.html."))
		}
	}
	if flags.Changed("video") {
		return out.finish(runWithVideo(ctx, daemon, script, *videoPath, out))
	}
	return out.finish(daemon.Run(ctx, script, out.event))
}

// runWithVideo starts ffmpeg here and not in the daemon, which must never run a program that its caller chooses.
func runWithVideo(ctx context.Context, daemon *client.Client, script wire.Script, path string, out *output) wire.Result {
	encoder, err := video.New(path)
	if err != nil {
		return wire.Result{Error: wire.AsError(err, wire.Usage)}
	}
	script.Video, script.Outputs = true, []string{path}
	result := daemon.Run(ctx, script, func(event wire.Event) {
		if event.Frame != nil {
			encoder.Show(event.Frame)
		}
		out.event(event)
	})
	switch saved, err := encoder.Close(); {
	case err != nil && result.Error == nil:
		result.Error = wire.AsError(err, wire.Usage).WithEffect(result.Effect)
	case err != nil:
		out.event(wire.Event{Notice: "video: " + wire.AsError(err, wire.Usage).Message})
	case saved != "":
		out.event(wire.Event{Notice: "video: " + saved})
	case result.Error == nil:
		out.event(wire.Event{Notice: "video: none was written, because the run showed no page"})
	}
	return result
}

func scriptSource(flags *pflag.FlagSet) (string, error) {
	code := flags.Lookup("eval")
	switch {
	case code.Changed && flags.NArg() > 0:
		return "", wire.Errorf(wire.Usage, "give either -e CODE or a file, not both")
	case code.Changed:
		return readSource(strings.NewReader(code.Value.String()))
	case flags.NArg() > 0 && flags.Arg(0) != "-":
		return readScriptFile(flags.Arg(0))
	case flags.NArg() == 0 && term.IsTerminal(int(os.Stdin.Fd())):
		fmt.Fprint(report.Stderr, usage(flags))
		return "", report.Status(wire.Usage.Exit())
	}
	return readSource(os.Stdin)
}

// output prints a run's events as they arrive, or collects them for --json.
type output struct {
	json bool

	OK      bool            `json:"ok"`
	Value   json.RawMessage `json:"value"`
	Output  gathered        `json:"output"`
	Notices []string        `json:"notices"`
	Error   *wire.Error     `json:"error"`
}

type gathered []byte

func (g gathered) MarshalText() ([]byte, error) { return g, nil }

func (o *output) event(event wire.Event) {
	if event.Trace != "" {
		event.Notice = "trace: " + event.Trace
	}
	switch {
	case o.json && event.Notice != "":
		o.Notices = append(o.Notices, event.Notice)
	case o.json:
		o.Output = append(o.Output, event.Output...)
	case event.Notice != "":
		fmt.Fprintln(report.Stderr, event.Notice)
	case event.Output != "":
		fmt.Fprint(report.Stdout, event.Output)
	}
}

func (o *output) fail(err error) error {
	if _, said := err.(report.Status); said || !o.json { //nolint:errorlint // A Status is never wrapped.
		return err
	}
	return o.finish(wire.Result{Error: wire.AsError(err, wire.Usage)})
}

func (o *output) finish(result wire.Result) error {
	if !o.json {
		if result.Error != nil {
			return result.Error
		}
		if result.Value != nil {
			fmt.Fprintf(report.Stdout, "%s\n", result.Value)
		}
		return nil
	}
	o.OK, o.Value, o.Error = result.Error == nil, result.Value, report.Brief(result.Error)
	if err := report.JSON(report.Stdout, o); err != nil || o.OK {
		return err
	}
	return report.Status(o.Error.Code.Exit())
}
