package batch

import (
	"encoding/json"
	"hash/maphash"
	"maps"
	"slices"

	"run-browser/internal/wire"
)

// priorRow is what the journal records about a row.
type priorRow struct {
	status   rowStatus
	argsHash uint64
}

// resume continues from the store's journal, and returns the rows that won't run again. It changes nothing unless the
// input still matches the journal.
func (r *runner) resume(s *store) (settled map[int]priorRow, err error) {
	seed := maphash.MakeSeed()
	settled = map[int]priorRow{}
	acting := map[int]json.RawMessage{}
	err = s.journal.load(func(e entry) {
		switch {
		case e.Acting != nil:
			acting[e.Acting.Row] = e.Acting.Args
			settled[e.Acting.Row] = priorRow{failedActing, maphash.Bytes(seed, e.Acting.Args)}
		case e.Result != nil:
			delete(acting, e.Result.Row)
			settled[e.Result.Row] = priorRow{e.Result.status(), maphash.Bytes(seed, e.Result.Args)}
		default:
			delete(acting, e.Again)
			delete(settled, e.Again)
		}
	})
	if err != nil {
		return nil, err
	}
	if err := r.checkInput(settled, seed); err != nil {
		return nil, err
	}

	err = s.journal.results(func(earlier result) error {
		s.view.fit(earlier)
		return nil
	})
	if err != nil {
		return nil, err
	}
	movedTo, err := s.restore()
	if err != nil {
		return nil, err
	}
	if movedTo != "" {
		r.Report.Note("%s differed from its journal, so it was rewritten; the old file is %s", r.Out, movedTo)
	}
	for _, row := range slices.Sorted(maps.Keys(acting)) {
		if err := s.finish(interruptedResult(row, acting[row])); err != nil {
			return nil, err
		}
	}
	return settled, r.reopen(s, settled)
}

func (r *runner) runsAgain(status rowStatus) bool {
	return status == blocked || status == failed && r.RetryFailed || status == failedActing && r.RetryActed
}

// checkInput checks that the input matches the journal. Rows may be added at the end, and a row that sent nothing may
// be corrected before its retry.
func (r *runner) checkInput(settled map[int]priorRow, seed maphash.Seed) error {
	changed := func(row int) error {
		return wire.Errorf(wire.Usage, "Row %d of the input is not the row that %s has a result for.", row, r.Out).
			WithHint("Resume with the same rows in the same order; new ones go at the end. For other rows, choose another --out.")
	}
	for row := range settled {
		if row > r.Rows.count {
			return changed(r.Rows.count + 1)
		}
	}
	return r.Rows.each(r.Shard, func(row int, args json.RawMessage) error {
		earlier, ok := settled[row]
		correctable := earlier.status != failedActing && r.runsAgain(earlier.status)
		if ok && !correctable && earlier.argsHash != maphash.Bytes(seed, args) {
			return changed(row)
		}
		return nil
	})
}

// reopen removes the rows that will run again from settled and from the results, and counts the others.
func (r *runner) reopen(s *store, settled map[int]priorRow) error {
	before := len(settled)
	for _, row := range slices.Sorted(maps.Keys(settled)) {
		if !r.runsAgain(settled[row].status) {
			continue
		}
		delete(settled, row)
		if err := s.journal.append(entry{Again: row}); err != nil {
			return err
		}
	}
	if len(settled) < before {
		if err := s.rewrite(nil); err != nil {
			return err
		}
	}
	r.summary.Earlier = len(settled)
	return s.journal.results(func(earlier result) error {
		r.summary.add(earlier)
		return nil
	})
}
