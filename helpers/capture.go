package helpers

import (
	"context"
	"image"
	"math"
	"path/filepath"
	"strings"

	cdpio "github.com/chromedp/cdproto/io"
	cdppage "github.com/chromedp/cdproto/page"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/picture"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func captureHelpers() []helper {
	fileErrors := []wire.Code{wire.Denied, wire.ApprovalRequired}
	return []helper{{
		name: "captureScreenshot", classes: reads, kind: reading, returnsRefs: true, result: "string", errors: append(fileErrors, targetErrors...),
		params: []param{{"path?", "string", "ends in .png or .jpg; a new file in the space's folder by default"}},
		options: []param{
			{"full", "boolean", "capture the whole page instead of the viewport"},
			{"clip", "object", "the area { x, y, width, height }, measured from the top left of the page"},
			{"target", "Target", "capture only this element"},
			{"annotate", "boolean", "label each control with its ref"},
			{"raw", "boolean", "use device pixels instead of CSS pixels"},
		},
		doc: "Saves a screenshot, and returns its path. " +
			"One image pixel is one CSS pixel, so a point in a viewport screenshot can be used as a target. " +
			"Each side is limited to 8000 pixels.",
		example: "cliLog(await captureScreenshot({ annotate: true }))",
		run:     captureScreenshot,
	}, {
		name: "savePdf", classes: reads, kind: reading, result: "string", errors: fileErrors,
		params:  []param{{"path?", "string", "ends in .pdf; a new file in the space's folder by default"}},
		options: []param{{"format", "'A4' | 'Letter'", "Letter by default, unless the page sets its own"}, {"landscape", "boolean", ""}},
		doc:     "Prints the page to a PDF file, and returns its path.",
		example: "cliLog(await savePdf('page.pdf'))",
		run:     savePdf,
	}}
}

// screen is the geometry of the tab's page.
type screen struct {
	// Shown is the viewport and Whole is the page. Both are relative to the page's top left corner.
	Shown area `json:"shown"`
	Whole area `json:"whole"`
	// Origin is the point that element coordinates are relative to.
	Origin     point   `json:"origin"`
	PixelRatio float64 `json:"pixelRatio"`
}

func (a area) moved(x, y float64) area {
	return area{a.Left + x, a.Top + y, a.Right + x, a.Bottom + y}
}

func (a area) pixels() image.Rectangle {
	round := func(n float64) int { return int(math.Round(max(-1e9, min(n, 1e9)))) }
	return image.Rectangle{image.Pt(round(a.Left), round(a.Top)), image.Pt(round(a.Right), round(a.Bottom))}
}

func captureScreenshot(ctx context.Context, c *call) (any, error) {
	params := cdppage.CaptureScreenshotParams{Format: cdppage.CaptureScreenshotFormatPng}
	switch strings.ToLower(filepath.Ext(c.Text("path"))) {
	case ".jpg", ".jpeg":
		params.Format, params.Quality = cdppage.CaptureScreenshotFormatJpeg, new(int64(picture.JPEGQuality))
	case ".png":
	default:
		if c.Has("path") {
			return nil, c.helper.badArgument("path must end in .png or .jpg")
		}
	}
	data, err := c.screenshot(ctx, params)
	if err != nil {
		return nil, err
	}
	path, err := c.saveArtifact(ctx, "screenshot", ".png", data)
	if err == nil {
		c.session.emit(wire.Event{Screenshot: path, Picture: data})
	}
	return path, err
}

