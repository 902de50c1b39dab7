package tablog

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/cdp"
)

// These limit how much of a logged object is read.
const (
	maxDepth      = 6
	maxReads      = 60
	maxProperties = 100
	maxListLength = 2000
)

// argument is a logged value.
type argument struct {
	text     string
	isString bool
	// object is set if text leaves out something that can be read from the page.
	object *runtime.RemoteObject
}

func newArgument(value *runtime.RemoteObject) argument {
	a := argument{text: describeValue(value), isString: value.Type == "string"}
	if hasMore(value) {
		a.object = value
	}
	return a
}

func (a argument) isPartial() bool { return a.object != nil }

var formatMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[sdifoOc%]`) })

// format joins the arguments of a console call, and applies the first as a format string. The page has already
// converted the values of %d and its relatives.
func format(arguments []argument) string {
	var words []string
	if len(arguments) > 1 && arguments[0].isString {
		template := arguments[0].text
		arguments = arguments[1:]
		words = append(words, formatMark().ReplaceAllStringFunc(shorten(template, 8*maxText), func(mark string) string {
			if mark == "%%" {
				return "%"
			}
			if len(arguments) == 0 {
				return mark
			}
			next := arguments[0]
			if arguments = arguments[1:]; mark == "%c" {
				return ""
			}
			return next.text
		}))
	}
	for _, a := range arguments {
		words = append(words, a.text)
	}
	return strings.Join(words, " ")
}

// describeValue formats a logged value much as the DevTools console does.
func describeValue(value *runtime.RemoteObject) string {
	var text string
	switch {
	case cdp.Unmarshal(value.Value, &text) == nil && value.Type == "string":
		return text
	case len(value.Value) > 0:
		return string(value.Value)
	case value.Preview != nil && (value.Subtype == "" || value.Subtype == "array"):
		var parts []string
		for _, property := range value.Preview.Properties {
			parts = append(parts, labelled(value, property.Name, describeProperty(property)))
		}
		return enclose(value, parts, value.Preview.Overflow)
	}
	return cmp.Or(value.Description, string(value.Type))
}

func describeProperty(property *runtime.PropertyPreview) string {
	if property.Type == "string" {
		return strconv.Quote(property.Value)
	}
	return cmp.Or(property.Value, string(property.Type))
}

func labelled(owner *runtime.RemoteObject, name, text string) string {
	if owner.Subtype == "array" {
		return text
	}
	return name + ": " + text
}

func enclose(value *runtime.RemoteObject, parts []string, more bool) string {
	if more {
		parts = append(parts, "…")
	}
	if value.Subtype == "array" {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// isComplete reports whether a preview has the whole value of a property. The browser shortens long strings.
func isComplete(property *runtime.PropertyPreview) bool {
	return (property.Type != "object" || property.Subtype == "null") && !strings.Contains(property.Value, "…")
}

// hasMore reports whether a value is a container whose preview leaves something out.
func hasMore(value *runtime.RemoteObject) bool {
	if value.Type != "object" || value.ObjectID == "" {
		return false
	}
	switch value.Subtype {
	case "array", "map", "set":
		_, length, _ := strings.Cut(strings.TrimSuffix(value.Description, ")"), "(")
		if n, _ := strconv.Atoi(length); n > maxListLength {
			return false
		}
	case "":
	default:
		return false
	}
	p := value.Preview
	return p == nil || p.Overflow || len(p.Entries) > 0 ||
		slices.ContainsFunc(p.Properties, func(property *runtime.PropertyPreview) bool { return !isComplete(property) })
}

// PropertyReader returns an object's own properties with their previews, without running any of the page's code.
type PropertyReader func(runtime.RemoteObjectID) (runtime.GetPropertiesResult, error)

// Expanded returns the entry's text with the values that are nested in its objects, as they are now. An object that
// can't be read keeps its preview. redact is applied before the text is shortened.
func (e ConsoleEntry) Expanded(read PropertyReader, redact func(string) string) string {
	if e.Origin.arguments == nil {
		return e.Text
	}
	arguments, x := slices.Clone(e.Origin.arguments), expansion{read: read}
	for i, a := range arguments {
		if a.isPartial() {
			arguments[i].text = x.describe(a.object, 0)
		}
	}
	return clean(redact(format(arguments)), maxText)
}

type expansion struct {
	read  PropertyReader
	reads int
	// size is the length of the text so far.
	size int
}

func (x *expansion) describe(value *runtime.RemoteObject, depth int) string {
	if hasMore(value) && depth < maxDepth && x.reads < maxReads {
		x.reads++
		if found, err := x.read(value.ObjectID); err == nil {
			return x.describeContainer(value, found, depth)
		}
	}
	text := describeValue(value)
	switch value.Type {
	case "string":
		text = strconv.Quote(text)
	case "function":
		text = "function"
	default:
		text, _, _ = strings.Cut(text, framePrefix)
	}
	x.size += len(text)
	return text
}

func (x *expansion) describeContainer(value *runtime.RemoteObject, found runtime.GetPropertiesResult, depth int) string {
	for _, internal := range found.InternalProperties {
		if internal.Name == "[[Entries]]" && internal.Value != nil {
			return value.Description + " " + x.describeEntries(internal.Value, depth)
		}
	}
	// The preview of a logged object is from the time of the call, so it is preferred to what the page has now.
	logged := map[string]string{}
	if value.Preview != nil {
		for _, property := range value.Preview.Properties {
			if isComplete(property) {
				logged[property.Name] = describeProperty(property)
			}
		}
	}
	var parts []string
	for _, property := range found.Result {
		if !property.Enumerable || property.Value == nil {
			continue
		}
		if len(parts) == maxProperties || x.size > maxText {
			return enclose(value, parts, true)
		}
		text, known := logged[property.Name]
		if !known {
			text = x.describe(property.Value, depth+1)
		}
		parts = append(parts, labelled(value, property.Name, text))
	}
	return enclose(value, parts, false)
}

// describeEntries describes the contents of a Map or a Set.
func (x *expansion) describeEntries(list *runtime.RemoteObject, depth int) string {
	entries, err := x.read(list.ObjectID)
	more := err != nil
	var parts []string
	for _, entry := range entries.Result {
		if !entry.Enumerable || entry.Value == nil {
			continue
		}
		if more = x.reads >= maxReads || x.size > maxText; more {
			break
		}
		x.reads++
		pair, _ := x.read(entry.Value.ObjectID)
		var sides []string
		for _, side := range pair.Result {
			if side.Value != nil {
				sides = append(sides, x.describe(side.Value, depth+1))
			}
		}
		parts = append(parts, strings.Join(sides, " => "))
	}
	return enclose(&runtime.RemoteObject{}, parts, more)
}
