package guard

import (
	"slices"

	"run-browser/sandbox/internal/headers"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// Request is a page's request that the browser has paused.
type Request struct {
	risk.PausedRequest
	// ID differs in each session that pauses the request, and NetworkID doesn't. Redirected is the previous hop's ID.
	ID, Redirected, NetworkID, FrameID string
	// AddedHeaders are sent along with the page's own.
	AddedHeaders headers.Fields
	// Oversized is set if the body is too large to read.
	Oversized bool
	// Page is what is known about the page that made the request.
	Page Page
}

// Check decides whether a request may leave. Unless it may, the assessment says what it appears to do. The user's own
// requests may always leave, and so may one that needs approval and has a standing grant.
func (s *State) Check(p policy.Policy, r Request, usersOwn func(*risk.Assessment) bool, granted func(policy.Decision) bool) (*risk.Assessment, policy.Decision) {
	if !p.GuardsRequests() {
		return nil, allow
	}
	s.NoteFrame(r.FrameID)
	a, decision := r.decide(p)
	switch {
	case a == nil:
		return nil, allow
	case decision.Allowed() || usersOwn(a):
	case decision.Verdict == policy.Deny:
		return a, decision
	// The server chose where an allowed request leads. A redirect that repeats a write is judged like a new request.
	case s.cleared[r.Redirected] && !risk.IsWrite(r.Method):
	case granted(decision), s.pass.use(r):
	default:
		return a, decision
	}
	s.clear(r, !decision.Allowed())
	return nil, allow
}

// decide returns a nil assessment for a request that plainly only reads.
func (r Request) decide(p policy.Policy) (*risk.Assessment, policy.Decision) {
	u, err := policy.ParseURL(r.URL)
	if err != nil || !weburl.IsWeb(u) || !risk.IsWrite(r.Method) && u.RawQuery == "" || risk.IsWrite(r.Method) && p.IsRead(r.Method, u) {
		return nil, allow
	}
	request := r.Decode(u)
	for name, value := range r.AddedHeaders {
		request.Header.Set(name, value)
	}
	request.LivePage, request.FieldFacts = r.Page.Live, r.Page.FieldFacts
	if r.Oversized {
		request.Body, request.Incomplete = nil, true
	}
	a := risk.Assess(request)
	if a.Kind == risk.Unreadable && !slices.Contains(p.Logins, policy.Site(u.Hostname())) {
		// Analytics are often compressed, and go to other sites.
		a.Kind = risk.None
	}
	if a.Kind == risk.None && !risk.IsWrite(a.Method) {
		return nil, allow
	}
	return a, p.Send(policy.PageRequest{Method: a.Method, Host: weburl.Host(u), Writes: risk.IsWrite(a.Method), Risk: string(a.Kind), Pattern: a.Pattern()})
}

// IsUsersInBorrowedTab reports whether a request that a borrowed tab makes while no script is at work counts as the
// user's. Nothing says whose input caused a request, so every-write doesn't guess.
func (s *State) IsUsersInBorrowedTab(p policy.Policy) bool {
	return !s.acted || !p.ConfirmsEveryWrite()
}

// NoteFrame records that a frame or a worker belongs to the space.
func (s *State) NoteFrame(id string) {
	if s.frames == nil {
		s.frames = map[string]bool{}
	}
	s.frames[id] = true
}

// NoteApproved records that the user has approved a paused request.
func (s *State) NoteApproved(r Request) { s.clear(r, true) }

// identity is the same in each session that pauses the request.
func (r Request) identity() string { return Digest(r.NetworkID, r.Method, r.URL) }

// clear records that the request may leave.
func (s *State) clear(r Request, approved bool) {
	const maxCleared = 1000
	if s.cleared == nil || len(s.cleared) >= maxCleared {
		s.cleared = map[string]bool{}
	}
	s.cleared[r.identity()] = true
	if approved && r.ID != "" {
		s.cleared[r.ID] = true
	}
}

// CheckReleased decides on a request that the browser's own session has paused, after any other session. When a tab,
// frame or worker ends, the browser releases its paused requests, and lets those of its unload handlers pass.
func (s *State) CheckReleased(p policy.Policy, r Request) policy.Decision {
	if !s.frames[r.FrameID] || s.cleared[r.identity()] {
		return allow
	}
	_, decision := r.decide(p)
	return decision
}
