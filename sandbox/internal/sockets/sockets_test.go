package sockets

import (
	"strconv"
	"testing"
)

func TestOnlyOpenSecureSocketsAreTaken(t *testing.T) {
	var tracker Tracker
	for id, address := range map[string]string{"open": "wss://Open.test/", "plain": "ws://plain.test/", "closed": "wss://closed.test/", "new": "wss://new.test/"} {
		if tracker.Created(id, address); id != "new" {
			tracker.Opened(id)
		}
	}
	tracker.Closed("closed")
	open := tracker.TakeOpen()
	if !open.Includes("open.test", 443) || open.Includes("plain.test", 80) || open.Includes("closed.test", 443) || open.Includes("new.test", 443) {
		t.Errorf("got %+v", open)
	}
	if !tracker.TakeOpen().Empty() {
		t.Error("a socket was taken twice")
	}
}

func TestASocketPastTheLimitIsStillCut(t *testing.T) {
	var tracker Tracker
	for i := range maxTracked {
		tracker.Created(strconv.Itoa(i), "wss://filler.test/")
	}
	tracker.Created("late", "wss://late.test/")
	tracker.Opened("late")
	if !tracker.TakeOpen().Includes("late.test", 443) || len(tracker.byID) > maxTracked {
		t.Error("the socket was missed, or the limit was passed")
	}
}
