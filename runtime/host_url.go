package runtime

import (
	"github.com/dop251/goja"
	"github.com/nlnwa/whatwg-url/url"
)

// urlPart is an attribute of a URL.
type urlPart struct {
	name string
	get  func(*url.Url) string
	set  func(*url.Url, string)
}

func urlParts() []urlPart {
	return []urlPart{
		{"protocol", (*url.Url).Protocol, (*url.Url).SetProtocol},
		{"username", (*url.Url).Username, (*url.Url).SetUsername},
		{"password", (*url.Url).Password, (*url.Url).SetPassword},
		{"host", (*url.Url).Host, (*url.Url).SetHost},
		{"hostname", (*url.Url).Hostname, (*url.Url).SetHostname},
		{"port", (*url.Url).Port, (*url.Url).SetPort},
		{"pathname", (*url.Url).Pathname, (*url.Url).SetPathname},
		{"search", (*url.Url).Search, (*url.Url).SetSearch},
		{"hash", (*url.Url).Hash, (*url.Url).SetHash},
	}
}

// parseURL returns the attributes of a URL, or null if it isn't one.
func (m *machine) parseURL(input string, base goja.Value) goja.Value {
	parse := url.Parse
	if !goja.IsUndefined(base) {
		parsedBase, err := url.Parse(base.String())
		if err != nil {
			return goja.Null()
		}
		parse = parsedBase.Parse
	}
	parsed, err := parse(input)
	if err != nil {
		return goja.Null()
	}
	return m.urlRecord(parsed)
}

// setURL returns the attributes of a valid URL after one of them is set.
func (m *machine) setURL(href, name, value string) goja.Value {
	parsed, err := url.Parse(href)
	if err != nil {
		m.throw("TypeError", "Invalid URL: "+href)
	}
	for _, part := range urlParts() {
		if part.name == name {
			part.set(parsed, value)
		}
	}
	return m.urlRecord(parsed)
}

func (m *machine) urlRecord(parsed *url.Url) goja.Value {
	record := m.vm.NewObject()
	check(record.Set("href", parsed.Href(false)))
	for _, part := range urlParts() {
		check(record.Set(part.name, part.get(parsed)))
	}
	return record
}
