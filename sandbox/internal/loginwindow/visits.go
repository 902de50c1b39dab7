package loginwindow

import (
	"regexp"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/weburl"
)

// Visits records which origins the sign-in window has shown, from the browser's target
// events, so that nothing attaches to the user's pages. It is safe for concurrent use.
type Visits struct {
	mu sync.Mutex
	// open contains the open pages, and is nil once the last one has closed.
	open   map[target.ID]bool
	closed chan struct{}
	pages  []string
}

// NewVisits returns the record of a window that opens at the given address.
func NewVisits(first string) *Visits {
	return &Visits{open: map[target.ID]bool{}, closed: make(chan struct{}), pages: []string{first}}
}

// Closed returns a channel that is closed when the window's last page closes.
func (w *Visits) Closed() <-chan struct{} { return w.closed }

// Shown returns the sites and the addresses that the window has shown.
func (w *Visits) Shown() (sites, pages []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, address := range w.pages {
		if _, site := weburl.OriginAndSite(address); !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	return sites, slices.Clone(w.pages)
}

var plainHost = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*$`) })

// OtherHosts returns the hosts of other sites that the window has shown since it opened on its first site.
func (w *Visits) OtherHosts() (hosts []string) {
	sites, pages := w.Shown()
	for _, address := range pages {
		// A page chooses these names, and the user pastes them into a shell.
		if u, ok := weburl.Parse(address); ok && plainHost().MatchString(u.Hostname()) && weburl.Site(address) != sites[0] && !slices.Contains(hosts, u.Hostname()) {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}

// Follow takes one of the browser's events.
func (w *Visits) Follow(event cdp.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var params struct {
		Info *target.Info `json:"targetInfo"`
		ID   target.ID    `json:"targetId"`
	}
	if w.open == nil || cdp.Unmarshal(event.Params, &params) != nil {
		return
	}
	switch event.Method {
	case "Target.targetCreated", "Target.targetInfoChanged":
		if params.Info.Type != "page" || params.Info.Subtype != "" {
			return
		}
		w.open[params.Info.TargetID] = true
		if origin, _ := weburl.OriginAndSite(params.Info.URL); origin != "" && !slices.Contains(w.pages, origin) {
			w.pages = append(w.pages, origin)
		}
	case "Target.targetDestroyed":
		if w.open[params.ID] && len(w.open) == 1 {
			w.open = nil
			close(w.closed)
		}
		delete(w.open, params.ID)
	}
}
