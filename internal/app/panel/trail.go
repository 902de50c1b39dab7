package panel

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
)

// maxRows limits the result of a search.
const maxRows = 500

// row is an audit entry as the page shows it. A search looks at nothing else.
type row struct {
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Space   string    `json:"space"`
	Event   string    `json:"event"`
	Details []string  `json:"details,omitempty"`
	Rule    string    `json:"rule"`
	Origin  string    `json:"origin"`
	Result  string    `json:"result"`
	Tone    string    `json:"tone"`
}

// eventNames has the kinds whose own name would not be clear. Any other kind is shown by its name.
var eventNames = map[audit.Kind]string{
	audit.KindRun: "Script", audit.KindDenial: "Refused", audit.KindAsk: "Approval request", audit.KindPerson: "You",
}

func rowOf(e audit.Entry) row {
	r := row{Time: e.Time, Kind: string(e.Kind), Space: e.Space, Event: eventNames[e.Kind], Rule: e.Rule, Origin: e.Origin}
	switch {
	case e.Kind == audit.KindAction && e.Helper != "":
		r.Event, e.Helper = e.Helper, ""
	case e.Kind == audit.KindPerson && e.Run != "":
		r.Event = "Agent"
	case r.Event == "" && r.Kind != "":
		r.Event = strings.ToUpper(r.Kind[:1]) + r.Kind[1:]
	}
	r.Details = slices.DeleteFunc([]string{e.Helper, e.Detail, e.Target}, func(text string) bool { return text == "" })
	if e.Logins != "" {
		r.Details = append(r.Details, "(signed in to "+e.Logins+")")
	}
	r.Result, r.Tone = resultOf(e)
	return r
}

func resultOf(e audit.Entry) (text, tone string) {
	code := strings.ReplaceAll(string(e.Code), "_", " ")
	switch {
	case e.Code == wire.ApprovalRequired, e.Code == wire.UserInControl:
		return code, "ask"
	case e.Code != "", e.Kind == audit.KindDenial:
		return cmp.Or(code, "denied"), "bad"
	case e.Effect == wire.Unknown:
		return "effect unknown", "ask"
	case e.Effect == wire.None && e.Kind != audit.KindRun:
		return "no effect", ""
	case e.Effect != "":
		return "done", "good"
	}
	return "", ""
}

func rowsOf(entries []audit.Entry) []row {
	rows := make([]row, len(entries))
	for i, e := range entries {
		rows[i] = rowOf(e)
	}
	return rows
}

// contains reports whether the row shows each of the lower-case words. trail.js applies the same rule to new rows.
func (r row) contains(words []string, zone *time.Location) bool {
	shown := append([]string{r.Time.In(zone).Format(time.TimeOnly), r.Space, r.Event, r.Rule, r.Origin, r.Result}, r.Details...)
	text := strings.ToLower(strings.Join(shown, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// found is the result of a search of the whole log.
type found struct {
	Type  string `json:"type"`
	Query string `json:"query"`
	// Until is the end of the searched period. The page has been sent every later entry.
	Until time.Time `json:"until"`
	// Rows are the newest matches, oldest first. More is set if there are older ones.
	Rows []row `json:"rows"`
	More bool  `json:"more"`
}

func search(folder, query, zoneName string) (found, error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		zone = time.Local
	}
	// The page compares times in milliseconds.
	until, words := time.Now().Truncate(time.Millisecond), strings.Fields(strings.ToLower(query))
	entries, _, err := audit.Search(folder, audit.Filter{Until: until, Last: maxRows + 1}, func(e audit.Entry) bool {
		return rowOf(e).contains(words, zone)
	})
	extra := max(0, len(entries)-maxRows)
	return found{"found", query, until, rowsOf(entries[extra:]), extra > 0}, err
}

// serveSearches runs one search at a time until ctx ends.
func (s *session) serveSearches(ctx context.Context, folder string) {
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-s.searches:
			result, err := search(folder, next.Text, next.Zone)
			s.socket.send(result)
			s.reportError(err)
		}
	}
}

// queueSearch replaces any search that has not started yet.
func (s *session) queueSearch(next command) {
	select {
	case <-s.searches:
	default:
	}
	s.searches <- next
}
