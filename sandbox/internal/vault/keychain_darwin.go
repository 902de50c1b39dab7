package vault

import (
	"context"
	"os/exec"
)

// probeKeychain wants a default keychain, and shows no prompt.
func probeKeychain(ctx context.Context) error {
	return exec.CommandContext(ctx, "/usr/bin/security", "default-keychain").Run()
}
