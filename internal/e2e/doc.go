// Package e2e tests the built binaries against a real browser, on loopback.
package e2e
