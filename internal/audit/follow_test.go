package audit

import (
	"fmt"
	"slices"
	"testing"
)

func TestFollowerSeesEachEntryOnceAcrossRotations(t *testing.T) {
	log := New(t.TempDir())
	log.maxSize = 400
	follower := Follow(log.dir)
	defer follower.Close()
	var want, got []string
	collect := func() {
		entries, err := follower.Next()
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries {
			got = append(got, entry.Detail)
		}
	}
	for i := range 30 {
		collect()
		want = append(want, fmt.Sprint(i))
		if err := log.Append(Entry{Kind: KindRun, Detail: want[i]}); err != nil {
			t.Fatal(err)
		}
	}
	collect()
	collect()
	if numbers, _ := rotated(log.dir); len(numbers) < 2 || !slices.Equal(got, want) {
		t.Errorf("after %d rotations it saw %v", len(numbers), got)
	}
}
