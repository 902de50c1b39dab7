package helpers

func seeHelpers() []helper { return nil }
