// Package e2e lets a test drive the built sigil-ci command as its users do:
// against the twin over HTTP, with real git and real processes.
//
// The tests are in the suites below this folder. Go gives a package ten minutes,
// so split a suite before it takes half of that on two cores.
package e2e
