package audit

// A page can repeat a request without end, so its entries are limited for each subject, and in all.
const (
	maxPerSubject = 20
	maxInBudget   = 500
)

// Budget limits the entries that pages can cause. The zero value is unused. It is not safe for concurrent use.
type Budget struct {
	counts map[[4]string]int
	total  int
}

// Admit reports whether to write the entry. The last one that it admits says so, and a page's origin is admitted once.
func (b *Budget) Admit(e *Entry) bool {
	subject := [4]string{string(e.Kind), e.Origin, e.Target, e.Detail}
	count := b.counts[subject]
	if b.total == maxInBudget || count == maxPerSubject || count > 0 && e.Kind == KindPage {
		return false
	}
	if b.counts == nil {
		b.counts = map[[4]string]int{}
	}
	b.counts[subject]++
	if b.total++; b.total == maxInBudget {
		e.Detail += " (the pages' further entries are left out until the next run)"
	} else if count+1 == maxPerSubject {
		e.Detail += " (further ones are left out until the next run)"
	}
	return true
}
