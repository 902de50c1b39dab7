package batch

import (
	"context"
	"encoding/json"
	"strings"

	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// Check looks for problems that would make every row fail: in the script's syntax, its flags or the config.
func Check(ctx context.Context, daemon *client.Client, script wire.Script) error {
	script.Throwaway, script.CheckOnly = true, true
	if failure := daemon.Run(ctx, script, func(wire.Event) {}).Error; failure != nil {
		return failure
	}
	return nil
}

// OnDaemon returns a RunRow that runs the script in a new space. The script's own Args are the defaults for each row's.
func OnDaemon(daemon *client.Client, script wire.Script, rows *Rows, log *Report) RunRow {
	script.Space, script.Throwaway, script.AwaitAck, script.Group = "", true, true, group(script.Source, rows)
	return func(ctx context.Context, row int, args json.RawMessage, acting func()) Outcome {
		run := script
		run.Args = withDefaults(args, script.Args)
		ended := daemon.Run(ctx, run, func(event wire.Event) {
			if event.Acting {
				acting()
			}
			for line := range strings.Lines(event.Output + event.Notice) {
				log.Note("row %d: %s", row, plain.Line(line, plain.NoLimit))
			}
		})
		return Outcome{Value: ended.Value, Error: report.Brief(ended.Error), Effect: ended.Effect}
	}
}

// withDefaults adds to args, a compact JSON object, the keys of defaults that it lacks.
func withDefaults(args, defaults json.RawMessage) json.RawMessage {
	var given, missing map[string]json.RawMessage
	if json.Unmarshal(defaults, &missing) != nil || len(missing) == 0 || json.Unmarshal(args, &given) != nil {
		return args
	}
	if len(given) == 0 {
		return defaults
	}
	for key := range given {
		delete(missing, key)
	}
	added, err := wire.Marshal(missing)
	if err != nil || len(missing) == 0 {
		return args
	}
	return json.RawMessage(string(args[:len(args)-1]) + "," + string(added[1:]))
}
