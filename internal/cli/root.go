package cli

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// stampedVersion is set by the linker in a release build.
var stampedVersion string

func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func rootCommand(env environment, out *console, open *wiring) *cobra.Command {
	root := &cobra.Command{
		Use:   "sigil-ci",
		Short: "A merge gate for pull requests opened by coding agents",
		Long: `sigil-ci runs a pull request and its baseline against your scenarios, decides
ALLOW, REVIEW or BLOCK, records that in a signed ledger and tells GitHub.

Exit codes: 0 ALLOW, 1 REVIEW, 2 BLOCK, 3 bad usage or the result was not posted.
A crash ends by a signal, which a shell shows as 128 or more.`,
		Example: `  sigil-ci demo
  sigil-ci ci acme/api#42 --service api
  sigil-ci check`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(out.stdin)
	root.SetOut(out.stdout)
	root.SetErr(out.stderr)
	root.SetFlagErrorFunc(usageError)
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Getting started", demoCommand(env, out), initCommand(env, out, open), doctorCommand(env, out, open),
		backtestCommand(out, open))
	section("Judging", checkCommand(env, out, open), ciCommand(env, out, open), evalCommand(env, out, open), decideCommand(out, open),
		sweepCommand(env, out, open), serveCommand(env, out), appCommand(env, out), actionCommand(env, out, open))
	section("Scenarios and rules", scenarioCommand(env, out, open), runCommand(env, out), keysCommand(env, out, open),
		policyCommand(env, out, open), schemaCommand(out), generateTypesCommand(env, out), twinCommand(out))
	section("Records", trustCommand(out, open), ledgerCommand(env, out, open), reportCommand(out, open), replayCommand(out, open),
		evidenceCommand(env, out))
	section("Reviewing", inboxCommand(out, open))
	section("Overruling the gate", overrideCommand(out, open), incidentCommand(env, out, open), freezeCommand(out, open))
	completeFlags(env, root)
	return root
}

// withRun gives a command its action.
func withRun(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) }
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return hint.With(err, fmt.Sprintf("see %s --help", cmd.CommandPath()))
}

func usagef(cmd *cobra.Command, format string, args ...any) error {
	return usageError(cmd, fmt.Errorf(format, args...))
}

// group returns a command that only holds others. Cobra's own would answer a
// mistyped subcommand with its help and exit code 0.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.AddCommand(commands...)
	return withRun(cmd, func(_ context.Context, args []string) error {
		if len(args) > 0 {
			return usagef(cmd, "unknown command %q for %s", args[0], cmd.CommandPath())
		}
		return usagef(cmd, "%s needs a subcommand", cmd.CommandPath())
	})
}

// takes requires exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usagef(cmd, "%s needs %s", cmd.Name(), names[len(args)])
		case len(args) > len(names):
			return usagef(cmd, "unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// argumentOr returns a command's optional argument.
func argumentOr(args []string, otherwise string) string {
	if len(args) > 0 {
		return args[0]
	}
	return otherwise
}
