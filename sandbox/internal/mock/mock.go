// Package mock keeps the rules that fake a space's responses, and the requests that wait for a script's answer.
package mock

import (
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/headers"
)

const (
	maxRules      = 200
	maxTotalBytes = 64 << 20
	maxWaiting    = 1000
)

// Rule is a checked mock.
type Rule struct {
	wire.Mock
	// ID is greater for a newer rule.
	ID int
	// Run is the id of the run that added the rule.
	Run     string
	pattern pattern
	used    int
}

// NewRule checks a mock that a run has given.
func NewRule(given wire.Mock, run string) (rule *Rule, err error) {
	rule = &Rule{Mock: given, Run: run}
	rule.Method = strings.ToUpper(given.Method)
	if rule.Method != "" && !httpguts.ValidHeaderFieldName(rule.Method) {
		return nil, wire.Errorf(wire.BadArgument, "%.40q is not an HTTP method", given.Method)
	}
	if rule.pattern, err = compile(given.Pattern); err == nil && given.Reply != nil {
		err = CheckReply(given.Reply)
	}
	return rule, err
}

// String returns the rule's method and pattern.
func (r *Rule) String() string { return strings.TrimSpace(r.Method + " " + r.pattern.text) }

// Waiting is a request that the script of its Rule has yet to answer.
type Waiting struct {
	wire.RoutedRequest
	Rule   *Rule
	Answer *wire.RouteAnswer
	taken  bool
}

// Set is the mocks of one space. The zero value is empty. It is not safe for concurrent use.
type Set struct {
	rules   []*Rule
	waiting []*Waiting
	lastID  int
}

// Active reports whether there is any rule.
func (s *Set) Active() bool { return len(s.rules) > 0 }

// Add adds a rule. It drops the older mocks that the new one hides for good, so a script can be repeated without limit.
func (s *Set) Add(rule *Rule) error {
	kept, size := []*Rule{}, 0
	for _, other := range append(slices.Clone(s.rules), rule) {
		if other.Reply != nil {
			if other != rule && rule.Reply != nil && rule.Times == 0 && other.Pattern == rule.Pattern && other.Method == rule.Method {
				continue
			}
			size += len(other.Reply.Body)
		}
		kept = append(kept, other)
	}
	if len(kept) > maxRules || size > maxTotalBytes {
		return wire.Errorf(wire.Limit, "a space can have at most %d mocks, with %d MiB of bodies", maxRules, maxTotalBytes>>20).WithHint("Call clearMocks().")
	}
	s.lastID++
	s.rules, rule.ID = kept, s.lastID
	return nil
}

// Remove removes the selected rules, and returns how many there were. Their waiting requests can still be answered.
func (s *Set) Remove(selected func(*Rule) bool) int {
	before := len(s.rules)
	s.rules = slices.DeleteFunc(s.rules, selected)
	return before - len(s.rules)
}

// All selects every rule.
func All(*Rule) bool { return true }

// choose returns the newest rule for a request, or nil, and counts the request against the rule's Times. The reply is
// nil if the rule's script must answer. Such a rule counts only while its run is the given one. If olderThan is set,
// only the rules before it count.
func (s *Set) choose(method, address string, fields headers.Fields, run string, olderThan *Rule) (*Rule, *wire.MockReply) {
	method, allowed := preflight(method, fields)
	for _, rule := range slices.Backward(s.rules) {
		if olderThan != nil && rule.ID >= olderThan.ID || rule.Reply == nil && rule.Run != run ||
			rule.Method != "" && rule.Method != method || !rule.pattern.matches(address) {
			continue
		}
		if allowed != nil {
			return rule, allowed
		}
		if rule.used++; rule.used == rule.Times {
			s.Remove(func(other *Rule) bool { return other == rule })
		}
		return rule, rule.Reply
	}
	return nil, nil
}

// Inherited lists the mocks that other runs have left, newest first.
func (s *Set) Inherited(run string) (list []string) {
	for _, rule := range slices.Backward(s.rules) {
		if rule.Reply != nil && rule.Run != run {
			list = append(list, rule.String())
		}
	}
	return list
}

// enqueue makes a request wait for the rule's script. It returns nil if too many are waiting.
func (s *Set) enqueue(rule *Rule, request wire.RoutedRequest) *Waiting {
	if len(s.waiting) >= maxWaiting {
		return nil
	}
	s.lastID++
	request.ID = s.lastID
	w := &Waiting{RoutedRequest: request, Rule: rule}
	s.waiting = append(s.waiting, w)
	return w
}

// dequeue forgets a request.
func (s *Set) dequeue(w *Waiting) {
	s.waiting = slices.DeleteFunc(s.waiting, func(other *Waiting) bool { return other == w })
}

// Take returns the oldest request of a run's rule that it has not returned before. done is true if there is such a
// request, or if there never will be.
func (s *Set) Take(run string, ruleID int) (request *wire.RoutedRequest, done bool) {
	isRule := func(rule *Rule) bool { return rule.ID == ruleID && rule.Run == run }
	for _, w := range s.waiting {
		if isRule(w.Rule) && !w.taken {
			w.taken = true
			return &w.RoutedRequest, true
		}
	}
	return nil, !slices.ContainsFunc(s.rules, isRule)
}

// Unanswered returns a run's waiting request, or nil.
func (s *Set) Unanswered(run string, id int) *Waiting {
	for _, w := range s.waiting {
		if w.ID == id && w.Rule.Run == run && w.Answer == nil {
			return w
		}
	}
	return nil
}
