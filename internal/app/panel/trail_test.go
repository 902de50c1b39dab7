package panel

import (
	"testing"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
)

func TestSearchReadsTheWholeLogByVisibleFields(t *testing.T) {
	folder, when := t.TempDir(), time.Date(2024, 3, 1, 9, 41, 7, 0, time.UTC)
	entries := []audit.Entry{
		{Kind: audit.KindDenial, Space: "shop", Helper: "readFile", Rule: "files.read", Run: "hiddenrun", Ask: "hiddenask"},
		{Kind: "parcel", Space: "shop", Origin: "https://shop.test", Detail: "POST", Time: when},
	}
	for range 2 * maxRows {
		entries = append(entries, audit.Entry{Kind: audit.KindAction, Helper: "click", Effect: wire.Committed, Time: when.Add(time.Hour)})
	}
	entries[0].Time = when.Add(-time.Hour)
	log := audit.New(folder)
	for _, entry := range entries {
		if err := log.Append(entry); err != nil {
			t.Fatal(err)
		}
	}
	for query, want := range map[string]int{
		"REFUSED readfile denied": 1, "files.read": 1, "shop": 2, "parcel post shop.test": 1, "09:41:07": 1, "click done": maxRows, "": maxRows,
		"hiddenrun": 0, "hiddenask": 0, "denial": 0, "committed": 0, "action": 0, "2024": 0,
	} {
		got, err := search(folder, query, "UTC")
		if err != nil || len(got.Rows) != want || got.More != (want == maxRows) {
			t.Errorf("%q found %d rows (more: %v, error: %v), want %d", query, len(got.Rows), got.More, err, want)
		}
	}
}
