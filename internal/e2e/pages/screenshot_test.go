package pages

import (
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/picture"
	"run-browser/internal/wire"
)

var (
	pureRed   = color.RGBA{255, 0, 0, 255}
	pureGreen = color.RGBA{0, 255, 0, 255}
	pureWhite = color.RGBA{255, 255, 255, 255}
)

// screenshot runs a script that prints a picture's path, and opens the picture.
func screenshot(a *harness.Agent, script string) image.Image {
	a.T.Helper()
	shot, _, err := image.Decode(strings.NewReader(harness.ReadFile(a.T, a.MustRun(script))))
	if err != nil {
		a.T.Fatal(err)
	}
	return shot
}

func hasPixel(shot image.Image, x, y int, want color.RGBA) bool {
	return color.RGBAModel.Convert(shot.At(x, y)) == want
}

func TestScreenshotAreas(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	pages := harness.Serve(t, map[string]string{
		"page.html": `<!doctype html><meta name=viewport content="width=device-width"><body style="margin:0;height:3000px">
			<div id=red style="position:absolute;left:30px;top:2000px;width:50px;height:40px;background:#f00"></div>
			<iframe src="{{other}}inner.html" style="position:absolute;top:2500px;width:200px;border:7px solid"></iframe>`,
		"inner.html": `<div id=green style="margin:20px;width:60px;height:30px;background:#0f0"></div>`,
	})
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q)", pages.Base+"page.html"))

	for _, setUp := range []string{"", "await emulate({ device: 'iPhone 15' })"} {
		var width, height int
		if _, err := fmt.Sscan(a.MustRun(setUp+"\ncliLog(await js('innerWidth'), await js('innerHeight'))"), &width, &height); err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			options  string
			height   int
			from, to image.Point // opposite corners of the coloured box
			colour   color.RGBA
		}{
			{"{}", height, image.Pt(30, 100), image.Pt(79, 139), pureRed},
			{"{ full: true }", 3000, image.Pt(30, 2000), image.Pt(79, 2039), pureRed},
			{"{ clip: { x: 20, y: 1990, width: 70, height: 60 } }", 60, image.Pt(10, 10), image.Pt(59, 49), pureRed},
			{"{ target: '#red' }", 40, image.Pt(0, 0), image.Pt(49, 39), pureRed},
			{"{ target: '#green' }", 30, image.Pt(0, 0), image.Pt(59, 29), pureGreen},
		} {
			shot := screenshot(a, "await js('scrollTo(0, 1900)'); cliLog(await captureScreenshot("+c.options+"))")
			size := shot.Bounds().Size()
			if size.Y != c.height || c.options == "{}" && size.X != width ||
				!hasPixel(shot, c.from.X+1, c.from.Y+1, c.colour) || !hasPixel(shot, c.to.X-1, c.to.Y-1, c.colour) || hasPixel(shot, c.to.X+2, c.to.Y+2, c.colour) {
				t.Errorf("%s %s: the picture is %v, or the box isn't from %v to %v", setUp, c.options, size, c.from, c.to)
			}
		}
	}
	for _, arguments := range []string{"'shot.txt'", "{ clip: { x: 0, y: 0 } }", "{ clip: { x: 0, y: 9000, width: 9, height: 9 } }", "{ full: true, target: '#red' }"} {
		a.Fails("await captureScreenshot("+arguments+")", wire.BadArgument)
	}
	a.Fails("await captureScreenshot('/etc/shot.png')", wire.Denied)
}

func TestScreenshotStaysSmallEnoughForAModel(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<body style="margin:0;height:20000px"><canvas id=noise width=1200 height=1200></canvas><script>
		const dots = new ImageData(1200, 1200)
		dots.data.forEach((_, i) => { dots.data[i] = i % 4 === 3 ? 255 : Math.random() * 256 })
		noise.getContext('2d').putImageData(dots, 0, 0)</script>`)
	const tall = "cliLog(await captureScreenshot('tall.jpg', { clip: { x: 0, y: 2000, width: 50, height: 18000 } }))"
	if size := screenshot(a, tall).Bounds().Size(); size != image.Pt(50, picture.LongestSide) {
		t.Errorf("the tall picture is %v", size)
	}
	got := a.Run("cliLog(await captureScreenshot({ target: '#noise' }))")
	harness.Contains(t, got.Stderr, "scaled to")
	if file, err := os.Stat(strings.TrimSpace(got.Stdout)); err != nil || file.Size() > picture.LargestFile {
		t.Errorf("got %v, %v", file, err)
	}
}

func TestScreenshotLabelsLeaveThePageAlone(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<button style="position:absolute;left:100px;top:100px;width:80px;height:40px;border:0;background:#fff">Go</button>
		<script>changes = 0; new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, attributes: true })</script>`)
	bare, labelled := screenshot(a, "cliLog(await captureScreenshot())"), screenshot(a, "cliLog(await captureScreenshot({ annotate: true }))")
	for _, at := range []image.Point{{100, 91}, {179, 139}} {
		if !hasPixel(bare, at.X, at.Y, pureWhite) || hasPixel(labelled, at.X, at.Y, pureWhite) {
			t.Errorf("only the labelled picture must have ink at %v", at)
		}
	}
	a.Prints("cliLog(await js('changes'))", "0")
}

func TestSavePdf(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<p>One<p style="break-before:page">Two`)
	harness.Contains(t, harness.ReadFile(t, a.MustRun("cliLog(await savePdf('out.pdf', { format: 'A4' }))")), "%PDF-", "/Count 2", "/MediaBox [0 0 595")
	a.Fails("await savePdf('out.js')", wire.BadArgument)
}

func TestClosedRootDeepInThePage(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(strings.Repeat("<div>", 400) + `<p><template shadowrootmode=closed>Deep</template></p>`)
	a.Prints("cliLog(await getText('body'), (await snapshotText()).includes('Deep'))", "Deep true")
}
