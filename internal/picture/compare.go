package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"

	"github.com/orisano/pixelmatch"
)

// Difference is the result of Compare.
type Difference struct {
	// Ratio is the share of the pixels that differ, from 0 to 1.
	Ratio float64
	// PNG shows those pixels in red. It is nil if there are none.
	PNG []byte
	// Sizes are those of the two pictures.
	Sizes [2]image.Point
}

// Compare counts the pixels whose colours differ by more than threshold, from 0 to 1, apart from anti-aliasing. If the
// sizes differ, so does each pixel that only one picture has.
func Compare(expected, actual []byte, threshold float64) (d Difference, err error) {
	var pictures [2]image.Image
	for i, encoded := range [][]byte{expected, actual} {
		config, err := png.DecodeConfig(bytes.NewReader(encoded))
		if err != nil {
			return d, errors.New("it is not a PNG")
		}
		if max(config.Width, config.Height) > LongestSide {
			return d, fmt.Errorf("it has more than %d pixels on a side", LongestSide)
		}
		if pictures[i], err = png.Decode(bytes.NewReader(encoded)); err != nil {
			return d, fmt.Errorf("it is damaged: %w", err)
		}
		d.Sizes[i] = pictures[i].Bounds().Size()
	}
	common, whole := pictures[0].Bounds().Intersect(pictures[1].Bounds()), pictures[0].Bounds().Union(pictures[1].Bounds())
	for i, picture := range pictures {
		part := image.NewRGBA(common)
		draw.Draw(part, common, picture, image.Point{}, draw.Src)
		pictures[i] = part
	}
	var marked image.Image
	count, err := pixelmatch.MatchPixel(pictures[0], pictures[1], pixelmatch.Threshold(threshold), pixelmatch.WriteTo(&marked))
	area := func(r image.Rectangle) int { return r.Dx() * r.Dy() }
	if count += area(whole) - area(common); err != nil || count == 0 {
		return d, err
	}
	canvas := image.NewRGBA(whole)
	draw.Draw(canvas, whole, image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	if marked == nil {
		marked = pictures[1]
	}
	draw.Draw(canvas, common, marked, image.Point{}, draw.Src)
	var out bytes.Buffer
	err = png.Encode(&out, canvas)
	d.Ratio, d.PNG = float64(count)/float64(area(whole)), out.Bytes()
	return d, err
}
