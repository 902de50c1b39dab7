package redact

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/wire"
)

// Sets contains the secrets of every space that a run has used.
type Sets []*Set

// OfOtherSites returns the values that do not belong to the given site.
func (sets Sets) OfOtherSites(site string) (values []string) {
	for _, set := range sets {
		set.mu.Lock()
		for value, owner := range set.sites {
			if owner != site {
				values = append(values, value)
			}
		}
		set.mu.Unlock()
	}
	return values
}

// Text hides the values of all the sets in text.
func (sets Sets) Text(text string) string {
	for _, set := range sets {
		text = set.Text(text)
	}
	return text
}

// Reply hides the values in a reply's result and error. It replaces a result that it can't parse with an error.
func (sets Sets) Reply(reply wire.Reply) wire.Reply {
	if len(sets) == 0 {
		return reply
	}
	if reply.Error != nil {
		failure := *reply.Error
		failure.Message, failure.Hint = sets.Text(failure.Message), sets.Text(failure.Hint)
		reply.Error = &failure
	}
	var err error
	if reply.Binary {
		var data []byte
		if err = json.Unmarshal(reply.Value, &data); err == nil {
			reply.Value, err = wire.Marshal([]byte(sets.Text(string(data))))
		}
	} else if len(reply.Value) > 0 {
		reply.Value, err = mapStrings(reply.Value, sets.Text)
	}
	if err != nil {
		return wire.Reply{Error: wire.Errorf(wire.PageError, "the result can't be checked for secrets")}
	}
	return reply
}

// mapStrings applies change to every string in a JSON value, including member names. Everything else keeps its exact
// bytes.
func mapStrings(value []byte, change func(string) string) ([]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var out []byte
	copied := 0
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
				return append(out, value[copied:]...), nil
			} else if err != nil {
				return nil, err
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		// A lone surrogate causes an error here, but the rest of the string is still returned.
		text, _ := jsontext.AppendUnquote(nil, quoted)
		if changed := change(string(text)); changed != string(text) {
			end := int(decoder.InputOffset())
			out, _ = jsontext.AppendQuote(append(out, value[copied:end-len(quoted)]...), changed)
			copied = end
		}
	}
}
