package eval

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	previewBudget  = 2 * time.Minute
	maxPreviewed   = 50
	maxPreviewText = 1500
)

// Use is given a job that points at a started service, and what keeps that up, or nil if the gate does not run it.
type Use func(wire.Job, *scenarios.Keeper) error

// Solo starts the request's subject alone, and calls use.
// It is for a user's own working tree, whose build may write the host's cache.
func Solo(ctx context.Context, host Host, request Request, use Use) error {
	s := newSides(host, request)
	s.ownCode = true
	err := s.useAlone(ctx, use)
	for _, warning := range s.shared.Result.Warnings {
		host.Progress("warning: " + warning)
	}
	if gap, own := errors.AsType[decide.Gap](err); own {
		return hint.With(errors.New(strings.TrimSpace(gap.Cause+"\n"+s.shared.Result.Output)), gap.Next)
	}
	return err
}

// useAlone starts the change with no baseline, and calls use with a job that runs each visible scenario once on it.
func (s *sides) useAlone(ctx context.Context, use Use) error {
	job := scenarios.For(check.Rules{Config: s.request.Config, Service: s.request.Service}).JobIn(s.shared)
	s.alone, s.restartable = true, job.Restartable
	defer s.stop(ctx, false)
	if err := s.reach(ctx, check.Started); err != nil {
		return err
	}
	keeper := scenarios.NewKeeper(&s.pr.side)
	job.Targets, job.Runs, job.Spare, job.Holdouts, job.Exec.Scratch = keeper.Targets(), 1, 0, 0, s.root.Path
	if !job.Restartable {
		keeper = nil // every scenario is still run, as whoever runs the service may start it again
	}
	return use(job, keeper)
}

// Preview runs a change's own new and edited scenarios against it. The author wrote
// them, so they get a service of their own, which is sent no holdout and bears on no
// verdict, and neither exec, secrets nor other origins.
func Preview(ctx context.Context, host Host, request Request, edited, helpers []scenario.File) (ran []result.Previewed, problem string) {
	if len(edited) > maxPreviewed {
		edited, problem = edited[:maxPreviewed], fmt.Sprintf("only the first %d of %d were run", maxPreviewed, len(edited))
	}
	host.Progress("previewing the change's own scenarios")
	host.Progress = func(string) {}
	err := newSides(host, request).useAlone(ctx, func(job wire.Job, keeper *scenarios.Keeper) error {
		targets := job.Targets
		rules := check.Rules{Config: request.Config, Service: request.Service}
		job = scenarios.For(rules).AuthorsJob(edited, helpers, host.LookupEnv, "exec")
		job.Targets, job.Seed, job.Runs, job.Budget = targets, request.Blank.Provenance.Seed, 1, min(job.Budget, previewBudget)
		files, err := scenarios.RunJob(ctx, job, keeper, nil)
		for _, file := range files {
			one := result.Previewed{ID: file.ID, Passed: true, Feature: file.Meta.Awaiting}
			if failure := file.Failure(); failure != nil {
				one.Passed, one.Failure = false, fmt.Sprintf("%.*s", maxPreviewText, failure.Text())
			}
			ran = append(ran, one)
		}
		return err
	})
	if err != nil {
		problem = GapFor(ctx, err).Cause
	}
	return ran, problem
}
