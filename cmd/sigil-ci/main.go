// Command sigil-ci is a merge gate for pull requests opened by coding agents.
package main

import (
	"github.com/sigil-ci/sigil-ci/internal/cli"
	"github.com/sigil-ci/sigil-ci/internal/crash"
)

func main() { crash.Main(cli.Main) }
