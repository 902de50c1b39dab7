package sandbox

import "context"

// exclusiveAccess lets one call have a space to itself while all other calls on it wait.
// It is used to change the space's logins, to sign in and to borrow a tab.
type exclusiveAccess struct {
	taken bool
	// generation counts how often it has been taken.
	generation int
}

// exclusiveKey is the context key of the space to which a call has exclusive access.
type exclusiveKey struct{}

// isExclusiveTo reports whether the call that ctx belongs to has the space to itself.
func (sp *space) isExclusiveTo(ctx context.Context) bool { return ctx.Value(exclusiveKey{}) == sp }

// acquireExclusive waits for exclusive access, and returns a context that carries it. Calls may be nested.
func (sp *space) acquireExclusive(ctx context.Context) (_ context.Context, release func(), err error) {
	if sp.isExclusiveTo(ctx) {
		return ctx, func() {}, nil
	}
	access := &sp.exclusive
	err = sp.await(ctx, func() bool {
		if access.taken {
			return false
		}
		access.taken = true
		access.generation++
		return true
	})
	if err != nil {
		return nil, nil, err
	}
	return context.WithValue(ctx, exclusiveKey{}, sp), func() {
		defer sp.sandbox.lock()()
		access.taken = false
		sp.broadcastLocked()
	}, nil
}

// exclusively runs work while every other call on the space waits.
func (sp *space) exclusively(ctx context.Context, work func(context.Context) error) error {
	ctx, release, err := sp.acquireExclusive(ctx)
	if err != nil {
		return err
	}
	defer release()
	return work(ctx)
}

// awaitAccess waits until no other call has exclusive access. A decision made after it
// remains valid for as long as sp.exclusive.generation equals the result.
func (sp *space) awaitAccess(ctx context.Context) (generation int, err error) {
	own := sp.isExclusiveTo(ctx)
	err = sp.await(ctx, func() bool {
		generation = sp.exclusive.generation
		return own || !sp.exclusive.taken
	})
	return generation, err
}
