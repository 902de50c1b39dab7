package helpers

import (
	"context"
	"html"
	"strings"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
)

// pdfViewer starts the URL of the frame in which the browser shows a PDF.
const pdfViewer = "chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/"

// addPDFText adds the text of the PDF that the document shows, if it is the browser's viewer. In HTML, the text
// replaces the viewer's toolbar.
func (s *frameSnapshot) addPDFText(ctx context.Context, asHTML bool) error {
	if !strings.HasPrefix(s.URL, pdfViewer) {
		return nil
	}
	// Leave time to say that the file is still loading.
	deadline, _ := ctx.Deadline()
	timeout := min(time.Until(deadline)*3/4, findTimeout*time.Second)
	var text string
	if err := dom.Call(ctx, s.doc, page.ReadPdf, &text, timeout.Milliseconds()); err != nil {
		return err
	}
	if asHTML {
		s.Text = "<p>" + strings.ReplaceAll(html.EscapeString(text), "\n", "<br>") + "</p>"
	} else {
		s.Text += "\n" + text
	}
	return nil
}
