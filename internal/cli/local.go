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

// localJudge loads the rules for a command that works on the clone alone.
func (in *invocation) localJudge(ctx context.Context, s scope, run evalFlags) (*judge.Judge, error) {
	workspace, err := in.localWorkspace(ctx, run)
	if err != nil {
		return nil, err
	}
	rules, err := workspace.Clone.Local(ctx, s.controlRef)
	if err != nil {
		return nil, err
	}
	return workspace.Judge(rules), nil
}

// workingJudge loads the rules from the working tree, for a command that tries them out.
func (in *invocation) workingJudge(ctx context.Context, run evalFlags) (_ *judge.Judge, remove func(), _ error) {
	workspace, err := in.localWorkspace(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	if in.onOwnMachine() {
		workspace.Host.NoSandbox = eval.RunUnconfined
	}
	rules, remove, err := workspace.Clone.WorkingTree(ctx, in.Dir)
	if err != nil {
		return nil, nil, err
	}
	if rules.Unconfigured != nil {
		remove()
		return nil, nil, rules.Unconfigured
	}
	return workspace.Judge(rules), remove, nil
}

// onOwnMachine is false on a hosted runner, which holds the job's secrets and has somebody else's code checked out.
func (in *invocation) onOwnMachine() bool { return in.getenv("GITHUB_ACTIONS") != "true" }

// currentJudge loads the rules as they are on origin now, for a command that reads or writes the ledger.
func (in *invocation) currentJudge(ctx context.Context, s scope) (*judge.Judge, error) {
	workspace, err := in.localWorkspace(ctx, evalFlags{})
	if err != nil {
		return nil, err
	}
	rules, _, err := workspace.Clone.Current(ctx, s.controlRef)
	if err != nil {
		return nil, err
	}
	return workspace.Judge(rules), rules.Unconfigured
}

// localCases sets a revision up to be judged for each selected service.
func (in *invocation) localCases(ctx context.Context, s scope, run evalFlags, ref string) ([]*judge.Case, error) {
	j, err := in.localJudge(ctx, s, run)
	if err != nil {
		return nil, err
	}
	services, err := j.Rules.Services(s.service)
	if err != nil {
		return nil, err
	}
	change, err := j.LocalChange(ctx, ref)
	if err != nil {
		return nil, err
	}
	var cases []*judge.Case
	for _, service := range services {
		cases = append(cases, j.Prepare(ctx, service, change))
	}
	return cases, nil
}

func (in *invocation) evalCommand() *cobra.Command {
	var (
		s   scope
		run evalFlags
	)
	cmd := &cobra.Command{
		Use:   "eval REF",
		Short: "Run the scenarios on a commit and its baseline, with no GitHub",
		Long: `Run the control ref's scenarios on a commit and on its baseline. The result is kept
in the clone's git folder, for decide.

Exit codes: 0 complete and passing, 1 complete and failing, 2 incomplete, 3 bad usage.`,
		Example: `  sigil-ci eval HEAD
  sigil-ci eval pull/42/head --service api --format json`,
		Args: takes(revisionArgument),
	}
	s.register(cmd)
	run.register(cmd)
	format, noSandbox := formatFlag(cmd), noSandboxFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cases, err := in.localCases(cmd.Context(), s, run, args[0])
		for _, c := range cases {
			if !c.Affected() {
				in.progress(c.Service.Name + " is not affected")
				continue
			}
			j := c.Judge
			j.Host.NoSandbox = noSandbox()
			if in.onOwnMachine() && change.IsOwnWork(cmd.Context(), j.Clone, c.Change.Name, c.Change.Head, j.Rules.Commit) {
				j.Host.NoSandbox = eval.RunUnconfined
			}
			outcome := c.Eval(cmd.Context(), nil)
			err = errors.Join(err, c.Keep(outcome),
				eval.EvidenceDir{Path: in.path(run.evidenceDir), Shared: len(cases) > 1}.Write(outcome.Evidence, outcome.Result),
				in.printEval(format, report.Eval{Subject: c.Change.Name, Result: outcome.Result}))
		}
		return err
	}
	return cmd
}

func (in *invocation) printEval(format *choice, e report.Eval) error {
	in.exit = max(in.exit, map[result.Status]int{result.Pass: exitPass, result.Fail: exitFail, result.Incomplete: exitIncomplete}[e.Result.Status()])
	if format.value == formatJSON {
		return report.WriteJSON(in.Stdout, e.Document())
	}
	return e.WriteText(in.Stdout, in.style())
}

func (in *invocation) decideCommand() *cobra.Command {
	var s scope
	cmd := &cobra.Command{
		Use:   "decide REF",
		Short: "Decide on a commit's latest eval, as a dry run",
		Long: `Decide on the latest result that eval kept for a commit. Nothing is recorded.

Exit codes: 0 ALLOW, 1 REVIEW, 2 BLOCK, 3 bad usage.`,
		Example: "  sigil-ci eval HEAD; sigil-ci decide HEAD",
		Args:    takes(revisionArgument),
	}
	s.register(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cases, err := in.localCases(cmd.Context(), s, evalFlags{}, args[0])
		var verdicts []report.Report
		for _, c := range cases {
			verdicts = append(verdicts, c.DecideKept(cmd.Context()))
		}
		return errors.Join(err, in.printVerdicts(format, verdicts))
	}
	return cmd
}
