// Package e2e contains no code. The packages below it test the built commands
// against a real browser on loopback, one subject each, using package harness.
package e2e
