package screencast

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// slowPage takes half a second to draw its name.
type slowPage struct {
	name string
	open *int
}

func (p slowPage) Next(context.Context) (Picture, error) {
	time.Sleep(time.Second / 2)
	return Picture{JPEG: []byte(p.name)}, nil
}

func (p slowPage) Close() { *p.open-- }

func TestAFrameIsShownOnlyIfItsSceneLasted(t *testing.T) {
	// Each letter is the scene for half a second, and a dot may not be recorded.
	for scenes, want := range map[string]string{"aaaaaa": "aaa", "aa..bb": "ab", "aaa.aa": "aa", "aaabbb": "ab", "......": ""} {
		synctest.Test(t, func(t *testing.T) {
			start, open, shown := time.Now(), 0, ""
			stop := Record(time.Second, func() string { return strings.Trim(string(scenes[time.Since(start)/(time.Second/2)]), ".") },
				func(scene string) (slowPage, error) { open++; return slowPage{scene, &open}, nil },
				func(frame []byte) { shown += string(frame) })
			time.Sleep(1700 * time.Millisecond)
			if stop(); shown != want || open != 0 {
				t.Errorf("%s: got %q, with %d views left open", scenes, shown, open)
			}
		})
	}
}
