package helpers

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/pagetext"
	"run-browser/internal/plain"
	"run-browser/sandbox"
)

// defaultBudget stays below the 30,000 characters at which agents truncate shell output.
const defaultBudget = 24000

// listedRef is an entry of snapshot().refs.
type listedRef struct {
	Ref     string `json:"ref"`
	Role    string `json:"role"`
	Name    string `json:"name"`
	Locator string `json:"locator,omitempty"`
}

// pageSnapshot is the snapshot of a page with its frames inlined.
type pageSnapshot struct {
	lines []pagetext.Line
	refs  []listedRef
}

func snapshotText(ctx context.Context, c *call) (any, error) {
	pageNumber, budget, err := c.paging(defaultBudget)
	if err != nil {
		return nil, err
	}
	text, _, err := c.takeSnapshot(ctx, pageNumber, false)
	if err != nil {
		return nil, err
	}
	return text.Page(pageNumber, budget)
}

var printedRef = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B@\d+`) })

func snapshot(ctx context.Context, c *call) (any, error) {
	text, refs, err := c.takeSnapshot(ctx, 1, true)
	if err != nil {
		return nil, err
	}
	content := text.Whole()
	if c.Has("find") || c.Has("diff") {
		printed := map[string]bool{}
		for _, ref := range printedRef().FindAllString(content, -1) {
			printed[ref] = true
		}
		refs = slices.DeleteFunc(refs, func(listed listedRef) bool { return !printed[listed.Ref] })
	}
	return struct {
		Content string      `json:"content"`
		Refs    []listedRef `json:"refs"`
	}{content, refs}, nil
}

// paging returns the options page and maxChars.
func (c *call) paging(defaultSize float64) (pageNumber, budget int, err error) {
	const most = 1 << 30
	number, size := c.Number("page", 1), c.Number("maxChars", defaultSize)
	if number < 1 || number != float64(int(min(number, most))) {
		return 0, 0, c.helper.badArgument("page must be a whole number, starting at 1")
	}
	if size != 0 && size < pagetext.SmallestBudget {
		return 0, 0, c.helper.badArgument("maxChars must be at least %d, or 0 for no limit", pagetext.SmallestBudget)
	}
	return int(number), int(min(size, most)), nil
}

// takeSnapshot returns the snapshot's text and refs. The refs have roles and names only if listed is set.
func (c *call) takeSnapshot(ctx context.Context, pageNumber int, listed bool) (pagetext.Text, []listedRef, error) {
	phrases := c.Texts("find")
	if c.Has("find") && (len(phrases) == 0 || slices.ContainsFunc(phrases, func(phrase string) bool { return strings.TrimSpace(phrase) == "" })) {
		return pagetext.Text{}, nil, c.helper.badArgument("find is empty")
	}
	request := snapshotRequest{
		Viewport: c.Text("scope") == "only_within_viewport", Interactive: c.Bool("interactive", false), URLs: c.Bool("urls", false),
		Plain: !c.Bool("includeActionMarks", true), Locators: c.Bool("includeStableLocator", false),
	}
	options := fmt.Sprint(request, string(c.Named["within"]))
	request.Listed = listed || request.Locators
	seen, err := c.snapshotPage(ctx, page.TakeSnapshot, request)
	if err != nil {
		return pagetext.Text{}, nil, err
	}
	if request.Locators {
		if err := dropSharedLocators(ctx, c.tab, seen); err != nil {
			return pagetext.Text{}, nil, err
		}
	}
	whole := pageSnapshot{refs: []listedRef{}}
	whole.add(seen)

	text := pagetext.Text{Header: seen.header(), Lines: whole.lines}
	var notes []string
	if seen.Modal {
		notes = append(notes, "A modal is open; { within: 'body' } shows the page behind it.")
	}
	if len(text.Lines) == 0 {
		notes = append(notes, "Nothing is visible here. If the page is still loading, wait for it.")
	}
	// A search shows too little of the page to be the baseline for the next diff.
	if diff := c.Bool("diff", false); diff || phrases == nil {
		now := pagetext.Join(text.Lines)
		before, known := baselinesOf(seen.doc).swap(options, now, diff && pageNumber > 1)
		if diff && !known {
			notes = append(notes, "This page has no earlier snapshot with these options, so this is all of it.")
		} else if diff {
			if text.Lines = pagetext.Diff(before, now); len(text.Lines) == 0 {
				notes = append(notes, "Nothing changed since the last snapshot.")
			}
		}
	}
	if phrases != nil {
		var matches int
		if text.Lines, matches = pagetext.Find(text.Lines, phrases); matches == 0 {
			notes = append(notes, "No line matches.")
		}
	}
	text.Note = strings.Join(notes, " ")
	return text, whole.refs, nil
}

// add appends a document's lines, replacing the markers with refs and frame contents.
func (s *pageSnapshot) add(seen *frameSnapshot) {
	controls := make(map[int]snapshotControl, len(seen.Controls))
	for _, control := range seen.Controls {
		controls[control.ID] = control
	}
	for rest := range strings.SplitSeq(pagetext.Disarm(seen.Text), "\n") {
		for more := true; more; {
			var text string
			var owner int
			if text, owner, rest, more = cutMark(rest, frameMark); strings.Trim(text, " -") != "" || !more && text != "" {
				s.addLine(seen.doc, text, controls)
			}
			if more {
				s.addFrame(dom.Element{Doc: seen.doc, ID: owner}, seen.inFrame(owner))
			}
		}
	}
}

func (s *pageSnapshot) addLine(doc sandbox.Document, text string, controls map[int]snapshotControl) {
	var line pagetext.Line
	for strings.ContainsRune(text, headingMark) {
		before, id, after, _ := cutMark(text, headingMark)
		text, line.Ref = before+after, dom.Element{Doc: doc, ID: id}.Ref
	}
	var out strings.Builder
	for {
		before, id, after, found := cutMark(text, refMark)
		out.WriteString(before)
		if !found {
			break
		}
		ref, control := dom.Element{Doc: doc, ID: id}.Ref(), controls[id]
		out.WriteString(strings.TrimSpace(ref + " " + control.Locator))
		s.refs = append(s.refs, listedRef{ref, control.Role, control.Name, control.Locator})
		text = after
	}
	line.Text = out.String()
	s.lines = append(s.lines, line)
}

func (s *pageSnapshot) addFrame(owner dom.Element, inside *frameSnapshot) {
	if inside == nil {
		s.lines = append(s.lines, pagetext.Line{Text: "<frame " + owner.Ref() + " did not answer>"})
		return
	}
	if inside.Text == "" {
		return
	}
	host := ""
	if address, err := url.Parse(inside.URL); err == nil && address.Host != "" {
		host = " " + plain.Line(address.Host, 80)
	}
	opening := "<frame" + host + " " + owner.Ref()
	if inside.Scroll != "" {
		opening += " scrolls " + inside.Scroll
	}
	s.lines = append(s.lines, pagetext.Line{Text: opening + ">"})
	s.add(inside)
	s.lines = append(s.lines, pagetext.Line{Text: "</frame>"})
}

// dropSharedLocators removes the locators that also match in another frame, because targets are searched for in all
// frames.
func dropSharedLocators(ctx context.Context, tab sandbox.Tab, seen *frameSnapshot) error {
	for _, own := range seen.all() {
		locators := make([]string, len(own.Controls))
		for i, control := range own.Controls {
			locators[i] = control.Locator
		}
		shared, err := sharedLocators(ctx, tab, own.doc, locators)
		if err != nil {
			return err
		}
		for i, control := range own.Controls {
			if shared[control.Locator] {
				own.Controls[i].Locator = ""
			}
		}
	}
	return nil
}

// sharedLocators returns those of a document's locators that also match in another of the tab's frames.
func sharedLocators(ctx context.Context, tab sandbox.Tab, own sandbox.Document, locators []string) (map[string]bool, error) {
	shared := map[string]bool{}
	return shared, dom.EachDocument(ctx, tab.Frames(), func(ctx context.Context, doc sandbox.Document) func() error {
		return func() error {
			if doc == own || len(locators) == 0 {
				return nil
			}
			var used []string
			err := dom.Call(ctx, doc, page.LocatorsInUse, &used, locators)
			for _, locator := range used {
				shared[locator] = true
			}
			return err
		}
	})
}

// baselines stores a document's latest snapshots for diffs, keyed by their options.
type baselines struct {
	mu    sync.Mutex
	texts map[string][]string // newest last
}

type baselinesKey struct{}

func baselinesOf(doc sandbox.Document) *baselines {
	stored, _ := doc.Memo().LoadOrStore(baselinesKey{}, &baselines{texts: map[string][]string{}})
	return stored.(*baselines)
}

// swap stores a snapshot and returns the previous one. If again is set, it stores nothing and repeats its last result,
// so that a diff can be read page by page.
func (b *baselines) swap(options, text string, again bool) (before string, known bool) {
	const maxBaselines = 16
	b.mu.Lock()
	defer b.mu.Unlock()
	texts := b.texts[options]
	if !again {
		if texts == nil && len(b.texts) >= maxBaselines {
			clear(b.texts)
		}
		texts = append(slices.Clone(texts[max(0, len(texts)-1):]), text)
		b.texts[options] = texts
	}
	if len(texts) < 2 {
		return "", false
	}
	return texts[0], true
}
