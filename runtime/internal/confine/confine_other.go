//go:build !linux || !(amd64 || arm64)

package confine

import "runtime"

// Process confines nothing on this system, and says so.
func Process() (confined, unconfined []string) {
	return []string{}, []string{"the worker isn't confined on " + runtime.GOOS + "/" + runtime.GOARCH}
}

// LimitData does nothing on this system.
func LimitData(uint64) {}
