//go:build !race

package harness

// The commands are built as they are for a release.
const (
	buildFolder = "e2e"
	raceFlag    = "-race=false"
	cgoSetting  = "CGO_ENABLED=0"
)
