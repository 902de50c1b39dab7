package risk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Field is one named value of a request or a form. Nested JSON is flattened, with names such as "user.roles.0".
type Field struct {
	Name, Value string
	// File is set if Value is the name of an uploaded file.
	File bool
	// Hidden is set for a form's field that the page doesn't show.
	Hidden bool
	// Secret is set for a form's field that takes a password or card details, whatever its name.
	Secret bool

	// number is the value that is sent, if Value has been replaced by the label of that option.
	number string
}

// FieldFacts is what a page shows about its fields, and a request doesn't.
type FieldFacts struct {
	// Passwords are the names of the password fields.
	Passwords []string
	// Labels has the label of each chosen option whose value is a number, by "name=value".
	Labels map[string]string
}

func (facts FieldFacts) applyTo(fields []Field) {
	for i := range fields {
		field := &fields[i]
		field.Secret = slices.Contains(facts.Passwords, field.Name)
		if label := facts.Labels[field.Name+"="+field.Value]; len(wordsOf(label)) > 0 && isSet(field.Value) {
			field.Value, field.number = label, field.Value
		}
	}
}

// queryFields splits a query or a form body. Unlike url.ParseQuery, it keeps the order, and any pair that is malformed.
func queryFields(query string) (fields []Field) {
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			fields = appendText(fields, unescape(name), unescape(value))
		}
	}
	return fields
}

// appendText adds a form's value. Many applications put a JSON document in one, which is then flattened.
func appendText(fields []Field, name, value string) []Field {
	if nested, ok := jsonFields(name, []byte(value)); ok && len(nested) > 0 {
		return append(fields, nested...)
	}
	return append(fields, Field{Name: name, Value: value})
}

// bodyFields returns the fields of a body, and reports whether it could read all of it.
func bodyFields(contentType string, body []byte) (fields []Field, ok bool) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	family, _, _ := strings.Cut(mediaType, "/")
	switch {
	case len(body) == 0:
		return nil, true
	case family == "multipart":
		return multipartFields(body, parameters["boundary"])
	case family == "image" || family == "audio" || family == "video":
		return []Field{{Name: "body", Value: mediaType, File: true}}, true
	case !utf8.Valid(body) || bytes.ContainsFunc(body, func(r rune) bool { return r < '\t' }):
		return nil, false
	}
	// Pages often send JSON under another type, to avoid a preflight request.
	if fields, ok := jsonFields("", body); ok {
		return fields, true
	}
	if fields, ok := jsonLinesFields(body); ok {
		return fields, true
	}
	switch {
	case mediaType == "application/graphql":
		return []Field{{Name: "query", Value: string(body)}}, true
	case mediaType == "application/x-www-form-urlencoded", bytes.Contains(body, []byte("=")) && !bytes.ContainsAny(body, " \n<{"):
		return queryFields(string(body)), true
	}
	return []Field{{Name: "body", Value: string(body)}}, mediaType == "text/plain" || mediaType == ""
}

func multipartFields(body []byte, boundary string) (fields []Field, ok bool) {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextRawPart()
		if err != nil {
			return fields, err == io.EOF //nolint:errorlint // A truncated body gives an error that wraps io.EOF.
		}
		value, err := io.ReadAll(part)
		switch {
		case err != nil:
			return fields, false
		// A page sends a JSON part as a Blob, which then has this name.
		case part.FileName() == "blob" && strings.Contains(part.Header.Get("Content-Type"), "json"):
			nested, ok := jsonFields(part.FormName(), value)
			if fields = append(fields, nested...); !ok {
				return fields, false
			}
		case part.FileName() != "":
			fields = append(fields, Field{Name: part.FormName(), Value: part.FileName(), File: true})
		default:
			fields = appendText(fields, part.FormName(), string(value))
		}
	}
}

// jsonLinesFields flattens a text that has a JSON object or array on each line, and reports false for any other.
func jsonLinesFields(text []byte) (fields []Field, ok bool) {
	for i, line := range bytes.Split(bytes.TrimSpace(text), []byte("\n")) {
		nested, ok := jsonFields(strconv.Itoa(i), line)
		if !ok {
			return nil, false
		}
		fields = append(fields, nested...)
	}
	return fields, true
}

// jsonFields flattens a JSON object or array, and reports false for any other text.
func jsonFields(name string, text []byte) (fields []Field, ok bool) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 || text[0] != '{' && text[0] != '[' || !json.Valid(text) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var document any
	if decoder.Decode(&document) != nil {
		return nil, false
	}
	// Cutting long names keeps deep nesting from using quadratic memory. The end of a name says the most.
	const longestName = 200
	var flatten func(name string, value any)
	flatten = func(name string, value any) {
		name = strings.TrimPrefix(name[max(len(name)-longestName, 0):], ".")
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				flatten(name+"."+key, value[key])
			}
		case []any:
			// An empty list removes what was there.
			if len(value) == 0 {
				fields = append(fields, Field{Name: name, Value: "[]"})
			}
			for i, item := range value {
				flatten(fmt.Sprint(name, ".", i), item)
			}
		case nil:
			fields = append(fields, Field{Name: name})
		default:
			fields = append(fields, Field{Name: name, Value: fmt.Sprint(value)})
		}
	}
	flatten(name, document)
	return fields, true
}
