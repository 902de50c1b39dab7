// Package indexeddb copies an origin's IndexedDB databases out of a page and into one. They are kept in the format of
// Playwright's storage state.
package indexeddb

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

//go:embed indexeddb.js
var script string

// Database is a database with all of its records.
type Database struct {
	Name    string  `json:"name"`
	Version uint64  `json:"version"`
	Stores  []Store `json:"stores"`
}

// Store is an object store. The page code alone interprets its key path and indexes.
type Store struct {
	Name          string          `json:"name"`
	AutoIncrement bool            `json:"autoIncrement,omitzero"`
	KeyPath       json.RawMessage `json:"keyPath,omitzero"`
	KeyPathArray  json.RawMessage `json:"keyPathArray,omitzero"`
	Indexes       json.RawMessage `json:"indexes,omitzero"`
	Records       []Record        `json:"records,omitzero"`
}

// Record has its key and its value either as plain JSON, or encoded so that dates, bytes and the like survive.
type Record struct {
	Key          json.RawMessage `json:"key,omitzero"`
	KeyEncoded   json.RawMessage `json:"keyEncoded,omitzero"`
	Value        json.RawMessage `json:"value,omitzero"`
	ValueEncoded json.RawMessage `json:"valueEncoded,omitzero"`
}

// EachString visits every string in the records' values. whole says that the string is all of a record's value.
func (d Database) EachString(visit func(text string, whole bool)) {
	var walk func(value any, whole bool)
	walk = func(value any, whole bool) {
		switch value := value.(type) {
		case string:
			visit(value, whole)
		case []any:
			for _, item := range value {
				walk(item, false)
			}
		case map[string]any:
			for _, field := range value {
				walk(field, false)
			}
		}
	}
	for _, store := range d.Stores {
		for _, record := range store.Records {
			for _, raw := range []json.RawMessage{record.Value, record.ValueEncoded} {
				if value := new(any); json.Unmarshal(raw, value) == nil {
					walk(*value, true)
				}
			}
		}
	}
}

// Page sends a CDP command to an empty page of the origin, and decodes its result into result, which may be nil.
type Page interface {
	Call(ctx context.Context, method string, params, result any) error
}

// Read returns the origin's databases, and a sentence about each part of them that can't be copied.
func Read(ctx context.Context, page Page, origin string) (databases []Database, notes []string, err error) {
	var found struct {
		Databases []Database
		Problems  []string
	}
	err = call(ctx, page, &found, origin, nil)
	for _, problem := range found.Problems {
		notes = append(notes, fmt.Sprintf("The IndexedDB of %s can't be lent whole: %s. The site may ask to sign in.", origin, plain.Line(problem, 200)))
	}
	return found.Databases, notes, err
}

// Write replaces the origin's databases, and returns a sentence about each one that the browser refuses.
func Write(ctx context.Context, page Page, origin string, databases []Database) (notes []string, err error) {
	// Unlike deleteDatabase, this does not wait for the site's open pages to close their connections.
	if err := page.Call(ctx, storage.CommandClearDataForOrigin, storage.ClearDataForOriginParams{Origin: origin, StorageTypes: "indexeddb"}, nil); err != nil {
		return nil, err
	}
	var written struct{ Problems []string }
	err = call(ctx, page, &written, origin, databases)
	for _, problem := range written.Problems {
		notes = append(notes, fmt.Sprintf("The IndexedDB of %s was not lent whole: %s. The site may ask to sign in.", origin, plain.Line(problem, 200)))
	}
	return notes, err
}

func call(ctx context.Context, page Page, result any, origin string, toWrite []Database) error {
	arguments, err := json.Marshal([]any{origin, toWrite})
	if err != nil {
		return err
	}
	// As JSON text, a property named __proto__ stays data.
	quoted, err := json.Marshal(string(arguments))
	if err != nil {
		return err
	}
	var answer runtime.EvaluateResult
	if err := page.Call(ctx, runtime.CommandEvaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("(%s\n)(...JSON.parse(%s))", script, quoted), AwaitPromise: new(true), ReturnByValue: new(true),
	}, &answer); err != nil {
		return err
	}
	var text string
	if json.Unmarshal(answer.Result.Value, &text) != nil || json.Unmarshal([]byte(text), result) != nil {
		return wire.Errorf(wire.PageError, "the browser gives no access to the IndexedDB of %s", origin)
	}
	return nil
}
