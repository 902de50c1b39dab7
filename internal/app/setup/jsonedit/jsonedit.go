// Package jsonedit adds values to a JSON settings file and removes them again,
// and keeps its comments, key order, indentation and line endings.
package jsonedit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Document is a JSON object, with optional comments and trailing commas.
type Document struct {
	root            hujson.Value
	newline, indent string
}

// Parse reads a document. Blank text is an empty object.
func Parse(text string) (*Document, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}" + cmp.Or(text, "\n")
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, isObject := root.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("it is not a JSON object")
	}
	d := &Document{root: root, newline: "\n", indent: "  "}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	if len(object.Members) > 0 {
		d.indent = cmp.Or(indentOf(object.Members[0].Name.BeforeExtra), d.indent)
	}
	return d, nil
}

func (d *Document) String() string { return d.root.String() }

// IsStandard reports whether the document has no comments and no trailing commas.
func (d *Document) IsStandard() bool { return d.root.IsStandard() }

// Get returns the decoded value at a path of keys, or nil.
func (d *Document) Get(path ...string) any {
	if value := d.find(path); value != nil {
		return decode(*value)
	}
	return nil
}

// Add appends a JSON value to the array at path, unless an equal one is there.
// It creates missing keys, and returns the path of each, outermost first.
func (d *Document) Add(path []string, value string) (added bool, created [][]string, err error) {
	at := &d.root
	for depth, key := range path {
		object, isObject := at.Value.(*hujson.Object)
		if !isObject {
			return false, nil, fmt.Errorf("%s is not an object", strings.Join(path[:depth], "."))
		}
		if memberIndex(object, key) < 0 {
			member := hujson.ObjectMember{
				Name:  hujson.Value{Value: hujson.String(key)},
				Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
			}
			if depth == len(path)-1 {
				member.Value.Value = &hujson.Array{}
			}
			object.Members = append(object.Members, member)
			d.layOutLast(at, depth)
			created = append(created, path[:depth+1])
		}
		at = &object.Members[memberIndex(object, key)].Value
	}
	array, isArray := at.Value.(*hujson.Array)
	if !isArray {
		return false, nil, fmt.Errorf("%s is not an array", strings.Join(path, "."))
	}
	element, err := hujson.Parse([]byte(value))
	if err != nil || elementIndex(array, element) >= 0 {
		return false, nil, err
	}
	array.Elements = append(array.Elements, element)
	d.layOutLast(at, len(path))
	return true, created, nil
}

// Remove takes a JSON value out of the array at path, and reports whether it was there.
func (d *Document) Remove(path []string, value string) bool {
	at := d.find(path)
	element, err := hujson.Parse([]byte(value))
	if at == nil || err != nil {
		return false
	}
	array, isArray := at.Value.(*hujson.Array)
	if !isArray {
		return false
	}
	i := elementIndex(array, element)
	if i >= 0 {
		closeGap(at, i)
		array.Elements = slices.Delete(array.Elements, i, i+1)
	}
	return i >= 0
}

// RemoveIfEmpty removes the key at path if its value is {} or [], without a comment inside.
func (d *Document) RemoveIfEmpty(path []string) {
	at := d.find(path)
	if at == nil || !slices.Contains([]string{"{}", "[]"}, strings.Join(strings.Fields(hujson.Value{Value: at.Value}.String()), "")) {
		return
	}
	parent := d.find(path[:len(path)-1])
	object := parent.Value.(*hujson.Object)
	i := memberIndex(object, path[len(path)-1])
	closeGap(parent, i)
	object.Members = slices.Delete(object.Members, i, i+1)
}

func (d *Document) find(path []string) *hujson.Value {
	at := &d.root
	for _, key := range path {
		object, isObject := at.Value.(*hujson.Object)
		if !isObject || memberIndex(object, key) < 0 {
			return nil
		}
		at = &object.Members[memberIndex(object, key)].Value
	}
	return at
}

// memberIndex finds the last member with that key, which is the one that JavaScript keeps.
func memberIndex(object *hujson.Object, key string) int {
	for i, member := range slices.Backward(object.Members) {
		if decode(member.Name) == key {
			return i
		}
	}
	return -1
}

func elementIndex(array *hujson.Array, element hujson.Value) int {
	want := decode(element)
	return slices.IndexFunc(array.Elements, func(other hujson.Value) bool { return reflect.DeepEqual(decode(other), want) })
}

func decode(value hujson.Value) (decoded any) {
	value = value.Clone()
	value.Standardize()
	_ = json.Unmarshal(value.Pack(), &decoded) // It has been parsed already.
	return decoded
}

// margin is the whitespace and comments around a member or an element. On the
// last one of a container, a non-nil after stands for a trailing comma.
type margin struct{ before, after *hujson.Extra }

// margins returns the margin of each item, and what precedes the closing bracket.
func margins(container *hujson.Value) (items []margin, closing *hujson.Extra) {
	if object, isObject := container.Value.(*hujson.Object); isObject {
		for i := range object.Members {
			items = append(items, margin{&object.Members[i].Name.BeforeExtra, &object.Members[i].Value.AfterExtra})
		}
		return items, &object.AfterExtra
	}
	array := container.Value.(*hujson.Array)
	for i := range array.Elements {
		items = append(items, margin{&array.Elements[i].BeforeExtra, &array.Elements[i].AfterExtra})
	}
	return items, &array.AfterExtra
}

// layOutLast formats the item that was just appended like the one before it.
func (d *Document) layOutLast(container *hujson.Value, depth int) {
	items, closing := margins(container)
	last := items[len(items)-1]
	comments, space := splitSpace(*closing)
	lead := d.newline + strings.Repeat(d.indent, depth+1)
	if len(items) > 1 {
		previous := items[len(items)-2]
		if indent := indentOf(*previous.before); bytes.ContainsRune(*previous.before, '\n') {
			lead = d.newline + indent
		} else if comments == "" {
			lead = " "
		}
		if *previous.after != nil {
			*last.after = hujson.Extra{}
		}
	} else if !strings.Contains(space, "\n") {
		space = d.newline + strings.Repeat(d.indent, depth)
	}
	*last.before, *closing = hujson.Extra(comments+lead), hujson.Extra(space)
}

// closeGap prepares the removal of item i. The comments around it are kept.
func closeGap(container *hujson.Value, i int) {
	items, closing := margins(container)
	next := closing
	if i+1 < len(items) {
		next = items[i+1].before
	} else if i > 0 && *items[i].after == nil {
		*closing, *items[i-1].after = slices.Concat(*items[i-1].after, *closing), nil
	} else if i > 0 && *items[i-1].after == nil {
		*items[i-1].after = hujson.Extra{} // The trailing comma stays.
	}
	comments, space := splitSpace(slices.Concat(*items[i].before, *items[i].after))
	switch {
	case comments != "" && !bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")):
		// A line comment needs the line break that followed it.
		*next = hujson.Extra(comments + space + string(*next))
	case comments == "" && len(items) == 1 && len(bytes.TrimSpace(*next)) == 0:
		*next = nil
	default:
		*next = hujson.Extra(comments + string(*next))
	}
}

// splitSpace splits off the whitespace at the end.
func splitSpace(extra hujson.Extra) (comments, space string) {
	comments = strings.TrimRight(string(extra), " \t\r\n")
	return comments, string(extra[len(comments):])
}

// indentOf returns the whitespace that starts the last line, or "" if there is only one line.
func indentOf(extra hujson.Extra) string {
	start := bytes.LastIndexByte(extra, '\n')
	if start < 0 {
		return ""
	}
	line := string(extra[start+1:])
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}
