package helpers

import (
	"context"
	"regexp"
	"sync"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/keys"
	"run-browser/helpers/internal/page"
	"run-browser/sandbox"
)

// operationOf returns what a chord does to the focused control.
func operationOf(c keys.Chord) sandbox.Operation {
	switch name := c.Name(); {
	case name == "Enter" && c.HasControlOrMeta():
		return sandbox.Sending
	case name == "Enter":
		return sandbox.Entering
	case name == " ":
		return sandbox.Pressing
	case name == "Delete":
		return sandbox.Deleting
	}
	return sandbox.Editing
}

var (
	submitting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)submit|click|dispatchEvent|fetch|send`) })
	cardLike   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b[2-6]\d{3}(?:[ -]?\d){10,15}\b`) })
)

// detectCard tells the sandbox if the code could submit card details that are in the page or in the code itself.
func (code pageCode) detectCard(ctx context.Context, doc sandbox.Document) error {
	text := code.String()
	if !submitting().MatchString(code.source) && !cardLike().MatchString(text) {
		return nil
	}
	found := false
	err := dom.Call(ctx, doc, page.ContainsCardDetails, &found, cardLike().FindAllString(text, 100))
	if found {
		doc.NoteCard()
	}
	return err
}
