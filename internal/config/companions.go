package config

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// AddCompanions adds hosts to a site's companions in the config file, and leaves the rest of the file as it is.
func AddCompanions(home, site string, hosts []string) error {
	var quoted []string
	for _, host := range hosts {
		if _, err := policy.ParsePattern(host); err != nil {
			return wire.Errorf(wire.Usage, "%v", err)
		}
		quoted = append(quoted, strconv.Quote(host))
	}
	list := strings.Join(quoted, ", ")
	byHand := fmt.Sprintf("Add %s to companions under [sites.%q].", list, site)
	return edit(home, "browserctl logins companions", byHand, func(text []byte) []byte {
		newline := "\n"
		if bytes.Contains(text, []byte("\r\n")) {
			newline = "\r\n"
		}
		insert := func(at int, added string) []byte { return slices.Concat(text[:at], []byte(added), text[at:]) }
		line := newline + "companions = [" + list + "]"
		edited := insert(len(text), fmt.Sprintf("%s[sites.%q]%s%[1]s", newline, site, line))
		entries, _ := scan(text)
		for _, e := range entries {
			rest := text[e.keyStart:]
			switch e.name() {
			case "sites." + site + ".companions":
				return insert(e.keyStart+bytes.IndexByte(rest, '[')+1, list+", ")
			case "sites." + site:
				header, _, _ := bytes.Cut(rest, []byte(newline))
				edited = insert(e.keyStart+len(header), line)
			}
		}
		return edited
	})
}
