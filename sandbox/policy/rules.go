package policy

import (
	"fmt"
	"net/netip"
	"slices"

	"run-browser/internal/wire"
)

// ConfigFile is the name of the file that Rules come from.
const ConfigFile = "config.toml"

// Setting is a value with its line in the config; line 0 is a default.
type Setting[T any] struct {
	Value T
	Line  int
}

func (s Setting[T]) source() string {
	if s.Line == 0 {
		return "default"
	}
	return fmt.Sprintf("%s:%d", ConfigFile, s.Line)
}

// Lists is one section's allow, ask and deny lists. Deny beats ask, ask beats
// allow, and any of them beats Default.
type Lists[T any] struct {
	Default          Setting[Verdict]
	Allow, Ask, Deny []Setting[T]
}

// Rules is what the config says about permissions.
type Rules struct {
	Mode    Setting[Mode]
	Network Lists[Pattern]
	// Hosts maps canonical names to the addresses that are dialled for them.
	Hosts map[string]Setting[netip.Addr]
	// FakeIP lists the ranges from which a proxy's DNS hands out placeholder addresses.
	FakeIP []Setting[netip.Prefix]
	// Logins lists sites.
	Logins Lists[string]
	// Confirm says which requests need approval in a login: "risky" or "every-write".
	Confirm Setting[string]
	// Tools lists helpers, classes, CDP methods, and CDP domains as "Input.*".
	Tools Lists[string]
	// ReadFolders and WriteFolders are absolute paths beyond the defaults.
	ReadFolders, WriteFolders []Setting[string]
	Sites                     []SiteRules
}

// SiteRules narrows the rules for spaces that have one site's login.
type SiteRules struct {
	// Host is the canonical name of the section. Its site selects the layer.
	Host string
	// Mode is Full where the section doesn't narrow it.
	Mode       Setting[Mode]
	Companions []Setting[Pattern]
	// Confirm narrows the rules only if it is "every-write".
	Confirm Setting[string]
	// ReadPosts are the paths, on Host and below, whose POSTs count as reads.
	ReadPosts []Setting[string]
}

func (s SiteRules) section() string { return fmt.Sprintf("sites.%q", s.Host) }

// DefaultRules returns the rules that hold without a config.
func DefaultRules() *Rules {
	return &Rules{
		Mode:    Setting[Mode]{Value: Guard},
		Network: Lists[Pattern]{Default: Setting[Verdict]{Value: Allow}},
		Logins:  Lists[string]{Default: Setting[Verdict]{Value: Ask}},
		Confirm: Setting[string]{Value: wire.ConfirmRisky},
		Tools:   Lists[string]{Default: Setting[Verdict]{Value: Allow}},
	}
}

// Mapped returns the address that network.hosts gives a canonical name.
func (r *Rules) Mapped(host string) (netip.Addr, bool) {
	mapped, ok := r.Hosts[host]
	return mapped.Value, ok
}

// Values returns the settings without their lines.
func Values[T any](settings []Setting[T]) []T {
	values := make([]T, len(settings))
	for i, setting := range settings {
		values[i] = setting.Value
	}
	return values
}

func (r *Rules) sitesOf(sites []string) []SiteRules {
	var layers []SiteRules
	for _, layer := range r.Sites {
		if slices.Contains(sites, Site(layer.Host)) {
			layers = append(layers, layer)
		}
	}
	return layers
}

// finding is what one section says about one thing.
type finding struct {
	verdict Verdict
	section string
	// entry is the list's entry that matched; it is empty for the default.
	entry  string
	source string
}

// find looks for a matching entry. The deny and ask lists match with restricts, which may be broader than permits, the
// test for the allow list.
func (l Lists[T]) find(section string, restricts, permits func(T) bool) finding {
	for verdict, list := range [...][]Setting[T]{Deny: l.Deny, Ask: l.Ask, Allow: l.Allow} {
		matches := restricts
		if Verdict(verdict) == Allow {
			matches = permits
		}
		for _, entry := range list {
			if matches(entry.Value) {
				return finding{Verdict(verdict), section, fmt.Sprint(entry.Value), entry.source()}
			}
		}
	}
	return finding{verdict: l.Default.Value, section: section, source: l.Default.source()}
}

func (f finding) listed() bool { return f.entry != "" }

func (f finding) decide(key, subject string) Decision {
	if f.verdict == Allow {
		return allowed()
	}
	d := Decision{
		Verdict: f.verdict,
		Rule:    fmt.Sprintf("%s.default = %q, %s", f.section, f.verdict, f.source),
		Reason:  subject + " is denied",
		Change:  fmt.Sprintf("add it to %s.allow in %s", f.section, ConfigFile),
	}
	if f.listed() {
		d.Rule = fmt.Sprintf("%s.%s %q, %s", f.section, f.verdict, f.entry, f.source)
		d.Change = fmt.Sprintf("remove %q from %s.%s in %s", f.entry, f.section, f.verdict, ConfigFile)
	}
	if f.verdict == Ask {
		d.Key, d.Reason, d.Change = key, subject+" needs approval", "approve it, or "+d.Change
	}
	return d
}
