package mcp

import (
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

// A reply is limited in size, because it is one message that the client keeps in memory and a model reads.
const (
	maxText       = 1 << 20
	maxImages     = 8
	maxImageBytes = 5 << 20
)

// reply collects a run's events.
type reply struct {
	output     strings.Builder
	cut        bool
	notices    []string
	images     []sdk.Content
	imageBytes int
}

func (r *reply) add(event wire.Event) {
	switch {
	case event.Notice != "":
		r.notices = append(r.notices, event.Notice)
	case event.Screenshot != "":
		r.attach(event.Screenshot, event.Picture)
	default:
		r.output.WriteString(r.clip(event.Output, maxText-r.output.Len()))
	}
}

func (r *reply) clip(text string, room int) string {
	if len(text) <= room {
		return text
	}
	r.cut = true
	return strings.ToValidUTF8(text[:room], "")
}

func (r *reply) attach(path string, picture []byte) {
	if len(r.images) == maxImages || r.imageBytes+len(picture) > maxImageBytes {
		r.notices = append(r.notices, fmt.Sprintf("screenshot: %s is not shown, as a call shows at most %d, of %d MB in all", path, maxImages, maxImageBytes>>20))
		return
	}
	r.imageBytes += len(picture)
	r.images = append(r.images, &sdk.ImageContent{Data: picture, MIMEType: http.DetectContentType(picture)})
}

// finish returns the script's output and the notices as separate blocks, like stdout and stderr, so that a page's text
// can't pose as a notice.
func (r *reply) finish(result wire.Result) *sdk.CallToolResult {
	printed := strings.TrimSuffix(r.output.String()+r.clip(string(result.Value), maxText), "\n")
	if r.cut {
		r.notices = append(r.notices, fmt.Sprintf("output: cut at %d MB; print less, or use writeFile", maxText>>20))
	}
	if result.Error != nil {
		r.notices = append(r.notices, report.Text(result.Error))
	}
	answer := &sdk.CallToolResult{IsError: result.Error != nil}
	for _, text := range []string{printed, strings.Join(r.notices, "\n")} {
		if text != "" {
			answer.Content = append(answer.Content, &sdk.TextContent{Text: text})
		}
	}
	if answer.Content = append(answer.Content, r.images...); len(answer.Content) == 0 {
		answer.Content = []sdk.Content{&sdk.TextContent{Text: "Done. The script printed nothing."}}
	}
	return answer
}
