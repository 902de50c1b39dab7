// Package confine has the OS hold a worker to its pipes, in case a script
// ever breaks out of the VM.
package confine
