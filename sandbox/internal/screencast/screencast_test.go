package screencast

import (
	"fmt"
	"testing"
)

func TestAViewerGetsTheNewestFrame(t *testing.T) {
	for _, row := range []struct {
		times []float64
		want  float64
	}{
		{[]float64{100, 101, 102}, 102},
		{[]float64{102, 101}, 102},
		{[]float64{102, 50}, 50},
	} {
		var s Stream
		first := s.Watch()
		for _, time := range row.times {
			if id, ok := s.Add(fmt.Appendf(nil, `{"sessionId":7,"metadata":{"timestamp":%v,"deviceWidth":%v,"pageScaleFactor":2}}`, time, 2*time)); id != 7 || !ok {
				t.Errorf("%v: the frame at %v is not acknowledged", row.times, time)
			}
		}
		for _, v := range []*Viewer{first, s.Watch()} {
			if picture, err := v.Next(t.Context()); picture.Width != row.want || err != nil {
				t.Errorf("%v: got %+v, %v", row.times, picture, err)
			}
			v.Close()
		}
		if _, ok := s.Add([]byte(`{}`)); ok {
			t.Error("a stream without viewers took a frame")
		}
	}
}
