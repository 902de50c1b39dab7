package report

import (
	"cmp"
	"fmt"
	"strings"

	"run-browser/internal/wire"
)

// Ask formats an approval request as lines for a terminal.
func Ask(ask wire.Ask) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %s\n", ask.ID, ask.Action)
	control := ask.Role
	if ask.Name != "" {
		control = strings.TrimSpace(fmt.Sprintf("%s %q", ask.Role, ask.Name))
	}
	review, detail, loan := cmp.Or(ask.Review, &wire.Review{}), ask.Detail, ""
	if strings.Contains(ask.Code, "\n") || len(ask.Code) > len(detail) {
		detail = ask.Code
	}
	if review.Loan != nil {
		loan = review.Loan.Site + " for " + LoanLength(*review.Loan)
	}
	// Each further line has a margin, so that none can pass for one of ours.
	line := func(label, value string) {
		fmt.Fprintf(&text, "  %-8s %s\n", label, strings.ReplaceAll(value, "\n", "\n         | "))
	}
	for _, fact := range [][2]string{
		{"space", ask.Space}, {"origin", ask.Origin}, {"page", review.Title}, {"control", control}, {"row", review.Row}, {"key", review.Key},
		{"question", review.Question}, {"loan", loan}, {"detail", detail}, {"request", strings.TrimSpace(review.Method + " " + review.URL)},
	} {
		if fact[1] != "" {
			line(fact[0], fact[1])
		}
	}
	var empty []string
	for _, field := range review.Fields {
		switch {
		case field.Notable:
			line("field *", field.Name+" = "+field.Value)
		case field.Value != "":
			line("field", field.Name+" = "+field.Value)
		default:
			empty = append(empty, field.Name)
		}
	}
	if empty != nil {
		line("empty", strings.Join(empty, ", "))
	}
	if ask.Rule != "" {
		line("rule", ask.Rule)
	}
	return text.String()
}

// LoanLength returns a loan's length in words.
func LoanLength(loan wire.LoanTerms) string {
	if loan.Seconds < 120 {
		return fmt.Sprintf("%d seconds", loan.Seconds)
	}
	return fmt.Sprintf("%d minutes", (loan.Seconds+59)/60)
}
