package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

func (in *invocation) sweepCommand() *cobra.Command {
	var flags gateFlags
	cmd := &cobra.Command{
		Use:   "sweep [OWNER/REPO]",
		Short: "Bring every open pull request and merge group up to date",
		Long: `Record outcomes, judge the heads that have no verdict, recompute every open pull
request's status, dequeue what is no longer green, finish waiting merges and judge
the merge groups. The repository defaults to origin's.

It prints the verdicts that it gives. Exit codes: 0 done, 3 something could not be done.`,
		Example: "  sigil-ci sweep acme/api --auto-merge",
		Args:    cobra.MaximumNArgs(1),
	}
	flags.register(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := in.gateFor(cmd.Context(), append(args, "")[0], *flags.apiURL, in.gateOptions(cmd, flags))
		if err != nil {
			return err
		}
		done, err := reconcile.Sweep(cmd.Context(), g)
		err = errors.Join(err, in.printVerdicts(format, done.Verdicts))
		in.exit = exitPass
		for _, m := range done.Merges {
			in.progress(m.Pull + ": " + m.Reason)
		}
		in.progress(fmt.Sprintf("swept %s and %s", decide.Count(done.Pulls, "pull request"), decide.Count(done.Groups, "merge group")))
		return err
	}
	return cmd
}
