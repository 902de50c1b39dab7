package helpers

import (
	"context"
	"html"
	"slices"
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
	if !s.isPDFViewer() {
		return nil
	}
	// Leave time to say that the file is still loading.
	deadline, _ := ctx.Deadline()
	timeout := time.Until(deadline) * 3 / 4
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

// awaitsPDFViewer reports whether the document is a PDF whose viewer is not there yet. That can be so after its load
// event.
func (s *frameSnapshot) awaitsPDFViewer(ctx context.Context) (isPDF bool) {
	// Such a document has no title and only a few tags, so other pages are spared the call.
	const maxText = 200
	if s.Title != "" || len(s.Text) > maxText || slices.ContainsFunc(s.all(), (*frameSnapshot).isPDFViewer) {
		return false
	}
	return dom.Call(ctx, s.doc, page.IsPdf, &isPDF) == nil && isPDF
}

func (s *frameSnapshot) isPDFViewer() bool { return strings.HasPrefix(s.URL, pdfViewer) }
