// Package suite runs test files as the rows of a batch, each in a new space.
package suite

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"run-browser/internal/app/batch"
	"run-browser/internal/app/batch/input"
	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

// maxOutput is how many bytes are kept of what one test prints.
const maxOutput = 64 << 10

// Test is one test file, and then its result.
type Test struct {
	Path, Source string
	// Error is set beforehand if the file can't be read.
	Error *wire.Error

	ran    bool
	took   time.Duration
	output strings.Builder
	trace  string
}

// Suite describes the work to do.
type Suite struct {
	Tests []*Test
	// Script has the flags that apply to each test.
	Script wire.Script
	Jobs   int
	// Traces is the folder for the traces of failed tests. If it is empty, none are made.
	Traces string
	Report *batch.Report

	started time.Time
	took    time.Duration
}

// Run runs the tests, and returns the exit status.
func (s *Suite) Run(ctx context.Context, daemon *client.Client) (int, error) {
	rows, err := batch.ReadRows(strings.NewReader(strings.Repeat("{}\n", len(s.Tests))), "tests", input.Options{Format: "jsonl"})
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	// The same tests form the same group again, so that they can use an approval that the user has given meanwhile.
	sources := sha256.New()
	for _, test := range s.Tests {
		fmt.Fprintf(sources, "%q", test.Source)
	}
	script, traces := s.Script, s.tracePaths()
	script.Space, script.Throwaway, script.AwaitAck, script.TraceFailure = "", true, true, true
	script.Group = fmt.Sprintf("test-%x", sources.Sum(nil)[:16])
	work := batch.Batch{Rows: rows, Shard: batch.Shard{Count: 1}, Jobs: s.Jobs, Stdout: io.Discard, Report: s.Report, Quiet: true}
	work.RunRow = func(ctx context.Context, row int, _ json.RawMessage, acting func()) batch.Outcome {
		test, own := s.Tests[row-1], script
		own.Source, own.Name, own.Trace = test.Source, test.Path, traces[row-1]
		outcome := test.run(ctx, daemon, own, acting)
		if test.ran = ctx.Err() == nil; test.ran {
			s.Report.Note("%s", test)
		}
		return outcome
	}
	s.started = time.Now()
	summary, err := work.Run(ctx)
	s.took = time.Since(s.started)
	counts := fmt.Sprintf("%d passed, %d failed", summary.OK, summary.Failed)
	if summary.Left() > 0 {
		counts += fmt.Sprintf(", %d not run", summary.Left())
	}
	s.Report.Note("%s (%.1f s)", counts, s.took.Seconds())
	if ctx.Err() != nil && summary.Left() > 0 {
		return wire.Cancelled.Exit(), err
	}
	return summary.Exit(), err
}

// tracePaths returns a different file for each test, named after its path.
func (s *Suite) tracePaths() []string {
	paths, used := make([]string, len(s.Tests)), map[string]int{}
	if s.Traces == "" {
		return paths
	}
	for i, test := range s.Tests {
		name := strings.TrimSuffix(strings.TrimSuffix(test.Path, ".js"), ".test")
		name = strings.TrimLeft(strings.ReplaceAll(name, "/", "-"), ".-")
		folded := strings.ToLower(name)
		if used[folded]++; used[folded] > 1 {
			name += fmt.Sprintf(".%d", used[folded])
		}
		paths[i] = filepath.Join(s.Traces, name+".trace.html")
	}
	return paths
}

func (t *Test) run(ctx context.Context, daemon *client.Client, script wire.Script, acting func()) batch.Outcome {
	if t.Error != nil {
		// The fault is in this file, so it must not stop the batch as a bad config would.
		t.Error = wire.Errorf(wire.ScriptError, "%s", t.Error.Message)
		return batch.Outcome{Error: t.Error}
	}
	started := time.Now()
	result := daemon.Run(ctx, script, func(event wire.Event) {
		switch {
		case event.Acting:
			acting()
		case event.Trace != "":
			t.trace = script.Trace
		case event.Notice != "":
			event.Output = event.Notice + "\n"
		}
		t.output.WriteString(event.Output[:min(len(event.Output), maxOutput-t.output.Len())])
	})
	t.took, t.Error = time.Since(started), report.Brief(result.Error)
	return batch.Outcome{Error: t.Error, Effect: result.Effect}
}

// String returns a line for a test that has passed. For one that has failed, it adds the output, the error and the trace.
func (t *Test) String() string {
	if t.Error == nil {
		return fmt.Sprintf("ok    %s (%.1f s)", t.Path, t.took.Seconds())
	}
	const shownOutput = 2000
	details := strings.TrimSuffix(t.output.String(), "\n")
	if len(details) > shownOutput {
		details = "…" + strings.ToValidUTF8(details[len(details)-shownOutput:], "")
	}
	details = strings.TrimPrefix(details+"\n"+t.failure(), "\n")
	return fmt.Sprintf("FAIL  %s (%.1f s)\n      %s", t.Path, t.took.Seconds(), strings.ReplaceAll(details, "\n", "\n      "))
}

func (t *Test) failure() string {
	if t.trace == "" {
		return report.Text(t.Error)
	}
	return report.Text(t.Error) + "\ntrace: " + t.trace
}
