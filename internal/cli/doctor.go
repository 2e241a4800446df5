package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/cli/doctor"
)

func doctorCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix what is wrong",
		Long: `Check the working tree's config, scenarios and workflows, your key, and the sandbox or Docker,
and say what the gate cannot measure here. With a token it also checks that token's permissions,
and the repository's rules. It changes nothing.

Exit codes: 0 no check failed, 1 some did, 3 bad usage.`,
		Example: "  sigil-ci doctor\n  GITHUB_TOKEN=\"$(gh auth token)\" sigil-ci doctor",
		Args:    takes(),
	}
	formatFlag(cmd, out)
	apiURL := apiURLFlag(cmd)
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		workspace, err := open.workspace(ctx, evalOptions{})
		if err != nil {
			return err
		}
		working := *workspace
		rules, remove, err := working.Clone.WorkingTree(ctx, env.dir)
		if err != nil {
			return err
		}
		defer remove()
		target := doctor.Target{Judge: working.Judge(rules), Workspace: workspace}
		if target.Root, err = gitrepo.WorkTree(ctx, env.dir); err != nil {
			return err
		}
		target.GitHub, target.NoGitHub = open.github(*apiURL)
		target.AppID, _ = strconv.ParseInt(strings.TrimSpace(env.get("SIGIL_APP_ID")), 10, 64) // NoGitHub tells of a bad one
		checks := doctor.Run(ctx, target)
		out.exitIf(checks.Failed > 0, exitFail)
		return cmp.Or(ctx.Err(), out.print(checks))
	})
}
