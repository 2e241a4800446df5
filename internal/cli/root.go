package cli

import (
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

func (in *invocation) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sigil-ci",
		Short: "A merge gate for pull requests opened by coding agents",
		Long: `sigil-ci runs a pull request and its baseline against your scenarios, decides
ALLOW, REVIEW or BLOCK, records that in a signed ledger and tells GitHub.

Exit codes: 0 ALLOW, 1 REVIEW, 2 BLOCK, 3 bad usage or the result was not posted.
A crash ends by a signal, which a shell shows as 128 or more.`,
		Example: `  sigil-ci demo
  sigil-ci ci acme/api#42 --service api
  sigil-ci eval HEAD && sigil-ci decide HEAD`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(in.Stdin)
	root.SetOut(in.Stdout)
	root.SetErr(in.Stderr)
	root.SetFlagErrorFunc(usageError)
	for _, section := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Getting started", []*cobra.Command{in.demoCommand(), in.initCommand(), in.doctorCommand(), in.backtestCommand()}},
		{"Judging", []*cobra.Command{in.ciCommand(), in.evalCommand(), in.decideCommand(), in.sweepCommand(), in.serveCommand(), in.appCommand(), in.actionCommand()}},
		{"Scenarios and rules", []*cobra.Command{in.scenarioCommand(), in.runCommand(), in.keysCommand(), in.policyCommand(), in.schemaCommand(), in.generateTypesCommand(), in.twinCommand()}},
		{"Records", []*cobra.Command{in.trustCommand(), in.ledgerCommand(), in.reportCommand(), in.replayCommand(), in.evidenceCommand()}},
		{"Overruling the gate", []*cobra.Command{in.overrideCommand(), in.incidentCommand(), in.freezeCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title + ":"})
		for _, cmd := range section.commands {
			cmd.GroupID = section.title
			root.AddCommand(cmd)
		}
	}
	in.completeFlags(root)
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return hint.With(err, fmt.Sprintf("see %s --help", cmd.CommandPath()))
}

// group returns a command that only holds others. Cobra's own would answer a
// mistyped subcommand with its help and exit code 0.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError(cmd, fmt.Errorf("unknown command %q for %s", args[0], cmd.CommandPath()))
		}
		return usageError(cmd, fmt.Errorf("%s needs a subcommand", cmd.CommandPath()))
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// takes requires exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, fmt.Errorf("%s needs %s", cmd.Name(), names[len(args)]))
		case len(args) > len(names):
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		}
		return nil
	}
}