// screenshot takes the picture that the call's options describe, in the format of params.
func (c *call) screenshot(ctx context.Context, params cdppage.CaptureScreenshotParams) ([]byte, error) {
	region, view, err := c.regionToCapture(ctx)
	if err != nil {
		return nil, err
	}
	var labels []picture.Label
	if c.Bool("annotate", false) {
		if labels, err = c.labelsIn(ctx, region, view); err != nil {
			return nil, err
		}
	}
	var metrics cdppage.GetLayoutMetricsResult
	if err := c.tab.Call(ctx, cdppage.CommandGetLayoutMetrics, nil, &metrics); err != nil {
		return nil, err
	}
	zoom := metrics.CSSVisualViewport.Zoom
	if zoom == 0 {
		zoom = 1
	}
	params.CaptureBeyondViewport = new(!region.In(view.Shown.pixels()))

	density, err := c.pixelDensity(region, view)
	if err != nil {
		return nil, err
	}
	for scale := 1.0; ; {
		params.Clip = &cdppage.Viewport{
			X: float64(region.Min.X) * zoom, Y: float64(region.Min.Y) * zoom,
			Width: float64(region.Dx()) * zoom, Height: float64(region.Dy()) * zoom, Scale: scale * density / view.PixelRatio,
		}
		var shot cdppage.CaptureScreenshotResult
		err := c.tab.Call(ctx, cdppage.CommandCaptureScreenshot, params, &shot)
		if err == nil && labels != nil {
			shot.Data, err = picture.Annotate(shot.Data, labels, scale*density)
		}
		if err != nil {
			return nil, err
		}
		if len(shot.Data) > picture.LargestFile {
			scale *= 0.9 * math.Sqrt(picture.LargestFile/float64(len(shot.Data)))
			continue
		}
		if scale < 1 {
			c.run.Notify("screenshot", "the image was scaled to %.0f%% to stay small enough for a model; use a .jpg path or a clip to avoid that", scale*100)
		}
		return shot.Data, nil
	}
}

// pixelDensity returns the number of image pixels per CSS pixel.
func (c *call) pixelDensity(region image.Rectangle, view screen) (float64, error) {
	density := 1.0
	if c.Bool("raw", false) {
		density = view.PixelRatio
	}
	if given := args.Field(c.Named["clip"], "scale"); args.TypeOf(given) != "null" {
		// As in the DevTools Protocol, a scale of 1 means device pixels.
		if density = args.Decode(given, 0.0) * view.PixelRatio; density*float64(min(region.Dx(), region.Dy())) < 1 {
			return 0, c.helper.badArgument("clip.scale must be a positive number that leaves at least one pixel")
		}
	}
	if highest := picture.LongestSide / float64(max(region.Dx(), region.Dy())); density > highest {
		c.run.Notify("screenshot", "the image was scaled down to %d pixels on its longer side", picture.LongestSide)
		density = highest
	}
	return density, nil
}

// regionToCapture returns the part of the page that the options ask for.
func (c *call) regionToCapture(ctx context.Context) (region image.Rectangle, view screen, err error) {
	if bit(c.Bool("full", false) && !c.Has("clip"))+bit(c.Has("clip"))+bit(c.Has("target")) > 1 {
		return region, view, c.helper.badArgument("target can't be combined with full or clip")
	}
	var boxes []area
	if c.Has("target") {
		if boxes, err = c.bringTargetIntoView(ctx); err != nil {
			return region, view, err
		}
	}
	if err := c.callMain(ctx, page.ViewportInfo, &view); err != nil {
		return region, view, err
	}
	wanted := view.Shown
	switch {
	case boxes != nil:
		wanted = boxes[0].moved(view.Origin.X, view.Origin.Y)
	case c.Has("clip"):
		clip := args.Decode(c.Named["clip"], struct{ X, Y, Width, Height float64 }{})
		if clip.Width < 1 || clip.Height < 1 {
			return region, view, c.helper.badArgument("clip needs the numbers x and y, and a width and a height of at least 1")
		}
		wanted = area{clip.X, clip.Y, clip.X + clip.Width, clip.Y + clip.Height}
	case c.Bool("full", false):
		wanted = view.Whole
	}
	whole := view.Whole.pixels().Union(view.Shown.pixels())
	if region = wanted.pixels().Intersect(whole); region.Empty() {
		return region, view, wire.Errorf(wire.BadArgument, "captureScreenshot: that area is outside the page of %d×%d", whole.Dx(), whole.Dy())
	}
	if kept := region.Intersect(image.Rect(0, 0, picture.LongestSide, picture.LongestSide).Add(region.Min)); kept != region {
		c.run.Notify("screenshot", "the image shows the first %d×%d of %d×%d pixels; pass { clip: { x, y, width, height } } for the rest",
			kept.Dx(), kept.Dy(), region.Dx(), region.Dy())
		region = kept
	}
	return region, view, nil
}

// bringTargetIntoView scrolls to the call's target, and returns its box in main-frame coordinates as a list of one.
func (c *call) bringTargetIntoView(ctx context.Context) ([]area, error) {
	found, err := c.find(ctx, "target", matchOptions{})
	if err != nil {
		return nil, err
	}
	boxes := make([]area, 1)
	if err := dom.Call(ctx, found.Doc, page.ScrollForScreenshot, &boxes[0], found.ID); err != nil {
		return nil, err
	}
	return areasInMainFrame(ctx, found.Doc.Frame, boxes)
}

