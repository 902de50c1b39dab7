package daemon

import (
	"sync/atomic"
	"time"

	"run-browser/internal/wire"
)

// cleanupGrace is how long after its time limit a run may take to clean up before its client gets an answer anyway.
// Some cleanup must not be skipped and needs the browser, so the run keeps its space until it has really ended.
const cleanupGrace = 1200 * time.Millisecond

// progress is what is known of a script at the moment that it becomes overdue.
type progress struct {
	acted  atomic.Bool
	result atomic.Pointer[wire.Result]
	timer  *time.Timer
}

// answerWhenOverdue sends the client a final result soon after the time limit, unless answer is called first.
func (e *execution) answerWhenOverdue(timeout time.Duration) {
	p := &e.progress
	p.acted.Store(false)
	p.result.Store(nil)
	p.timer = time.AfterFunc(e.run.TimeLeft()+cleanupGrace, func() {
		result := wire.Result{Effect: wire.None}
		if finished := p.result.Load(); finished != nil {
			result = *finished
		} else {
			if p.acted.Load() {
				result.Effect = wire.Unknown
			}
			result.Error = e.timedOut(timeout).WithEffect(result.Effect)
			e.blameStalledBrowser(result.Error)
		}
		result.Ended = true
		e.peer.emit(wire.Event{Result: &result})
	})
}

// answer sends the client the result of a script.
func (e *execution) answer(result wire.Result) {
	if timer := e.progress.timer; timer != nil {
		timer.Stop()
	}
	e.peer.emit(wire.Event{Result: &result})
}

// blameStalledBrowser replaces the hint of a timeout if the browser has stopped answering, since the usual advice
// to wait longer or to reload would not help.
func (e *execution) blameStalledBrowser(failure *wire.Error) {
	if stalled := e.run.StalledBrowser(); stalled != nil {
		failure.Hint = "It seems that " + stalled.Message + ". " + stalled.Hint
	}
}
