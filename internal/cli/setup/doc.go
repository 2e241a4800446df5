// Package setup gets a team started: it writes a repository's first files, and creates the GitHub App.
package setup
