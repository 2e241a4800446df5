package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

const revisionArgument = "a revision, such as HEAD or pull/42/head"

// localCases sets a revision up to be judged for each selected service.
func localCases(ctx context.Context, open *wiring, controlRef, service, ref string, o evalOptions) (cases []*judge.Case, _ error) {
	j, err := open.localJudge(ctx, controlRef, o)
	if err != nil {
		return nil, err
	}
	services, err := j.Rules.Services(service)
	if err != nil {
		return nil, err
	}
	revision, err := j.LocalChange(ctx, ref)
	if err != nil {
		return nil, err
	}
	for _, service := range services {
		cases = append(cases, j.Prepare(ctx, service, revision))
	}
	return cases, nil
}

func evalCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval REF",
		Short: "Run the checks on a commit and its baseline, with no GitHub",
		Long: `Run the control ref's checks on a commit and on its baseline. The result is kept
in the clone's git folder, for decide.

Exit codes: 0 complete and passing, 1 complete and failing, 2 incomplete, 3 bad usage.`,
		Example: `  sigil-ci eval HEAD
  sigil-ci eval pull/42/head --service api --format json`,
		Args: takes(revisionArgument),
	}
	formatFlag(cmd, out)
	service, controlRef := serviceFlag(cmd), controlRefFlag(cmd)
	run, noSandbox := evalFlags(cmd), noSandboxFlag(cmd)
	return withRun(cmd, func(ctx context.Context, args []string) error {
		cases, err := localCases(ctx, open, *controlRef, *service, args[0], *run)
		evidenceDir := eval.EvidenceDir{Path: env.path(run.evidenceDir), Shared: len(cases) > 1}
		for _, c := range cases {
			if !c.Affected() {
				out.progress(c.Service.Name + " is not affected")
				continue
			}
			j := c.Judge
			j.Host.NoSandbox = noSandbox()
			if !env.inActions() && change.IsOwnWork(ctx, j.Clone, c.Change.Name, c.Change.Head, j.Rules.Commit) {
				j.Host.NoSandbox = eval.RunUnconfined
			}
			outcome := c.Eval(ctx, nil)
			err = errors.Join(err, c.Keep(outcome), evidenceDir.Write(outcome.Evidence, outcome.Result),
				printEval(out, report.Eval{Subject: c.Change.Name, Result: outcome.Result}))
		}
		return err
	})
}

func printEval(out *console, e report.Eval) error {
	out.exitIf(e.Result.Status() == result.Fail, exitFail)
	out.exitIf(e.Result.Status() == result.Incomplete, exitIncomplete)
	if out.format == formatJSON {
		return report.WriteJSON(out.stdout, e.Document())
	}
	return e.WriteText(out.stdout, out.style())
}

func decideCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide REF",
		Short: "Decide on a commit's latest eval, as a dry run",
		Long: `Decide on the latest result that eval kept for a commit. Nothing is recorded.

Exit codes: 0 ALLOW, 1 REVIEW, 2 BLOCK, 3 bad usage.`,
		Example: "  sigil-ci eval HEAD; sigil-ci decide HEAD",
		Args:    takes(revisionArgument),
	}
	formatFlag(cmd, out)
	service, controlRef := serviceFlag(cmd), controlRefFlag(cmd)
	return withRun(cmd, func(ctx context.Context, args []string) error {
		cases, err := localCases(ctx, open, *controlRef, *service, args[0], evalOptions{})
		var verdicts []report.Report
		for _, c := range cases {
			verdicts = append(verdicts, c.DecideKept(ctx))
		}
		return errors.Join(err, out.printVerdicts(verdicts))
	})
}
