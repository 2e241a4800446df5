// Command clocked is sigil-ci with a clock that a test can set ahead.
package main

import (
	"context"
	"os"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/cli"
)

func main() {
	ahead, err := time.ParseDuration(os.Getenv("CLOCK_AHEAD"))
	if err != nil {
		os.Exit(cli.Main(os.Args[1:])) // one of the gate's helpers, which have no environment
	}
	os.Exit(cli.Run(context.Background(), cli.Process{
		Args: os.Args[1:], Dir: ".", Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, LookupEnv: os.LookupEnv,
		Now: func() time.Time { return time.Now().Add(ahead) },
	}))
}
