// Command devtool is for those who work on sigil-ci, and is not released. It drives
// go test and git; docs/testing.md describes each command. Run it in a clone.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	if err := execute(); err != nil {
		fmt.Fprintln(os.Stderr, "devtool: error:", err)
		os.Exit(1)
	}
}

func execute() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root := &cobra.Command{Use: "devtool", Short: "The project's own gates", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(hardenCommand(), fuzzCommand(), benchCommand(), flakesCommand(), judgementCommand(), plantCommand(), releaseCommand())
	return root.ExecuteContext(ctx)
}

// group fails on a mistyped subcommand, where cobra's own would print its help and pass.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("%s needs one of its subcommands; see --help", cmd.CommandPath())
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// leaf is a command with no arguments, that works at the top of the clone.
func leaf(use, short string, run func(tree) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) (err error) {
		t := tree{ctx: cmd.Context(), dir: "."}
		if t.dir, err = t.output("git", "rev-parse", "--show-toplevel"); err != nil {
			return err
		}
		if t.scratch, err = os.MkdirTemp("", "devtool-"); err != nil {
			return err
		}
		defer os.RemoveAll(t.scratch)
		return run(t)
	}}
}
