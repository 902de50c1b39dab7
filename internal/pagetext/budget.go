package pagetext

import (
	"fmt"
	"slices"
	"strings"

	"run-browser/internal/wire"
)

// SmallestBudget leaves room for some text beside the markers and the last line.
const SmallestBudget = 200

const (
	longestTitle = 60
	widestRef    = len(" @1234567")
	// A budget below this gets no outline, and a short last line.
	roomyBudget = 1000
)

// Line is one line of a page.
type Line struct {
	Text string
	// Ref is set on a heading. It gives the heading a ref, so it is called only
	// for those that get named.
	Ref func() string
}

// Text is the content of a page, ready to be shown.
type Text struct {
	// Header identifies the page, at the top of each part.
	Header string
	Lines  []Line
	// Note is our own message, which goes after the closing marker.
	Note string
}

// Whole returns all of the text, between the untrusted-content markers.
func (t Text) Whole() string {
	return frame(t.Header, t.Lines, "", t.Note)
}

// Page returns one part of the text, counting from 1, in at most budget characters. It returns all of the text if
// budget is 0. The part lists the headings of the other parts.
func (t Text) Page(number, budget int) (string, error) {
	whole := t.Whole()
	if budget == 0 || length(whole) <= budget {
		return whole, checkNumber(number, 1)
	}
	header, note, outlineRoom := shorten(t.Header, budget/8), "", 0
	if budget >= roomyBudget {
		note, outlineRoom = t.Note+"\n", budget/12
	}
	const manyPages = 999999
	overhead := length(frame(header, nil, "", note+lastLine(manyPages-1, manyPages, budget))) + outlineRoom + 1
	pages := paginate(t.Lines, budget-overhead)
	if err := checkNumber(number, len(pages)); err != nil {
		return "", err
	}
	note = strings.TrimSpace(note + lastLine(number, len(pages), budget))
	return frame(header, pages[number-1], outline(pages, number, outlineRoom), note), nil
}

func checkNumber(number, pages int) error {
	if number > pages {
		return wire.Errorf(wire.BadArgument, "There is no page %d: the text ends on page %d.", number, pages)
	}
	return nil
}

func lastLine(number, pages, budget int) string {
	place := fmt.Sprintf("Page %d of %d.", number, pages)
	switch {
	case number == pages:
		return place
	case budget < roomyBudget:
		return fmt.Sprintf("%s Next: { page: %d }", place, number+1)
	}
	return fmt.Sprintf("%s Call again with { page: %d } for the next, or { within: ref } for one heading's section.", place, number+1)
}

func frame(header string, lines []Line, outline, note string) string {
	parts := make([]string, 0, len(lines)+2)
	parts = append(parts, header)
	for _, line := range lines {
		parts = append(parts, line.Text)
	}
	if outline != "" {
		parts = append(parts, outline)
	}
	fenced := Fence(strings.Join(parts, "\n"))
	if note == "" {
		return fenced
	}
	return fenced + "\n" + note
}

// paginate fills pages of room characters. It breaks a line only if that would
// otherwise waste half a page.
func paginate(lines []Line, room int) [][]Line {
	var pages [][]Line
	var page []Line
	left := room
	for _, line := range lines {
		for size := length(line.Text); size+1 > left; {
			if left > room/2 {
				head, tail := cut(line.Text, left-1)
				page = append(page, Line{head, line.Ref})
				size -= length(line.Text[:len(line.Text)-len(tail)])
				line = Line{Text: tail}
			}
			// Keep a heading with the text that follows it.
			var carried []Line
			if last := len(page) - 1; last > 0 && page[last].Ref != nil && length(page[last].Text) < room/4 {
				page, carried = page[:last], []Line{page[last]}
			}
			pages, page, left = append(pages, page), carried, room
			for _, heading := range carried {
				left -= length(heading.Text) + 1
			}
		}
		page = append(page, line)
		left -= length(line.Text) + 1
	}
	return append(pages, page)
}

type heading struct {
	Line
	title       string
	level, page int
}

// outline lists the headings of the other pages, down to the deepest level that fits.
func outline(pages [][]Line, current, room int) string {
	var headings []heading
	for i := range pages {
		// The headings after the current page come first, because the end of the list may be cut.
		index := (current + i) % len(pages)
		for _, line := range pages[index] {
			if line.Ref != nil && index+1 != current {
				text := strings.TrimLeft(line.Text, " ")
				title := strings.TrimLeft(text, "#")
				headings = append(headings, heading{line, headingTitle(title), len(text) - len(title), index + 1})
			}
		}
	}
	for depth := 6; depth > 1 && len(fitting(headings, room)) < len(headings); depth-- {
		shallower := slices.DeleteFunc(slices.Clone(headings), func(h heading) bool { return h.level >= depth })
		if len(shallower) < 2 {
			break
		}
		headings = shallower
	}
	listed := fitting(headings, room)
	if len(listed) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("Left out:")
	for i, h := range listed {
		if i == 0 || h.page != listed[i-1].page {
			fmt.Fprintf(&out, "\npage %d:", h.page)
		} else {
			out.WriteByte(';')
		}
		fmt.Fprintf(&out, " %s %s", h.title, h.Ref())
	}
	if more := len(headings) - len(listed); more > 0 {
		fmt.Fprintf(&out, "\nand %d more", more)
	}
	return out.String()
}

// fitting returns the first headings that an outline has room for.
func fitting(headings []heading, room int) []heading {
	room -= len("Left out:\nand 999999 more")
	for i, h := range headings {
		if i == 0 || h.page != headings[i-1].page {
			room -= len(fmt.Sprintf("\npage %d:", h.page))
		}
		if room -= length(h.title) + widestRef + 2; room < 0 {
			return headings[:i]
		}
	}
	return headings
}

func headingTitle(text string) string {
	return shorten(strings.TrimSpace(withoutLinks(text)), longestTitle)
}
