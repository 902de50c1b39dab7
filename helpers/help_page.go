package helpers

import (
	"regexp"
	"slices"
	"strings"
)

// declaredInterface is an interface of text/page.d.ts.
type declaredInterface struct {
	name, text string
	// heading is its name, and those that it extends.
	heading string
	members []string
}

func pageInterfaces() (all []declaredInterface) {
	member := regexp.MustCompile(`(?m)^  ([\w$]+)`)
	for _, match := range regexp.MustCompile(`(?ms)^interface ((\w+)[^{\n]*) \{\n.*?^\}`).FindAllStringSubmatch(pageTypesText, -1) {
		declared := declaredInterface{name: match[2], heading: match[1], text: match[0]}
		for _, found := range member.FindAllStringSubmatch(declared.text, -1) {
			declared.members = append(declared.members, found[1])
		}
		declared.members = slices.Compact(declared.members)
		all = append(all, declared)
	}
	return all
}

// pageOverview returns help('page').
func pageOverview() string {
	lines := []string{pageHelpText}
	for _, declared := range pageInterfaces() {
		lines = append(lines, declared.heading+": "+strings.Join(declared.members, " "))
	}
	return strings.Join(lines, "\n")
}
