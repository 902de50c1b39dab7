package redact

import (
	"html"
	"net/url"
	"slices"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domsnapshot"
)

// Search looks for a password in a page, without sending the password to the browser.
type Search struct {
	// For returns the password. It is a function so that printing a Search shows nothing.
	For func() string
}

func (s Search) isIn(text string) bool { return strings.Contains(text, s.For()) }

// InURL reports whether the query or the fragment of an address contains the password.
func (s Search) InURL(address string) bool {
	i := strings.IndexAny(address, "?#")
	if i < 0 {
		return false
	}
	asQuery, _ := url.QueryUnescape(address[i:])
	asPath, _ := url.PathUnescape(address[i:])
	return s.isIn(address[i:]) || s.isIn(asQuery) || s.isIn(asPath)
}

// InProcess searches the markup, shadow roots and field values of every document in the renderer that call reaches.
func (s Search) InProcess(call func(method string, params, result any) error) (found bool, err error) {
	var snapshot struct {
		Strings   []string `json:"strings"`
		Documents []struct {
			Nodes struct {
				IDs []proto.BackendNodeID `json:"backendNodeId"`
			} `json:"nodes"`
		} `json:"documents"`
	}
	if err := call(domsnapshot.CommandCaptureSnapshot, domsnapshot.CaptureSnapshotParams{ComputedStyles: []string{}}, &snapshot); err != nil {
		return false, err
	}
	found = slices.ContainsFunc(snapshot.Strings, s.isIn)
	// The snapshot leaves out templates, and the children that a shadow host does not show.
	for _, document := range snapshot.Documents {
		if found || len(document.Nodes.IDs) == 0 {
			continue
		}
		var markup dom.GetOuterHTMLResult
		params := dom.GetOuterHTMLParams{BackendNodeID: document.Nodes.IDs[0], IncludeShadowDOM: new(true)}
		if err := call(dom.CommandGetOuterHTML, params, &markup); err != nil {
			return false, err
		}
		found = s.isIn(html.UnescapeString(markup.OuterHTML))
	}
	return found, nil
}
