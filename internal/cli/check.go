package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

func checkCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Judge the working tree before you push, with no key, token or GitHub",
		Long: `Judge the working tree, uncommitted files included, as ci would judge a pull request with it. The rules
are those of the control ref as this clone has it. The holdouts are not run, and the mode and trust play no part.
The baseline's build and test results are kept for the next run.

Exit codes: 0 no findings, 1 REVIEW, 2 BLOCK, 3 bad usage.`,
		Example: "  sigil-ci check\n  sigil-ci check --service api --format json",
		Args:    takes(),
	}
	formatFlag(cmd, out)
	service, controlRef := serviceFlag(cmd), controlRefFlag(cmd)
	endpoints, noSandbox := endpointFlags(cmd), noSandboxFlag(cmd)
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		ws, err := open.workspace(ctx, *endpoints)
		if err != nil {
			return err
		}
		// Everyone gets the same answer, whatever key they hold.
		ws.Identity, ws.NoIdentity, ws.Host.NoSandbox = nil, keys.ErrNoIdentity, noSandbox()
		rules, err := ws.Clone.Offline(ctx, *controlRef)
		if err != nil {
			return err
		}
		services, err := rules.Services(*service)
		if err != nil {
			return err
		}
		head, err := ws.Clone.Repo.Resolve(ctx, "HEAD")
		if err == nil && !env.inActions() && change.IsOwnWork(ctx, &ws.Clone, "HEAD", head, rules.Commit) {
			ws.Host.NoSandbox = eval.RunUnconfined
		}
		scratch, commit, remove, err := ws.Clone.Repo.Scratch(ctx, env.dir)
		if err != nil {
			return err
		}
		defer remove()
		ws.Clone.Repo = scratch
		j := ws.Judge(rules)
		var verdicts []report.Report
		for _, service := range services {
			verdicts = append(verdicts, j.Check(ctx, service, commit))
		}
		return out.printVerdicts(verdicts)
	})
}
