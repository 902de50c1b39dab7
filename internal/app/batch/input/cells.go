package input

import (
	"strconv"
	"strings"
	"unicode"
)

func isData(cell string) bool { return isAddress(cell) || isNumber(cell) }

// isAddress reports whether a cell is a URL or an email address.
func isAddress(cell string) bool {
	cell = strings.TrimSpace(cell)
	user, domain, _ := strings.Cut(cell, "@")
	return !strings.Contains(cell, " ") &&
		(strings.Contains(cell, "://") || strings.HasPrefix(cell, "www.") || user != "" && strings.Contains(domain, "."))
}

// isNumber reports whether a cell is a number, an amount, a date or a time.
func isNumber(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && !strings.ContainsFunc(cell, unicode.IsLetter)
}

// isIdentifier reports whether a cell is a word such as product_id, which is rarely a title.
func isIdentifier(cell string) bool {
	return !strings.ContainsFunc(cell, func(letter rune) bool { return !unicode.IsLower(letter) && letter != '_' })
}

// columnLikeItsValues returns a column whose first cell has the same form as most cells below it, such as a domain
// above domains, or else -1. Such a cell is more likely to be the first value than the column's name.
func columnLikeItsValues(rows []record) int {
	if headsData(rows, isData) {
		return -1 // A word above numbers or addresses shows that the line contains names.
	}
	for column, first := range rows[0].cells {
		form, alike := formOf(first), 0
		for _, row := range rows[1:] {
			if column < len(row.cells) && formOf(row.cells[column]) == form {
				alike++
			}
		}
		// Beside other columns, a name in capitals is common.
		if form != "" && 2*alike >= len(rows) && (len(rows[0].cells) == 1 || !strings.HasPrefix(form, "capitals")) {
			return column
		}
	}
	return -1
}

// formOf describes a cell that looks like a path, a handle, a domain or a code. For words it returns "".
func formOf(cell string) string {
	cell = strings.TrimSpace(cell)
	stem := strings.TrimRight(cell, "0123456789")
	switch {
	case cell == "" || strings.Contains(cell, " ") || isData(cell):
		return ""
	case cell[0] == '/' || cell[0] == '@':
		return "starts with " + cell[:1]
	case strings.Contains(strings.Trim(cell, "."), "."):
		return "dotted"
	case stem != cell && len(cell)-len(stem) <= 3 && stem != strings.ToUpper(stem) && !strings.ContainsAny(stem, "0123456789-") && len(stem) > 1:
		return "numbered " + stem // user1 is like user2, but sha256 is not like the hashes below it.
	case strings.ContainsAny(cell, "0123456789"):
		return "code"
	case !strings.ContainsFunc(cell, func(r rune) bool { return !unicode.IsUpper(r) }):
		return "capitals " + strconv.Itoa(len(cell))
	}
	return ""
}
