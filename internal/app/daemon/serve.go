package daemon

import (
	"context"
	"net"
	"time"

	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
)

// operation answers a request that isn't a script.
type operation func(d *daemon, ctx context.Context, request wire.Request) (any, error)

var operations = map[wire.Op]operation{
	wire.OpStop:        (*daemon).stopAll,
	wire.OpSpaces:      (*daemon).spaces,
	wire.OpStates:      (*daemon).states,
	wire.OpRemoveState: (*daemon).removeState,
	wire.OpControl:     (*daemon).control,
	wire.OpSaveTool:    (*daemon).saveTool,
	wire.OpDoctor:      (*daemon).doctor,
	wire.OpPanel:       (*daemon).panelLink,
	wire.OpVault:       (*daemon).vault,
	wire.OpRecall:      (*daemon).recall,
	wire.OpAsks:        (*daemon).asks,
	wire.OpAnswer:      (*daemon).answer,
	wire.OpReviews:     (*daemon).reviews,
	wire.OpGrants:      (*daemon).grants,
	wire.OpWithdraw:    (*daemon).withdraw,
	wire.OpPreflight:   (*daemon).preflight,
	wire.OpPolicy:      (*daemon).policy,
}

// peer is a connected client.
type peer struct {
	socket net.Conn
	conn   *wire.Conn
	acks   chan struct{}
	lines  chan string
}

// emit sends an event, or drops it if the client has disconnected.
func (p *peer) emit(event wire.Event) { _ = p.conn.Send(event) }

func (d *daemon) serve(socket net.Conn) {
	defer socket.Close()
	p := &peer{socket: socket, conn: wire.NewConn(socket, socket), acks: make(chan struct{}, 1), lines: make(chan string, 1)}
	var request wire.Request
	stopWaiting := context.AfterFunc(d.current, func() { _ = socket.SetReadDeadline(time.Now()) })
	if err := p.conn.Receive(&request); !stopWaiting() || err != nil {
		return
	}
	if request.Op != wire.OpStop && d.outdated(request.Build) {
		d.stopListening()
	}
	if !d.enter() {
		p.emit(wire.Event{Outdated: true})
		return
	}
	defer d.leave()
	p.emit(wire.Event{Taken: true})

	ctx, cancel := context.WithCancelCause(d.running)
	defer cancel(nil)
	go p.listen(cancel)
	defer p.limitWritesAfter(ctx)()
	if request.Op == wire.OpScript && request.Script != nil {
		d.runScript(ctx, p, request)
		return
	}
	result := d.operate(ctx, request)
	p.emit(wire.Event{Result: &result})
}

// outdated reports whether the daemon must make way for a client's build. It also must when its own executable has
// been removed or replaced, because it starts its workers from that file.
func (d *daemon) outdated(clientBuild string) bool {
	onDisk, _ := endpoint.Build(d.options.Executable)
	return clientBuild != d.build || onDisk != d.build
}

// listen reads the client's follow-up messages, and cancels the request when the client disconnects for any reason.
func (p *peer) listen(cancel context.CancelCauseFunc) {
	defer cancel(wire.Errorf(wire.Cancelled, "the script was cancelled"))
	for {
		var followup wire.Followup
		if p.conn.Receive(&followup) != nil {
			return
		}
		if followup.Ack {
			offer(p.acks, struct{}{})
		} else {
			offer(p.lines, followup.Line)
		}
	}
}

func offer[T any](to chan T, value T) {
	select {
	case to <- value:
	default:
	}
}

// limitWritesAfter sets a write deadline once ctx ends, so that a client that has stopped reading can't keep a run
// alive.
func (p *peer) limitWritesAfter(ctx context.Context) (stop func() bool) {
	const grace = 5 * time.Second
	return context.AfterFunc(ctx, func() { _ = p.socket.SetWriteDeadline(time.Now().Add(grace)) })
}

func (d *daemon) operate(ctx context.Context, request wire.Request) wire.Result {
	operate := operations[request.Op]
	if operate == nil {
		return wire.Result{Error: wire.Errorf(wire.Usage, "the daemon has no operation %q", request.Op)}
	}
	value, err := operate(d, ctx, request)
	if err != nil {
		return wire.Result{Error: wire.AsError(err, wire.Usage)}
	}
	encoded, err := wire.Marshal(value)
	return wire.Result{Value: encoded, Error: wire.AsError(err, wire.Usage)}
}
