//go:build !linux || !(amd64 || arm64)

package confine

import "runtime"

// Process does nothing on this system, and reports that.
func Process() (confined, unconfined []string) {
	return []string{}, []string{"the worker isn't confined on " + runtime.GOOS + "/" + runtime.GOARCH}
}

// LimitData does nothing on this system.
func LimitData(uint64) {}
