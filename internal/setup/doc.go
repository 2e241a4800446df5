// Package setup gets a team started: it creates the GitHub App, writes a
// repository's first files, and checks that all is in place.
package setup
