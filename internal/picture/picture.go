// Package picture sizes screenshots for models, and draws labels on them.
package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

const (
	// LongestSide is the largest width or height, in pixels, that model APIs accept.
	LongestSide = 8000
	// LargestFile is the largest size, in bytes, that stays under their 5 MB limit after base64 encoding.
	LargestFile = 3_750_000
	// JPEGQuality keeps small text sharp.
	JPEGQuality = 85
)

// Label names a box of a picture.
type Label struct {
	Text string
	Box  image.Rectangle
}

// Annotate outlines and names each box on a PNG or JPEG, and keeps the format.
// The boxes are multiplied by scale.
func Annotate(encoded []byte, labels []Label, scale float64) ([]byte, error) {
	source, format, err := image.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, fmt.Errorf("reading the screenshot: %w", err)
	}
	canvas := image.NewRGBA(source.Bounds())
	draw.Draw(canvas, canvas.Rect, source, source.Bounds().Min, draw.Src)
	labels = slices.Clone(labels)
	scaled := func(p image.Point) image.Point { return image.Pt(int(float64(p.X)*scale), int(float64(p.Y)*scale)) }
	for i, label := range labels {
		labels[i].Box = image.Rectangle{scaled(label.Box.Min), scaled(label.Box.Max)}
	}
	// Neighbouring labels get different colours, so that it is clear which box each belongs to.
	inks := []color.RGBA{{200, 0, 60, 255}, {0, 80, 200, 255}, {0, 115, 55, 255}, {130, 40, 180, 255}}
	for i, label := range labels {
		outline(canvas, label.Box, image.NewUniform(inks[i%len(inks)]))
	}
	for i, label := range labels {
		tag(canvas, label, image.NewUniform(inks[i%len(inks)]))
	}

	var out bytes.Buffer
	if format == "jpeg" {
		err = jpeg.Encode(&out, canvas, &jpeg.Options{Quality: JPEGQuality})
	} else {
		err = png.Encode(&out, canvas)
	}
	if err != nil {
		return nil, fmt.Errorf("writing the screenshot: %w", err)
	}
	return out.Bytes(), nil
}

func outline(canvas *image.RGBA, box image.Rectangle, ink image.Image) {
	for _, edge := range []image.Rectangle{
		image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Min.Y+1),
		image.Rect(box.Min.X, box.Max.Y-1, box.Max.X, box.Max.Y),
		image.Rect(box.Min.X, box.Min.Y, box.Min.X+1, box.Max.Y),
		image.Rect(box.Max.X-1, box.Min.Y, box.Max.X, box.Max.Y),
	} {
		draw.Draw(canvas, edge, ink, image.Point{}, draw.Src)
	}
}

// tag writes a label's text over its box's top left corner, inside the picture.
func tag(canvas *image.RGBA, label Label, ink image.Image) {
	if !label.Box.Overlaps(canvas.Rect) {
		return
	}
	const height, baseline = 12, 10
	face := basicfont.Face7x13
	width := len(label.Text)*face.Advance + 2
	x := max(0, min(label.Box.Min.X, canvas.Rect.Max.X-width))
	y := max(0, label.Box.Min.Y-height+2)
	draw.Draw(canvas, image.Rect(x, y, x+width, y+height), ink, image.Point{}, draw.Src)
	pen := font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(x+1, y+baseline)}
	pen.DrawString(label.Text)
}
