// Package suggest finds the name that a misspelled one was probably meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the name that is closest to miss, and whether it is close enough to suggest. It ignores case.
func Nearest(miss string, names []string) (nearest string, near bool) {
	miss = strings.ToLower(miss)
	best := -1
	for _, name := range names {
		if d := distance(miss, strings.ToLower(name)); best < 0 || d < best {
			nearest, best = name, d
		}
	}
	return nearest, best >= 0 && best <= editCost*max(2, len(miss)/3)
}

const editCost = 10

// distance is the edit distance, except that a name that contains the other ranks just behind one that is a single edit
// away.
func distance(a, b string) int {
	edits := levenshtein.ComputeDistance(a, b)
	if min(len(a), len(b)) >= 4 && (strings.Contains(a, b) || strings.Contains(b, a)) {
		return min(edits*editCost, editCost+min(edits, editCost))
	}
	return edits * editCost
}
