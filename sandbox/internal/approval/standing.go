package approval

import (
	"cmp"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
)

func (r *request) isStanding() bool { return r.state == granted && r.standing }

// Grants returns the standing grants, oldest first.
func (s *Store) Grants() []wire.Grant {
	list := []wire.Grant{}
	for _, r := range s.unexpired() {
		if r.isStanding() {
			list = append(list, wire.Grant{ID: r.ID, Space: r.Space, Allows: cmp.Or(r.review.Kind, r.Action), Origin: r.Origin, Expires: r.Expires})
		}
	}
	return list
}

// Withdraw ends a standing grant, and returns the audit entry.
func (s *Store) Withdraw(id string) (audit.Entry, error) {
	r := s.find(func(r *request) bool { return r.ID == id && r.isStanding() })
	if r == nil {
		return audit.Entry{}, wire.Errorf(wire.NotFound, "there is no standing grant %.40q", id).WithHint("`browserctl grants` lists them.")
	}
	s.drop(func(other *request) bool { return other == r })
	return r.auditEntry(audit.KindPerson, "withdrawn"), nil
}
