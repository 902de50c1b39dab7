package config

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"run-browser/internal/suggest"
	"run-browser/sandbox/policy"
)

// decoder fills a Config from entries.
type decoder struct {
	*Config
	toolNames []string
}

// setter validates and stores the value of one key.
type setter func(entry) *lineError

func (d decoder) keys() map[string]setter {
	rules := d.Rules
	keys := map[string]setter{
		"version":                 checkVersion,
		"mode":                    setMode(&rules.Mode),
		"browser.executable":      setText(&d.Browser.Executable, expandHome),
		"browser.sha256":          setText(&d.Browser.SHA256, parseHash),
		"browser.run_sha256":      setText(&d.Browser.RunSHA256, parseHash),
		"browser.launcher_sha256": setText(&d.Browser.LauncherSHA256, parseHash),
		"browser.connect":         setText(&d.Browser.Connect, parseEndpoint),
		"browser.headless":        setBool(func(on bool) { d.Browser.Headless = &on }),
		"network.hosts":           func(e entry) *lineError { return wrongType(e, `a table, such as { "shop.test" = "127.0.0.1" }`) },
		"network.proxy":           setText(&d.Proxy.URL, parseProxy),
		"network.no_proxy":        setList(&d.Proxy.Bypass, parseBypass),
		"network.fake_ip":         setList(&rules.FakeIP, parseFakeIP),
		"logins.minutes":          setMinutes(&d.LongestLoan),
		"logins.confirm":          setConfirm(&rules.Confirm),
		"files.read":              setList(&rules.ReadFolders, parseFolder),
		"files.write":             setList(&rules.WriteFolders, parseFolder),
		"vault.access": setChoice([]VaultAccess{VaultAlways, VaultWhileUnlocked, VaultNever},
			func(access VaultAccess, _ int) { d.Vault = access }),
		"person.help":         setBool(func(on bool) { d.Help = on }),
		"spaces.idle_minutes": setMinutes(&d.SpaceIdle),
	}
	addLists(keys, "network", &rules.Network, policy.ParsePattern)
	addLists(keys, "logins", &rules.Logins, parseSite)
	addLists(keys, "tools", &rules.Tools, d.parseTool)
	return keys
}

func addLists[T any](keys map[string]setter, section string, lists *policy.Lists[T], parse func(string) (T, error)) {
	keys[section+".default"] = setChoice([]policy.Verdict{policy.Allow, policy.Ask, policy.Deny},
		func(v policy.Verdict, line int) { lists.Default = policy.Setting[policy.Verdict]{Value: v, Line: line} })
	keys[section+".allow"] = setList(&lists.Allow, parse)
	keys[section+".ask"] = setList(&lists.Ask, parse)
	keys[section+".deny"] = setList(&lists.Deny, parse)
}

func sections() []string {
	return []string{"browser", "network", "logins", "tools", "files", "vault", "person", "spaces", "sites"}
}

func (d decoder) decode(entries []entry) *lineError {
	keys := d.keys()
	// Check the version first, because errors about a newer format's keys would be misleading.
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name() == "version" }); i >= 0 {
		if problem := checkVersion(entries[i]); problem != nil {
			return problem
		}
	}
	for _, e := range entries {
		if problem := d.decodeEntry(e, keys); problem != nil {
			return problem
		}
	}
	return nil
}

func (d decoder) decodeEntry(e entry, keys map[string]setter) *lineError {
	name := e.name()
	switch {
	case e.kind == unstable.ArrayTable:
		return errorAt(e.line, "[[%s]] has doubled brackets", name).withHint("Write [%s].", name)
	case e.isTable() && (name == "network.hosts" || slices.Contains(sections(), name)):
		return nil
	case slices.Contains(sections(), name):
		return wrongType(e, "a section, written ["+name+"]")
	case e.path[0] == "sites":
		return d.decodeSite(e)
	case len(e.path) > 2 && e.path[0] == "network" && e.path[1] == "hosts":
		return d.decodeHost(e)
	case keys[name] != nil && strings.Count(name, ".") == len(e.path)-1:
		return keys[name](e)
	case e.isTable() && len(e.path) == 1:
		return errorAt(e.line, "unknown section [%s]; the nearest is [%s]", name, nearest(name, sections())).
			withHint("The sections are %s.", strings.Join(sections(), ", "))
	default:
		return unknownKey(e, slices.Sorted(maps.Keys(keys)))
	}
}

