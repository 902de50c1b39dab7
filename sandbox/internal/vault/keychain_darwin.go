package vault

import (
	"context"
	"os/exec"
)

// probeKeychain checks that there is a default keychain. It shows no prompt.
func probeKeychain(ctx context.Context) error {
	return exec.CommandContext(ctx, "/usr/bin/security", "default-keychain").Run()
}
