// Package runbrowser embeds SKILL.md, which no package below it can reach.
package runbrowser

import _ "embed" // for go:embed

// Skill is the text of SKILL.md.
//
//go:embed SKILL.md
var Skill string
