package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/cli/action"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

func actionCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{Use: "action", Short: "The step that action.yml runs", Hidden: true, Args: takes()}
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		// The runner reads the two streams separately, so only one keeps text behind stop-commands.
		out.stderr = out.stdout
		step := action.New(env.get, out.stdout)
		event, err := step.Event()
		if err != nil {
			return err
		}
		inputs, err := step.Inputs()
		var verdicts []report.Report
		if err == nil && event.Work.Kind != reconcile.Nothing {
			verdicts, err = doActionWork(ctx, out, open, step, event, inputs)
		}
		failing, err := step.Conclude(event, inputs.FailOn, verdicts, err)
		out.exit = exitAllow
		out.exitFor(failing)
		out.exitIf(err != nil, exitError)
		if failing != decide.Allow {
			out.progress("the step fails on " + failing.String() + "; fail-on changes that")
		}
		return nil
	})
}

// doActionWork works in a clone of its own, so a workflow needs no checkout, and leaves no token on disk.
func doActionWork(
	ctx context.Context, out *console, open *wiring, step *action.Step, event action.Event, inputs action.Inputs,
) ([]report.Report, error) {
	github, err := open.github(inputs.APIURL)
	if err != nil {
		return nil, err
	}
	token, err := github.Token(ctx, event.Repo)
	if err != nil {
		return nil, err
	}
	step.Mask(token)
	defer step.StopCommands()()
	repo, err := control.OwnClone(ctx, step.Folder("clone.git"), github.Endpoints().Web+"/"+event.Repo.String()+".git")
	if err != nil {
		return nil, err
	}
	options := inputs.Gate
	workspace, err := open.workspaceIn(ctx, repo, evalOptions{options.EvidenceDir, inputs.PREndpoint, inputs.BaselineEndpoint})
	if err != nil {
		return nil, err
	}
	workspace.Clone.Own, workspace.Host.ProbeSandbox = true, step.ProbeSandbox(out.progress)
	options.SHA, options.EvidenceDir = event.Head, open.env.path(options.EvidenceDir)
	if event.Work.Kind != reconcile.JudgePull && event.Work.Kind != reconcile.JudgeCommit {
		options.EvidenceDir = "" // one folder cannot hold the evals of a sweep
	}
	done, err := reconcile.Do(ctx, gate.New(*workspace, github, event.Repo, options), event.Work)
	for _, m := range done.Merges {
		out.progress(m.Pull + ": " + m.Reason)
	}
	return done.Verdicts, errors.Join(err, out.printVerdicts(done.Verdicts))
}
