package vault

import (
	"context"
	"errors"

	"github.com/godbus/dbus/v5"
)

// probeKeychain checks that there is a Secret Service with a default collection. It starts no bus, and shows no prompt.
func probeKeychain(ctx context.Context) error {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer bus.Close()
	if err := bus.Auth(nil); err != nil {
		return err
	}
	if err := bus.Hello(); err != nil {
		return err
	}
	var collection dbus.ObjectPath
	err = bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets").
		CallWithContext(ctx, "org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection)
	if err == nil && collection == "/" {
		return errors.New("no default collection")
	}
	return err
}
