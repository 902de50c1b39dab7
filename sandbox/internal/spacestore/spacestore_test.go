package spacestore

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

func TestLoad(t *testing.T) {
	for _, row := range []struct {
		content, wantError string
		wantLastID         int
	}{
		{`{"version":1,"lastId":7,"spaces":[{"id":2,"ownership":"` + wire.AgentOwned + `"}]}`, "", 7},
		{`{"version":1,"lastId":1,"spaces":[{"id":9,"ownership":"` + wire.UserOwned + `"}]}`, "", 9},
		{`{"version":1,"spaces":[{"id":2,"ownership":"nobody"}]}`, "no known owner", 0},
		{`{"version":1,"spaces":[{"id":2,"ownership":"` + wire.AgentOwned + `","limits":[{"hosts":["a b"]}]}]}`, "damaged", 0},
		{`{"version":1,`, "spaces.json", 0},
	} {
		path := filepath.Join(t.TempDir(), "spaces.json")
		if err := os.WriteFile(path, []byte(row.content), 0o600); err != nil {
			t.Fatal(err)
		}
		lastID, err := Load(path, func(Space, []policy.HostList) error { return nil })
		if lastID != row.wantLastID || (err == nil) != (row.wantError == "") || err != nil && !strings.Contains(err.Error(), row.wantError) {
			t.Errorf("%s: got %d, %v", row.content, lastID, err)
		}
	}
}

func TestWriterSavesOnlyBetweenStartAndStop(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spaces.json")
	var w Writer
	var lastID atomic.Int32
	save := func(id int32, want int) {
		t.Helper()
		lastID.Store(id)
		w.Await(w.Request())
		if got, err := Load(path, nil); got != want || err != nil {
			t.Errorf("after saving %d the file has %d, %v", id, got, err)
		}
	}
	save(1, 0)
	w.Start(path, func() File { return File{LastID: int(lastID.Load())} }, func(err error, _ int) { t.Error(err) })
	save(2, 2)
	save(3, 3)
	w.Stop()
	save(4, 3)
}

func TestWriterReportsAFailedWrite(t *testing.T) {
	var w Writer
	var failure error
	w.Start(filepath.Join(os.DevNull, "spaces.json"), func() File { return File{} }, func(err error, _ int) { failure = err })
	if w.Await(w.Request()); failure == nil {
		t.Error("no failure was reported")
	}
}
