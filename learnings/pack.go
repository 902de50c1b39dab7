package learnings

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"run-browser/internal/plain"
	"run-browser/internal/textfile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Pack is a site's notes and tools.
type Pack struct {
	Manifest
	Source Source
	// Path is its folder.
	Path string

	files    fs.FS
	folder   string
	patterns []policy.Pattern
	// content maps the path of each of its files to the file's text.
	content map[string]string
	// unreviewed contains the files that the user hasn't reviewed in their current form. It is nil until the pack is
	// loaded.
	unreviewed map[string]bool
	broken     bool
}

// Place is a canonical host with its port, which is 0 if none was given.
type Place struct {
	Host string
	Port int
}

// ParsePlace parses an http or https URL, or a host.
func ParsePlace(text string) (Place, error) {
	address := text
	if !strings.Contains(text, "://") {
		address = "https://" + text
	}
	u, err := policy.ParseURL(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return Place{}, wire.Errorf(wire.BadArgument, "%s is not a site", quoted(text)).WithHint("Give a host such as example.com, or an http or https URL.")
	}
	if u.Port() == "" && address != text {
		return Place{Host: u.Hostname()}, nil
	}
	return Place{u.Hostname(), policy.Port(u)}, nil
}

// Covers reports whether the place is in the pack's domains.
func (p *Pack) Covers(at Place) bool {
	return slices.ContainsFunc(p.patterns, func(pattern policy.Pattern) bool {
		return pattern.Match(at.Host, at.Port) || at.Port == 0 && pattern.String() != "*."+at.Host && pattern.Host() == at.Host
	})
}

// Layer returns the hosts that the pack's tools may reach: its domains, and the host of the page that it has
// recognized, if there is one.
func (p *Pack) Layer(recognized *Place) policy.HostList {
	layer := policy.HostList{Label: "the domains of pack " + p.ID, Patterns: p.patterns, Change: "add it to domains in the pack's manifest"}
	if recognized != nil {
		layer.Patterns = append(slices.Clip(p.patterns), policy.ExactPattern(recognized.Host, recognized.Port))
	}
	return layer
}

// Reviewed reports whether the user has written or reviewed the whole pack in its current form.
func (p *Pack) Reviewed() bool { return len(p.unreviewed) == 0 }

// Entry is a tool in its pack.
type Entry struct {
	Tool
	Pack      *Pack
	Name      string
	InBrowser bool
}

// Tools returns the node tools and then the browser tools, by name.
func (p *Pack) Tools() []Entry {
	var tools []Entry
	for _, name := range sortedKeys(p.NodeTools) {
		tools = append(tools, Entry{p.NodeTools[name], p, name, false})
	}
	for _, name := range sortedKeys(p.BrowserTools) {
		tools = append(tools, Entry{p.BrowserTools[name], p, name, true})
	}
	return tools
}

func (t Entry) String() string { return t.Pack.ID + "." + t.Name }

// Code returns the text of the tool's file. For a browser tool, it is trimmed to an expression.
func (t Entry) Code() string {
	code := textfile.TrimBOM(t.Pack.content[t.Path])
	if t.InBrowser {
		return strings.TrimRight(code, "; \t\r\n")
	}
	return code
}

// Blame adds the tool's name and line to an error from inside the tool, and removes the script's line.
func (t Entry) Blame(failure *wire.Error) *wire.Error {
	blamed, where := *failure, t.Path
	if failure.Line > 0 {
		where = fmt.Sprintf("%s:%d", t.Path, failure.Line)
	}
	blamed.Message, blamed.Line = fmt.Sprintf("%s (%s): %s", t, where, failure.Message), 0
	return &blamed
}

func (t Entry) kind() string {
	if t.InBrowser {
		return "browser"
	}
	return "node"
}

func (t Entry) call() string {
	helper := "runSiteTool"
	if t.InBrowser {
		helper = "runSiteBrowserTool"
	}
	return fmt.Sprintf("await %s('%s', '%s', %s)", helper, t.Pack.ID, t.Name, t.signature())
}

func names(tools []Entry) string {
	list := make([]string, len(tools))
	for i, tool := range tools {
		list[i] = tool.Name
	}
	return plain.Line(strings.Join(list, ", "), 300)
}
