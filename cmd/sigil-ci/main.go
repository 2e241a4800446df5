// Command sigil-ci is a merge gate for pull requests opened by coding agents.
package main

import (
	"github.com/sigil-ci/sigil-ci/internal/base/crash"
	_ "github.com/sigil-ci/sigil-ci/internal/base/firstgc" // for a quicker start
	"github.com/sigil-ci/sigil-ci/internal/cli"
)

func main() { crash.Main(cli.Main) }
