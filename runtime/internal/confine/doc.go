// Package confine makes the OS restrict a worker to its pipes, in case a script ever escapes from the VM.
package confine
