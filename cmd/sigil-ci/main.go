// Command sigil-ci is a merge gate for pull requests opened by coding agents.
package main

import (
	"os"

	"github.com/sigil-ci/sigil-ci/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
