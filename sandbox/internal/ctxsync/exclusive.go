package ctxsync

import "context"

// Exclusive lets one call have something to itself while all other calls on it wait. The call is identified by its
// context. Cond must be set before the first use, and its lock guards the state.
type Exclusive struct {
	Cond       *Cond
	taken      bool
	generation int
}

// exclusiveKey is the context key of the Exclusive that a call has acquired.
type exclusiveKey struct{}

// BelongsTo reports whether the call of that context has exclusive access.
func (e *Exclusive) BelongsTo(ctx context.Context) bool { return ctx.Value(exclusiveKey{}) == e }

// TakenLocked reports whether any call has exclusive access.
func (e *Exclusive) TakenLocked() bool { return e.taken }

// GenerationLocked returns how often exclusive access has been taken.
func (e *Exclusive) GenerationLocked() int { return e.generation }

// Acquire waits for exclusive access, and returns a context that carries it. Calls may be nested.
func (e *Exclusive) Acquire(ctx context.Context) (_ context.Context, release func(), err error) {
	if e.BelongsTo(ctx) {
		return ctx, func() {}, nil
	}
	err = e.Cond.Await(ctx, func() bool {
		if e.taken {
			return false
		}
		e.taken = true
		e.generation++
		return true
	})
	if err != nil {
		return nil, nil, err
	}
	return context.WithValue(ctx, exclusiveKey{}, e), e.release, nil
}

func (e *Exclusive) release() {
	e.Cond.L.Lock()
	defer e.Cond.L.Unlock()
	e.taken = false
	e.Cond.BroadcastLocked()
}

// Do runs work while every other call waits.
func (e *Exclusive) Do(ctx context.Context, work func(context.Context) error) error {
	ctx, release, err := e.Acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	return work(ctx)
}

// AwaitTurn waits until no other call has exclusive access. A decision made after it
// remains valid for as long as GenerationLocked returns the same number.
func (e *Exclusive) AwaitTurn(ctx context.Context) (generation int, err error) {
	own := e.BelongsTo(ctx)
	err = e.Cond.Await(ctx, func() bool {
		generation = e.generation
		return own || !e.taken
	})
	return generation, err
}

// CheckAndChange runs check once no other call has exclusive access, and then change under the lock. If exclusive access
// was taken in between, it checks again.
func (e *Exclusive) CheckAndChange(ctx context.Context, check, change func() error) error {
	for {
		generation, err := e.AwaitTurn(ctx)
		if err == nil {
			err = check()
		}
		if err != nil {
			return err
		}
		e.Cond.L.Lock()
		if e.generation == generation {
			defer e.Cond.L.Unlock()
			return change()
		}
		e.Cond.L.Unlock()
	}
}
