package learnings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"run-browser/internal/textfile"
	"run-browser/internal/wire"
)

// Recording is a script that has succeeded, with the information needed to run it again.
type Recording struct {
	Source string
	Args   json.RawMessage
	// StartURL is the page that was already open when the script started, if the script used it.
	StartURL string
	// Places are where it opened, fetched or worked on pages.
	Places []Place
	// Locators maps each ref that the script used to a stable target, or to "" if there is none.
	Locators map[int]string
	// Flaw, if set, is the reason why the script can't become a tool.
	Flaw *wire.Error
}

// Reached reports whether the script visited a host or one of its subdomains.
func (r Recording) Reached(host string) bool {
	return slices.ContainsFunc(r.Places, func(at Place) bool { return at.Host == host || strings.HasSuffix(at.Host, "."+host) })
}

var (
	refInCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("['\"`](?:@|ref=@?)(\\d{1,9})['\"`]") })
	tabInCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:Tab\\(|tab:)\\s*['\"`][0-9A-F]{32}['\"`]") })
	argInCode = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[^\w$.])args\??\.([A-Za-z_$][\w$]*)|\{([^{}]*)\}\s*=\s*args\b[^.\[?]`)
	})
)

// WrittenRefs returns the refs that appear in code as whole string literals.
func WrittenRefs(code string) []int {
	var refs []int
	for _, match := range refInCode().FindAllStringSubmatch(code, -1) {
		ref, _ := strconv.Atoi(match[1])
		refs = append(refs, ref)
	}
	return refs
}

// Draft is a tool that is ready to be saved.
type Draft struct {
	Name string
	Tool Tool
	Code string

	places []Place
}

// Draft turns the recording into a node tool.
func (r Recording) Draft(name, description string) (Draft, error) {
	if !isName(name) {
		return Draft{}, wire.Errorf(wire.Usage, "%s can't be a tool's name: %s", quoted(name), nameRule)
	}
	body, err := r.stableSource()
	if err != nil {
		return Draft{}, err
	}
	if r.StartURL != "" {
		body = "await openOrReuseTab(" + literal(r.StartURL) + ");\n" + body
	}
	// The body keeps its indentation, which a template literal may depend on. args is a global.
	return Draft{Name: name, places: r.Places, Code: "export async function runSavedScript() {\n" + body + "\n}\n", Tool: Tool{
		Description: cmp.Or(description, "A saved script."), Path: "tools/" + name + ".js", Callable: "runSavedScript", Args: r.arguments(),
	}}, nil
}

func (r Recording) stableSource() (string, error) {
	const hint = "Replace it with a stable target, such as text=Save or { selector, within }, run the script again, and save that."
	switch {
	case r.Flaw != nil:
		return "", r.Flaw
	case len(r.Places) == 0:
		return "", wire.Errorf(wire.Usage, "the script used no web page, so its tool would have no domain")
	case tabInCode().MatchString(r.Source):
		return "", wire.Errorf(wire.Usage, "the script names a tab by its id, which is temporary").WithHint("Reach the tab with openOrReuseTab(url), run the script again, and save that.")
	}
	for _, ref := range WrittenRefs(r.Source) {
		if locator, used := r.Locators[ref]; !used {
			return "", wire.Errorf(wire.Usage, "the script contains @%d but didn't use it, so its element isn't known", ref).WithHint(hint)
		} else if locator == "" {
			return "", wire.Errorf(wire.Usage, "@%d has no stable locator: only its position distinguishes it from other elements", ref).WithHint(hint)
		}
	}
	source := textfile.TrimBOM(r.Source)
	if strings.HasPrefix(source, "#!") {
		_, source, _ = strings.Cut(source, "\n")
	}
	return refInCode().ReplaceAllStringFunc(strings.Trim(source, "\r\n"), func(quoted string) string {
		return literal(r.Locators[WrittenRefs(quoted)[0]])
	}), nil
}

// literal returns text as a JavaScript string literal. It is safe for any text from a page.
func literal(text string) string {
	quoted := strings.TrimSpace(string(encode(text)))
	return "'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
}

// arguments declares the arguments that the script was given as required, and any others that it reads from args as
// optional. It doesn't keep their values.
func (r Recording) arguments() map[string]Value {
	args := map[string]Value{}
	for _, match := range argInCode().FindAllStringSubmatch(r.Source+"\n", -1) {
		for item := range strings.SplitSeq(match[1]+match[2], ",") {
			if name := strings.TrimSpace(item[:strings.IndexAny(item+"=", "=:")]); isName(name) {
				args[name] = Value{Type: "string"}
			}
		}
	}
	var given map[string]json.RawMessage
	_ = json.Unmarshal(r.Args, &given) // Empty Args leave the map empty.
	for name, value := range given {
		args[name] = Value{Type: strings.Replace(cmp.Or(typeOf(value), "string"), "integer", "number", 1), Required: true}
	}
	return args
}

// Saved describes a tool that has been saved.
type Saved struct {
	Path    string   `json:"path"`
	Domains []string `json:"domains"`
	// Call is how a script runs it.
	Call string `json:"call"`
	Code string `json:"code"`
}

// HostOf returns the host that the site argument of Save names, or "" if it is a plain id.
func HostOf(site string) string {
	at, err := ParsePlace(site)
	isPath := strings.Contains(site, "/") && !strings.Contains(site, "://")
	if err != nil || isPath || !strings.ContainsAny(site, ".:") && site != "localhost" {
		return ""
	}
	return at.Host
}

// Save adds an unreviewed tool to the state folder's pack for a site, which is an id or a host. If replace is set, it
// may replace an unreviewed tool of the same name.
func (l Library) Save(site string, draft Draft, replace bool) (Saved, error) {
	unlock, err := l.lock()
	if err != nil {
		return Saved{}, err
	}
	defer unlock()
	id, places := site, draft.places
	if host := HostOf(site); host != "" && !isName(site) {
		id = idOf(host)
	}
	p, err := l.Open().writablePack(id)
	if err != nil {
		return Saved{}, err
	}
	for _, other := range p.Tools() {
		switch sameName := other.Name == draft.Name && !other.InBrowser; {
		case !sameName && !strings.EqualFold(other.Path, draft.Tool.Path):
		case !sameName || !p.unreviewed[other.Path]:
			return Saved{}, wire.Errorf(wire.Usage, "%s exists, and only the user may replace it", other).WithHint("Choose another name.")
		case !replace:
			return Saved{}, wire.Errorf(wire.Usage, "%s exists", other).WithHint("Choose another name, or pass --replace.")
		}
	}
	var written struct{ NodeTools map[string]any }
	_ = json.Unmarshal([]byte(textfile.TrimBOM(p.content[manifestFile])), &written) // It has been parsed before.
	tools := map[string]any{}
	maps.Copy(tools, written.NodeTools)
	tools[draft.Name] = draft.Tool
	keys, domains := map[string]any{"nodeTools": tools}, slices.Clone(p.Domains)
	for _, at := range places {
		if !p.Covers(at) && !slices.Contains(domains, at.Host) {
			domains = append(domains, at.Host)
			keys["domains"] = domains
		}
	}
	saved := Saved{filepath.Join(p.Path, draft.Tool.Path), domains, Entry{draft.Tool, p, draft.Name, false}.call(), draft.Code}
	if err := p.put(draft.Tool.Path, draft.Code, keys); err != nil {
		return Saved{}, fmt.Errorf("the tool can't be saved: %w", err)
	}
	return saved, nil
}
