package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"run-browser/internal/app/batch"
	"run-browser/internal/app/batch/input"
	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

// maxJobs is far more than one browser benefits from. It keeps a typo from exhausting the machine.
const maxJobs = 64

type batchFlags struct {
	work         batch.Batch
	input, shard string
	reading      input.Options
}

func addBatchFlags(flags *pflag.FlagSet) *batchFlags {
	f := &batchFlags{}
	flags.StringVar(&f.input, "input", "", "read the rows from `FILE`: CSV, TSV, JSON, JSON Lines or plain lines (args.value); - is stdin")
	flags.StringVar(&f.work.Out, "out", "", "write results to `FILE` (.jsonl, .csv or .tsv), not stdout")
	flags.IntVar(&f.work.Jobs, "jobs", 1, "run `N` rows at a time")
	flags.BoolVar(&f.work.Resume, "resume", false, "continue the batch in --out")
	flags.BoolVar(&f.work.RetryFailed, "retry-failed", false, "with --resume, also run failed rows that sent nothing")
	flags.BoolVar(&f.work.RetryActed, "retry-acted", false, "with --resume, also run failed rows that may have acted")
	flags.BoolVar(&f.work.Overwrite, "overwrite", false, "discard the results in --out, and run every row again")
	flags.StringVar(&f.shard, "shard", "", "run part `I/N` of the rows, with I counted from 0; N alone takes I from JOB_COMPLETION_INDEX")
	flags.StringVar(&f.reading.Format, "format", "", "read the input as `KIND`: csv, tsv, json, jsonl or list")
	flags.StringVar(&f.reading.Encoding, "encoding", "", "read the input in the encoding `NAME`, such as cp949")
	flags.StringVar(&f.reading.Delimiter, "delimiter", "", "split cells at `CHARACTER`, or at tab")
	flags.IntVar(&f.reading.HeaderLine, "header-line", 0, "take the column names from line `N`")
	flags.StringSliceVar(&f.reading.Header, "header", nil, "name the columns `A,B`, if the input has no header line")
	return f
}

func (f *batchFlags) check(flags *pflag.FlagSet) (err error) {
	work := &f.work
	switch {
	case flags.NArg() == 0 || f.input == "":
		return wire.Errorf(wire.Usage, "a batch needs a script file and --input").WithHint("run batch task.js --input rows.csv --out results.jsonl")
	case flags.Changed("space"):
		return wire.Errorf(wire.Usage, "a batch doesn't accept --space, because each row gets a new space").WithHint("For a login, call useLogin(site) in the script.")
	case work.Jobs < 1 || work.Jobs > maxJobs:
		return wire.Errorf(wire.Usage, "--jobs must be from 1 to %d", maxJobs)
	case flags.Changed("header-line") && f.reading.HeaderLine < 1:
		return wire.Errorf(wire.Usage, "--header-line counts from 1").WithHint("If no line names the columns, pass --header a,b.")
	case work.Resume && work.Overwrite:
		return wire.Errorf(wire.Usage, "give either --resume or --overwrite, not both")
	case work.Resume && (work.Out == "" || work.Out == "-"):
		return wire.Errorf(wire.Usage, "--resume needs the batch's --out")
	case (work.RetryFailed || work.RetryActed) && !work.Resume:
		return wire.Errorf(wire.Usage, "--retry-failed and --retry-acted need --resume")
	}
	if work.Shard, err = batch.ParseShard(f.shard, os.Getenv("JOB_COMPLETION_INDEX")); err != nil {
		return err
	}
	if work.Out == "" || work.Out == "-" {
		work.Out = ""
		return nil
	}
	work.Out, err = checkPath(work.Shard.Path(work.Out))
	return err
}

func (f *batchFlags) readRows() (*batch.Rows, error) {
	if f.input == "-" {
		return batch.ReadRows(os.Stdin, "stdin", f.reading)
	}
	path, err := checkPath(f.input)
	if err != nil {
		return nil, err
	}
	if path == f.work.Out {
		return nil, wire.Errorf(wire.Usage, "--input and --out are the same file").WithHint("Choose another --out.")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "the input can't be read: %v", err)
	}
	defer file.Close()
	return batch.ReadRows(file, f.input, f.reading)
}

func runBatch(ctx context.Context, args []string) error {
	flags := newFlags("batch")
	own, shared := addBatchFlags(flags), addScriptFlags(flags)
	flags.Lookup("space").Hidden = true
	if err := parseFlags(flags, args, 1); err != nil {
		return err
	}
	if err := own.check(flags); err != nil {
		return err
	}
	script, err := shared.parsed()
	if err != nil {
		return err
	}
	if script.Source, err = readScriptFile(flags.Arg(0)); err != nil {
		return err
	}
	work := &own.work
	width, _, _ := term.GetSize(int(os.Stderr.Fd())) // The width is 0 if stderr isn't a terminal.
	if work.Out == "" && term.IsTerminal(int(os.Stdout.Fd())) {
		width = 0 // The results would mix with the progress bar.
	} else if width == 0 && term.IsTerminal(int(os.Stderr.Fd())) {
		width = 80
	}
	work.Stdout, work.Report = report.Stdout, batch.NewReport(os.Stderr, width)
	own.reading.Note = func(line string) { work.Report.Note("%s", line) }
	if work.Rows, err = own.readRows(); err != nil {
		return err
	}
	defer work.Rows.Close()

	daemon, err := connect()
	if err != nil {
		return err
	}
	if err := batch.Check(ctx, daemon, script); err != nil {
		return err
	}
	work.RunRow = batch.OnDaemon(daemon, script, work.Rows, work.Report)
	return runRows(ctx, work)
}

func runRows(ctx context.Context, work *batch.Batch) error {
	defer context.AfterFunc(ctx, func() {
		work.Report.Note("Stopping when the rows that have acted are done. Press Ctrl-C again to stop immediately.")
	})()
	summary, err := work.Run(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(report.Stderr, &summary)
	if ctx.Err() != nil && summary.Left() > 0 {
		return report.Status(wire.Cancelled.Exit())
	}
	return report.Status(summary.Exit())
}
