// Package workflows holds the example workflows, which sigil-ci init copies.
package workflows

import "embed"

// Files holds them by name.
//
//go:embed *.yml
var Files embed.FS
