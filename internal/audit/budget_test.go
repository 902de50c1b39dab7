package audit

import (
	"fmt"
	"strings"
	"testing"
)

func TestABudgetSaysWhenItLeavesEntriesOut(t *testing.T) {
	for name, c := range map[string]struct {
		entry func(i int) Entry
		want  int
	}{
		"one host":   {func(int) Entry { return Entry{Kind: KindRequest, Target: "a.test"} }, maxPerSubject},
		"many hosts": {func(i int) Entry { return Entry{Kind: KindRequest, Target: fmt.Sprint(i)} }, maxInBudget},
		"one page":   {func(int) Entry { return Entry{Kind: KindPage, Origin: "https://a.test"} }, 1},
	} {
		var budget Budget
		var admitted []Entry
		for i := range 2 * maxInBudget {
			if e := c.entry(i); budget.Admit(&e) {
				admitted = append(admitted, e)
			}
		}
		if last := admitted[len(admitted)-1]; len(admitted) != c.want || strings.Contains(last.Detail, "left out") != (c.want > 1) {
			t.Errorf("%s: %d entries, ending in %v", name, len(admitted), last)
		}
	}
}
