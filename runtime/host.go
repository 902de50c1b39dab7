package runtime

import (
	"time"

	"github.com/dop251/goja"
)

// newHost returns the Go functions that the modules in js/ build on, and that
// scripts never see. js/host.d.ts declares them.
func (m *machine) newHost() *goja.Object {
	host := m.vm.NewObject()
	for name, value := range map[string]any{
		"show":    m.showKey,
		"print":   m.cliLog,
		"display": m.display,
		"json":    m.show,
		"now":     func() float64 { return float64(time.Since(m.started)) / float64(time.Millisecond) },
	} {
		check(host.Set(name, value))
	}
	return host
}
