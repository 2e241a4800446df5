package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/cli/policytest"
	"github.com/sigil-ci/sigil-ci/internal/judge"
)

func policyCommand(env environment, out *console, open *wiring) *cobra.Command {
	test := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Try the working tree's config and Rego on made-up facts",
		Long: `Run YAML cases against the working tree's config and Rego. Nothing is deployed.
A path is a file or a folder; the default is ` + policytest.Folder + `. A file looks like this:

  cases:
    - name: a migration needs a person
      facts: {paths: [db/0042.sql], mode: auto}
      expect: {decision: REVIEW, reasons: [opa_policy]}

Facts: paths, labels, author, base, from_fork, mode, trust, frozen, time, scenarios,
holdouts, checks, coverage, missing. Exit codes: 0 all pass, 1 some fail, 3 bad usage.`,
		Example: "  sigil-ci policy test\n  sigil-ci policy test .sigil/tests/payments.yaml --format json",
	}
	formatFlag(test, out)
	service := test.Flags().String("service", "", "the service of the cases that name none (default: default_service, else every service)")
	return group("policy", "Test the rules that decide", withRun(test, func(ctx context.Context, paths []string) error {
		return open.withWorkingJudge(ctx, evalOptions{}, func(j *judge.Judge) error {
			if len(paths) == 0 {
				top, err := gitrepo.WorkTree(ctx, env.dir)
				if err != nil {
					return err
				}
				paths = []string{filepath.Join(top, policytest.Folder)}
			}
			for i, typed := range paths {
				paths[i] = env.path(typed)
			}
			cases, err := policytest.Load(paths)
			if err != nil {
				return err
			}
			outcome, err := policytest.Run(ctx, j, *service, cases)
			if err != nil {
				return err
			}
			out.exitIf(outcome.Failed > 0, exitFail)
			return out.print(outcome)
		})
	}))
}
