// Package e2e holds the tests that drive the built sigil-ci command as its users
// do: against the twin over HTTP, with real git and real processes.
package e2e
