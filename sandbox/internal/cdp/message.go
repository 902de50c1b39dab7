package cdp

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrMalformed is the error of a command whose reply could not be decoded.
var ErrMalformed = errors.New("the browser's reply could not be decoded")

// message is a reply if it has an ID, and an event otherwise.
type message struct {
	ID      int64          `json:"id"`
	Session string         `json:"sessionId"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
	Result  jsontext.Value `json:"result"`
	Error   *Error         `json:"error"`
}

// Chromium writes the session last, after everything that a page can influence.
var trailingSession = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`,"sessionId":"(\w+)"}$`) })

// decode parses a message. If that fails, it returns ErrMalformed with the fields that can still be read, which are
// enough to fail the right command or to report the event. The Params of such an event never decode.
func decode(data []byte) (message, error) {
	var m message
	if Unmarshal(data, &m) == nil {
		return m, nil
	}
	head := data[:min(len(data), headSize)]
	m = message{Method: Field(head, "method")}
	m.ID, _ = strconv.ParseInt(Field(head, "id"), 10, 64)
	if match := trailingSession().FindSubmatch(data[max(0, len(data)-tailSize):]); match != nil {
		m.Session = string(match[1])
	}
	_, params, _ := bytes.Cut(head, []byte(`"params":`))
	m.Params = append(bytes.Clone(params), 0)
	return m, ErrMalformed
}

// Field returns the string or number at a path of names in a JSON object, or "" if there is none. It reads no
// further than that value, so it also works on JSON that is cut off or invalid after it.
func Field(data []byte, path ...string) string {
	decoder := jsontext.NewDecoder(bytes.NewReader(data), decoding)
	for _, name := range path {
		if !seekField(decoder, name) {
			return ""
		}
	}
	if token, err := decoder.ReadToken(); err == nil && (token.Kind() == '"' || token.Kind() == '0') {
		return token.String()
	}
	return ""
}

// seekField enters the next value, which must be an object, and stops before the value of the named field.
func seekField(decoder *jsontext.Decoder, name string) bool {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() != '"' {
			return false
		}
		if token.String() == name {
			return true
		}
		if decoder.SkipValue() != nil {
			return false
		}
	}
}
