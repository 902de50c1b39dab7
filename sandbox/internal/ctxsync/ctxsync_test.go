package ctxsync

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestHowAWaitEnds(t *testing.T) {
	const never = time.Hour
	for name, test := range map[string]struct {
		broadcast, cancel time.Duration
		inTime, failed    bool
	}{
		"a broadcast": {broadcast: time.Second, cancel: never, inTime: true},
		"the timeout": {broadcast: never, cancel: never},
		"the context": {broadcast: never, cancel: time.Second, failed: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, start := Cond{L: &sync.Mutex{}}, time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), test.cancel)
			defer cancel()
			c.BroadcastAfter(test.broadcast)
			inTime, err := c.AwaitFor(ctx, time.Minute, func() bool { return time.Since(start) > 0 })
			if inTime != test.inTime || (err != nil) != test.failed {
				t.Errorf("%s: got %v, %v", name, inTime, err)
			}
		})
	}
}

func TestOnlyTheOwnerPassesExclusiveAccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := Exclusive{Cond: &Cond{L: &sync.Mutex{}}}
		own, release, _ := e.Acquire(t.Context())
		other, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for ctx, passes := range map[context.Context]bool{own: true, other: false} {
			_, waitErr := e.AwaitTurn(ctx)
			if doErr := e.Do(ctx, func(context.Context) error { return nil }); (waitErr == nil) != passes || (doErr == nil) != passes {
				t.Errorf("passes is %v, but got %v and %v", passes, waitErr, doErr)
			}
		}
		time.AfterFunc(time.Second, release)
		if generation, err := e.AwaitTurn(t.Context()); generation != 1 || err != nil {
			t.Errorf("after the release, got generation %d and %v", generation, err)
		}
	})
}

func TestAWaitForTheMutexCanBeCancelled(t *testing.T) {
	var m Mutex
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if m.Acquire(t.Context()) != nil || m.TryAcquire() || m.Acquire(cancelled) == nil {
		t.Error("the mutex was not acquired exactly once")
	}
	if m.Release(); !m.TryAcquire() {
		t.Error("the mutex was not released")
	}
}

func TestAChangeIsCheckedAgainAfterExclusiveAccess(t *testing.T) {
	e, checks, changes := Exclusive{Cond: &Cond{L: &sync.Mutex{}}}, 0, 0
	err := e.CheckAndChange(t.Context(), func() error {
		if checks++; checks > 1 {
			return nil
		}
		return e.Do(t.Context(), func(context.Context) error { return nil })
	}, func() error { changes++; return nil })
	if err != nil || checks != 2 || changes != 1 {
		t.Errorf("got %d checks, %d changes and %v", checks, changes, err)
	}
}
