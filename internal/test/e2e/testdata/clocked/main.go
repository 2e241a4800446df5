// Command clocked is sigil-ci with a clock that a test can set ahead.
package main

import (
	"context"
	"os"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/crash"
	"github.com/sigil-ci/sigil-ci/internal/cli"
)

func main() { crash.Main(run) }

func run(args []string) int {
	ahead, err := time.ParseDuration(os.Getenv("CLOCK_AHEAD"))
	if err != nil {
		return cli.Main(args) // one of the gate's helpers, which have no environment
	}
	return cli.Run(context.Background(), cli.Process{
		Args: args, Dir: ".", Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, LookupEnv: os.LookupEnv,
		Now: func() time.Time { return time.Now().Add(ahead) },
	})
}
