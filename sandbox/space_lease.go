package sandbox

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Existence says whether a space must, may or must not exist yet.
type Existence int

// The ways to choose a space.
const (
	UseOrCreate Existence = iota
	MustExist
	MustBeNew
)

// acquireSpace returns the run's space, ready for use. It waits for the lease if the run doesn't have it yet.
func (r *Run) acquireSpace(ctx context.Context) (*space, error) {
	sp, err := r.acquireWithoutRestoring(ctx)
	if err != nil || r.observes != nil {
		return sp, err
	}
	return sp, r.restore(ctx, sp)
}

// acquireWithoutRestoring is acquireSpace, except that the tabs of a lost space stay closed.
func (r *Run) acquireWithoutRestoring(ctx context.Context) (*space, error) {
	if r.observes != nil {
		return r.observes, nil
	}
	sp, err := r.acquireLease(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.refreshLogins(ctx, sp); err != nil {
		return nil, err
	}
	return sp, nil
}

func (r *Run) acquireLease(ctx context.Context) (*space, error) {
	if err := r.switching.Acquire(ctx); err != nil {
		return nil, err
	}
	defer r.switching.Release()
	unlock := r.lock()
	sp, next := r.space, r.next
	leased := sp != nil && sp.leaseholder == r
	unlock()
	if leased {
		return sp, nil
	}
	return r.waitForLease(ctx, next, UseOrCreate)
}

// UseSpace switches the run to a space, once the runs ahead of it have released that space.
func (r *Run) UseSpace(ctx context.Context, key SpaceKey, existence Existence) (wire.Space, error) {
	if r.inSiteTool() {
		return r.currentSpaceInfo(ctx)
	}
	if err := r.switching.Acquire(ctx); err != nil {
		return wire.Space{}, err
	}
	defer r.switching.Release()
	sp, err := r.waitForLease(ctx, &key, existence)
	if err != nil {
		return wire.Space{}, err
	}
	defer r.lock()()
	r.next = &SpaceKey{Name: sp.name}
	return sp.infoLocked(), nil
}

// waitForLease queues for a space, or for the run's throwaway space if key is nil. A run has no lease while it is
// queued, so two runs can never wait for each other.
func (r *Run) waitForLease(ctx context.Context, key *SpaceKey, existence Existence) (*space, error) {
	for {
		unlock := r.lock()
		sp, err := r.resolveSpaceLocked(key, existence)
		if err == nil && sp.takeover != nil {
			err = sp.errUserInControlLocked()
		}
		if err != nil || sp.leaseholder == r {
			unlock()
			return sp, err
		}
		r.releaseSpaceLocked()
		r.space = sp
		sp.waiting = append(sp.waiting, r)
		unlock()

		err = sp.await(ctx, func() bool { return sp.ended || sp.takeover != nil || sp.leaseholder == nil && sp.waiting[0] == r })
		unlock = r.lock()
		sp.waiting = without(sp.waiting, r)
		sp.broadcastLocked()
		granted := err == nil && !sp.ended && sp.takeover == nil
		if granted {
			r.grantLeaseLocked(sp)
		}
		unlock()
		if err != nil {
			return nil, err
		}
		if granted {
			sp.detectBrowserLoss(ctx)
			sp.applyPolicy(ctx)
			return sp, nil
		}
	}
}

func (r *Run) resolveSpaceLocked(key *SpaceKey, existence Existence) (sp *space, err error) {
	s := r.sandbox
	if key == nil {
		if r.throwaway == nil || r.throwaway.ended {
			r.throwaway, err = s.addSpaceLocked("run-"+strings.ToLower(rand.Text()[:8]), true)
		}
		return r.throwaway, err
	}
	sp = s.findSpaceLocked(*key)
	switch {
	case sp != nil && existence == MustBeNew:
		return nil, wire.Errorf(wire.BadArgument, "space %v exists already", *key).WithHint("Use it with useOrCreateTaskSpace, or choose another name.")
	case sp != nil:
		return sp, nil
	case existence == MustExist || key.ID != 0:
		var names []string
		for _, other := range s.spaces {
			names = append(names, other.name)
		}
		return nil, wire.Errorf(wire.NotFound, "there is no space %v", *key).
			WithHint("Spaces: [%s]. useOrCreateTaskSpace(name) creates one.", plain.Line(strings.Join(names, ", "), 300))
	}
	return s.addSpaceLocked(key.Name, false)
}

// grantLeaseLocked applies the run's policy to the space. The run's --allow list stays on the space until it ends.
func (r *Run) grantLeaseLocked(sp *space) {
	sp.leaseholder = r
	r.bindToLocked(sp)
	for _, limit := range r.limits {
		same := func(other policy.HostList) bool { return slices.Equal(other.Patterns, limit.Patterns) }
		if !sp.throwaway && !slices.ContainsFunc(sp.limits, same) {
			limit.Label += ", which stays on space " + SpaceKey{Name: sp.name}.String() + " until it ends"
			sp.limits = append(sp.limits, limit)
			sp.saveBeforeReplyLocked()
		}
	}
	r.inheritAllowlistLocked(sp)
	sp.policy, sp.requester = r.policyInLocked(sp), r.requesterLocked(sp)
	for _, waiting := range sp.notices {
		r.notices.Add(waiting)
	}
	sp.notices, sp.network.refused, sp.network.audited = nil, nil, audit.Budget{}
	r.announceMocksLocked(sp)
}

func (r *Run) releaseSpaceLocked() {
	if sp := r.space; sp != nil && sp.leaseholder == r {
		sp.leaseholder, sp.lastUsed, sp.downloads.Expected = nil, time.Now(), false
		if sp.lost != nil {
			sp.lost.runAtLoss = nil
		}
		sp.broadcastLocked()
	}
}

// Yield lets others use the run's space until the run next needs it.
func (r *Run) Yield() {
	defer r.lock()()
	r.releaseSpaceLocked()
}

// Queued returns the name of the space that the run is waiting for, or "".
func (r *Run) Queued() string {
	defer r.lock()()
	if r.space != nil && slices.Contains(r.space.waiting, r) {
		return r.space.name
	}
	return ""
}

// Spaces describes the spaces that the run could use.
func (r *Run) Spaces() []wire.Space {
	defer r.lock()()
	list := []wire.Space{}
	for _, sp := range r.sandbox.spaces {
		if !sp.throwaway {
			list = append(list, sp.infoLocked())
		}
	}
	return list
}

// CompleteSpace ends a space, or leaves it to the user, once the runs ahead of this one have released it.
func (r *Run) CompleteSpace(ctx context.Context, key SpaceKey, keep bool) error {
	if err := r.switching.Acquire(ctx); err != nil {
		return err
	}
	defer r.switching.Release()
	sp, err := r.waitForLease(ctx, &key, MustExist)
	if err != nil {
		return err
	}
	if keep {
		return r.handLeasedToUser(sp, &takeover{ownership: wire.UserOwned}, "left to the user")
	}
	unlock := r.lock()
	if sp.takeover != nil {
		defer unlock()
		return sp.errUserInControlLocked()
	}
	r.releaseSpaceLocked()
	r.space = nil
	wait := sp.endLocked()
	unlock()
	wait(ctx)
	sp.awaitSaved()
	return nil
}
