//go:build race

package harness

// Under go test -race the commands are built with the race detector too, which needs cgo.
const (
	buildFolder = "e2e-race"
	raceFlag    = "-race=true"
	cgoSetting  = "CGO_ENABLED=1"
)