func areasInMainFrame(ctx context.Context, frame sandbox.Frame, areas []area) ([]area, error) {
	for parent, inner := frame.Parent(); inner; parent, inner = frame.Parent() {
		owner, err := dom.OwnerOf(ctx, frame)
		if err == nil {
			err = dom.Call(ctx, owner.Doc, page.AreasInParent, &areas, owner.ID, areas)
		}
		if err != nil {
			return nil, err
		}
		frame = parent
	}
	return areas, nil
}

// labelsIn returns a label for each control in a region, positioned relative to the region's corner.
func (c *call) labelsIn(ctx context.Context, region image.Rectangle, view screen) ([]picture.Label, error) {
	shown := area{float64(region.Min.X), float64(region.Min.Y), float64(region.Max.X), float64(region.Max.Y)}.moved(-view.Origin.X, -view.Origin.Y)
	seen, err := c.snapshotPage(ctx, page.TakeSnapshot, snapshotRequest{Viewport: true, Area: &shown, Interactive: true, Boxes: true, Listed: true})
	if err != nil {
		return nil, err
	}
	var labels []picture.Label
	for _, one := range seen.all() {
		boxes, refs := []area{}, []string{}
		for _, control := range one.Controls {
			if control.Box != nil {
				boxes, refs = append(boxes, *control.Box), append(refs, dom.Element{Doc: one.doc, ID: control.ID}.Ref())
			}
		}
		if boxes, err = areasInMainFrame(ctx, one.doc.Frame, boxes); err != nil {
			return nil, err
		}
		for i, box := range boxes {
			labels = append(labels, picture.Label{Text: refs[i], Box: box.moved(-shown.Left, -shown.Top).pixels()})
		}
	}
	return labels, nil
}

func savePdf(ctx context.Context, c *call) (any, error) {
	if c.Has("path") && !strings.EqualFold(filepath.Ext(c.Text("path")), ".pdf") {
		return nil, c.helper.badArgument("path must end in .pdf")
	}
	params := cdppage.PrintToPDFParams{PrintBackground: new(true), PreferCSSPageSize: new(!c.Has("format")), Landscape: new(c.Bool("landscape", false))}
	if c.Text("format") == "A4" {
		params.PaperWidth, params.PaperHeight = 8.27, 11.69 // inches
	}
	// As one reply, a large PDF would pass the limit on replies.
	params.TransferMode = "ReturnAsStream"
	var printed cdppage.PrintToPDFResult
	if err := c.tab.Call(ctx, cdppage.CommandPrintToPDF, params, &printed); err != nil {
		return nil, err
	}
	data, err := readStream(ctx, c.tab, printed.Stream)
	if err != nil {
		return nil, err
	}
	return c.saveArtifact(ctx, "page", ".pdf", data)
}

// readStream reads one of the browser's binary streams, and closes it.
func readStream(ctx context.Context, tab sandbox.Tab, stream cdpio.StreamHandle) (data []byte, err error) {
	const partSize, maxSize = 4 << 20, 384 << 20
	defer tab.Send(context.WithoutCancel(ctx), cdpio.CommandClose, cdpio.CloseParams{Handle: stream})
	for len(data) <= maxSize {
		var part struct {
			Data []byte `json:"data"`
			EOF  bool   `json:"eof"`
		}
		if err := tab.Call(ctx, cdpio.CommandRead, cdpio.ReadParams{Handle: stream, Size: partSize}, &part); err != nil {
			return nil, err
		}
		if data = append(data, part.Data...); part.EOF {
			return data, nil
		}
	}
	return nil, wire.Errorf(wire.Limit, "the file is over %d MB", maxSize>>20)
}

// saveArtifact writes to the call's path, or else to a new file in the space's folder.
func (c *call) saveArtifact(ctx context.Context, name, extension string, data []byte) (path string, err error) {
	if path = c.Text("path"); path == "" {
		if path, err = c.run.ArtifactPath(ctx, name, extension); err != nil {
			return "", err
		}
	}
	return c.run.WriteFile(ctx, path, data)
}
