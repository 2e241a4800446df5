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

func (in *invocation) actionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "action", Short: "The step that action.yml runs", Hidden: true, Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The runner reads the two streams separately, so only one keeps text behind stop-commands.
			in.Stderr = in.Stdout
			step := action.New(in.getenv, in.Stdout)
			event, err := step.Event()
			if err != nil {
				return err
			}
			inputs, err := step.Inputs()
			var verdicts []report.Report
			if err == nil && event.Work.Kind != reconcile.Nothing {
				verdicts, err = in.doInAction(cmd.Context(), step, event, inputs)
			}
			failing, err := step.Conclude(event, inputs.FailOn, verdicts, err)
			in.exit = exitAllow
			if in.conclude(failing); err != nil {
				in.exit = exitError
			}
			if failing != decide.Allow {
				in.progress("the step fails on " + failing.String() + "; fail-on changes that")
			}
			return nil
		},
	}
}

// doInAction works in a clone of its own, so a workflow needs no checkout, and leaves no token on disk.
func (in *invocation) doInAction(ctx context.Context, step *action.Step, event action.Event, inputs action.Inputs) ([]report.Report, error) {
	github, err := in.github(inputs.APIURL)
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
	workspace, err := in.workspaceIn(ctx, repo, evalFlags{inputs.EvidenceDir, inputs.PREndpoint, inputs.BaselineEndpoint})
	if err != nil {
		return nil, err
	}
	workspace.Clone.Own, workspace.Host.ProbeSandbox = true, step.ProbeSandbox(in.progress)
	inputs.SHA, inputs.EvidenceDir = event.Head, in.path(inputs.EvidenceDir)
	if event.Work.Kind != reconcile.JudgePull && event.Work.Kind != reconcile.JudgeCommit {
		inputs.EvidenceDir = "" // one folder cannot hold the evals of a sweep
	}
	done, err := reconcile.Do(ctx, gate.New(*workspace, github, event.Repo, inputs.Options), event.Work)
	for _, m := range done.Merges {
		in.progress(m.Pull + ": " + m.Reason)
	}
	return done.Verdicts, errors.Join(err, in.printVerdicts(newChoice(formatText), done.Verdicts))
}
