package picture

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"testing"
)

func TestCompare(t *testing.T) {
	white := func(height int, black ...image.Point) []byte {
		canvas := image.NewRGBA(image.Rect(0, 0, 10, height))
		draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
		for _, p := range black {
			canvas.Set(p.X, p.Y, image.Black)
		}
		var out bytes.Buffer
		if err := png.Encode(&out, canvas); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	for name, c := range map[string]struct {
		actual []byte
		ratio  float64
	}{
		"same":        {white(10), 0},
		"first pixel": {white(10, image.Pt(0, 0)), 0.01},
		"last pixel":  {white(10, image.Pt(9, 9)), 0.01},
		"taller":      {white(20), 0.5},
		"one row":     {white(1, image.Pt(4, 0)), 0.91},
	} {
		if got, err := Compare(white(10), c.actual, 0.1); err != nil || got.Ratio != c.ratio || (got.PNG == nil) != (c.ratio == 0) {
			t.Errorf("%s: ratio %v, error %v", name, got.Ratio, err)
		}
	}
	for _, bad := range [][]byte{nil, white(10)[:60], white(LongestSide + 1)} {
		if _, err := Compare(bad, white(10), 0.1); err == nil {
			t.Errorf("a bad picture of %d bytes was accepted", len(bad))
		}
	}
}
