package outbox

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestABlockedDeliveryBlocksNoSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []int
		open := make(chan struct{})
		q := NewQueue(2, func(item int) { <-open; got = append(got, item) })
		q.Add(1)
		synctest.Wait()
		if !q.Add(2) || !q.Add(3) || q.Add(4) {
			t.Error("the queue does not take exactly two waiting items")
		}
		began := time.Now()
		first := q.Flush(time.Second)
		if first || q.Flush(time.Second) || time.Since(began) != time.Second {
			t.Error("two flushes of a stalled queue did not share one wait")
		}
		close(open)
		synctest.Wait()
		q.Add(5)
		if !q.Flush(time.Second) || !slices.Equal(got, []int{1, 2, 3, 5}) {
			t.Errorf("delivered %v", got)
		}
	})
}

func TestNoticesAreSummedUp(t *testing.T) {
	var got []string
	n := NewNotices(func(line string) { got = append(got, line) })
	for range MaxNotices + 3 {
		n.Add(NewNotice("dialog", "%s", "two\nlines\x1b"))
	}
	n.AddBlocked("a.test", "first rule")
	n.AddBlocked("b.test", "second rule")
	n.AddBlocked("a.test", "first rule")
	n.Finish()
	n.Add(NewNotice("dialog", "again"))
	n.Finish()
	want := append(slices.Repeat([]string{"dialog: two lines"}, MaxNotices), "dialog: 3 more not shown", "blocked: a.test, b.test (first rule)", "dialog: again")
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
