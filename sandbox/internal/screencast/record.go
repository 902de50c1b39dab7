package screencast

import (
	"context"
	"sync"
	"time"
)

// Source is an open view of a page.
type Source interface {
	Next(context.Context) (Picture, error)
	Close()
}

// Record passes frames to show, at most one in each interval, until stop is called.
//
// scene says what is to be recorded now, and its zero value stands for a time that may not be. Each new scene is opened
// again, and a frame is dropped if the scene changed while it was awaited.
func Record[Scene comparable, S Source](interval time.Duration, scene func() Scene, open func(Scene) (S, error), show func(jpeg []byte)) (stop func()) {
	running, cancel := context.WithCancel(context.Background())
	var recorder sync.WaitGroup
	recorder.Go(func() {
		var source Source
		var none, filmed Scene
		closeSource := func() {
			if source != nil {
				source.Close()
			}
		}
		defer closeSource()
		// One more turn after stop gets the final state of the page.
		for last := false; !last; {
			last = running.Err() != nil
			turn, endTurn := context.WithTimeout(context.Background(), interval)
			if current := scene(); current != filmed {
				closeSource()
				if source, filmed = nil, current; current != none {
					if opened, err := open(current); err == nil {
						source = opened
					}
				}
			}
			if source != nil {
				if frame, err := source.Next(turn); err == nil && scene() == filmed {
					show(frame.JPEG)
				}
			}
			<-turn.Done()
			endTurn()
		}
	})
	return func() { cancel(); recorder.Wait() }
}