// unknownKey suggests a similar key in the same section, or the section that this exact key belongs in.
func unknownKey(e entry, known []string) *lineError {
	last := len(e.path) - 1
	section, key := strings.TrimSuffix(e.name(), e.path[last]), e.path[last]
	var siblings, elsewhere []string
	for _, name := range known {
		if rest, ok := strings.CutPrefix(name, section); ok && !strings.Contains(rest, ".") {
			siblings = append(siblings, rest)
		} else if name == key || strings.HasSuffix(name, "."+key) {
			elsewhere = append(elsewhere, name)
		}
	}
	meant := nearest(e.name(), known)
	sibling, near := suggest.Nearest(key, siblings)
	switch {
	case !near && len(elsewhere) > 0:
		meant = nearest(e.name(), elsewhere)
	case len(siblings) > 0:
		meant = section + sibling
	}
	f := errorAt(e.line, "unknown key %q; the nearest is %q", e.name(), meant)
	if home, key, ok := strings.Cut(meant, "."); ok {
		return f.withHint("Write %s under [%s].", key, home)
	}
	return f.withHint("Write %s above the first [section].", meant)
}

func nearest(miss string, names []string) string {
	name, _ := suggest.Nearest(miss, names)
	return name
}

// hostKey joins a host that was written without quotes, which TOML splits at
// its dots.
func hostKey(parts []string) (string, error) {
	if len(parts) > 1 && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, ".") }) {
		return "", errors.New(strconv.Quote(parts[0]) + " can't have a subsection")
	}
	return policy.CanonicalHost(strings.Join(parts, "."))
}

func (d decoder) decodeHost(e entry) *lineError {
	const hint = `Map one name, with no port or wildcard, to one address: "shop.test" = "127.0.0.1".`
	name, err := hostKey(e.path[2:])
	if err != nil {
		return errorAt(e.line, "network.hosts: %v", err).withHint(hint)
	}
	if _, err := netip.ParseAddr(name); err == nil {
		return errorAt(e.line, "network.hosts: %s is an address, not a name", name).withHint(hint)
	}
	addr, err := netip.ParseAddr(strings.Trim(e.text, "[] "))
	if e.kind != unstable.String || err != nil {
		return errorAt(e.line, "network.hosts: the value of %q is not an IP address", name).withHint(hint)
	}
	if earlier, ok := d.Rules.Hosts[name]; ok {
		return errorAt(e.line, "network.hosts: %q is already mapped on line %d", name, earlier.Line)
	}
	if d.Rules.Hosts == nil {
		d.Rules.Hosts = map[string]policy.Setting[netip.Addr]{}
	}
	d.Rules.Hosts[name] = policy.Setting[netip.Addr]{Value: addr.WithZone("").Unmap(), Line: e.line}
	return nil
}

// decodeSite stores each key as a separate SiteRules. That works because all the rules for a site apply together.
func (d decoder) decodeSite(e entry) *lineError {
	site := policy.SiteRules{Mode: policy.Setting[policy.Mode]{Value: policy.Full}}
	keys := map[string]setter{
		"mode":       setMode(&site.Mode),
		"companions": setList(&site.Companions, policy.ParsePattern),
		"confirm":    setConfirm(&site.Confirm),
		"read_posts": setList(&site.ReadPosts, parsePath),
	}
	parts, key := e.path[1:], e.path[len(e.path)-1]
	if !e.isTable() && len(parts) > 0 {
		parts = parts[:len(parts)-1]
	}
	var err error
	if site.Host, err = hostKey(parts); err != nil {
		return errorAt(e.line, "sites: %v", err).withHint(`Name one site, with no scheme, port or wildcard: [sites."mail.example"].`)
	}
	if e.isTable() {
		return nil
	}
	if keys[key] == nil {
		return errorAt(e.line, "unknown key %q in [sites.%q]; the nearest is %q", key, site.Host, nearest(key, slices.Sorted(maps.Keys(keys)))).
			withHint("The keys of a site are mode, confirm, companions and read_posts.")
	}
	if problem := keys[key](e); problem != nil {
		return problem
	}
	d.Rules.Sites = append(d.Rules.Sites, site)
	return nil
}
