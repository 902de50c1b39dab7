package daemon

import (
	"context"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// emit sends the client an event that has passed --columns, and adds it to the trace.
func (e *execution) emit(event wire.Event) {
	e.trace.AddEvent(event)
	e.peer.emit(event)
}

// checkOutputs refuses a trace, video or report that may not be written, before the script does anything.
func (e *execution) checkOutputs(ctx context.Context) *wire.Error {
	var err error
	switch {
	case e.script.Video && e.columns != nil:
		err = wire.Errorf(wire.Usage, "--video can't be combined with --columns, because a video shows the page's text")
	case e.script.Video && !e.run.Policy().Tool("captureScreenshot", policy.Read).Allowed():
		err = wire.Errorf(wire.Denied, "--video needs captureScreenshot, which a rule in [tools] restricts").WithHint("See `run policy`.")
	case e.script.Trace != "":
		e.writeTrace, err = e.run.PrepareWrite(ctx, e.script.Trace, false)
	}
	for _, path := range e.script.Outputs {
		if err == nil {
			_, err = e.run.PrepareWrite(ctx, path, true)
		}
	}
	return wire.AsError(err, wire.Usage)
}

func (e *execution) startVideo() (stop func()) {
	if !e.script.Video {
		return func() {}
	}
	return e.run.RecordVideo(wire.FrameInterval, func(jpeg []byte) { e.peer.emit(wire.Event{Frame: jpeg}) })
}

// saveTrace writes the trace. If that fails, so does a run that had succeeded.
func (e *execution) saveTrace(ctx context.Context, result *wire.Result) {
	if e.trace == nil || e.script.TraceFailure && result.Error == nil {
		return
	}
	path, err := e.writeTrace(context.WithoutCancel(ctx), e.trace.HTML(*result, e.run.RedactText))
	switch failure := wire.AsError(err, wire.Usage); {
	case failure == nil:
		e.peer.emit(wire.Event{Trace: path})
	case result.Error == nil:
		result.Error = failure.WithEffect(result.Effect)
	default:
		e.peer.emit(wire.Event{Notice: "trace: it was not written: " + failure.Message})
	}
}
