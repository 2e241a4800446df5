package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	previewBudget  = 2 * time.Minute
	maxPreviewed   = 50
	maxPreviewText = 1500
)

// Solo starts the request's subject alone, and calls use with a job that points at it.
// It is for a user's own working tree, whose build may write the host's cache.
func Solo(ctx context.Context, host Host, request Request, use func(wire.Job) error) error {
	e := &evaluation{Host: host, Request: request, Outcome: Outcome{Result: request.Blank}, solo: true, ownCode: true}
	err := e.withSubject(ctx, e.job(), use)
	for _, warning := range e.Result.Warnings {
		host.Progress("warning: " + warning)
	}
	if gap, own := errors.AsType[gapError](err); own {
		return hint.With(errors.New(strings.TrimSpace(gap.Cause+"\n"+e.Result.Output)), gap.Next)
	}
	return err
}

func (e *evaluation) withSubject(ctx context.Context, job wire.Job, use func(wire.Job) error) error {
	sides, err := e.newSides(ctx, job.Secrets())
	defer e.stop(ctx, sides)
	if err == nil {
		job.Targets, err = e.start(ctx, sides)
	}
	if err != nil {
		return err
	}
	job.Runs, job.Holdouts, job.Exec.Scratch = 1, 0, sides.root.Path
	return use(job)
}

// RunVisible runs a job that has no holdouts. A scenario that cannot load is no error: its result says so.
func RunVisible(ctx context.Context, job wire.Job, progress func(done, total int, result wire.FileResult)) ([]wire.FileResult, error) {
	session, err := observer.Start(ctx, observer.Options{Progress: progress}, job)
	if err != nil {
		return nil, err
	}
	defer session.Finish() //nolint:errcheck // Visible has checked every result, and nobody keeps this journal
	return session.Visible()
}

// Preview runs a change's own new and edited scenarios against it. The author wrote
// them, so they get a service of their own, which hears no holdout and bears on no
// verdict, and neither exec, variables nor other origins.
func Preview(ctx context.Context, host Host, request Request, edited, helpers []scenario.File) (previewed []result.Previewed, problem string) {
	if len(edited) > maxPreviewed {
		edited, problem = edited[:maxPreviewed], fmt.Sprintf("only the first %d of %d were run", maxPreviewed, len(edited))
	}
	host.Progress("previewing the change's own scenarios")
	host.Progress = func(string) {}
	e := &evaluation{Host: host, Request: request, Outcome: Outcome{Result: request.Blank}, solo: true}
	job := e.job()
	job.Scenarios, job.Helpers, job.Budget = edited, helpers, min(job.Budget, previewBudget)
	job.Env, job.Services, job.AllowedOrigins = nil, nil, nil
	job.DeniedCapabilities = append(slices.Clone(job.DeniedCapabilities), "exec")
	job.Resets = slices.DeleteFunc(job.Resets, func(hook wire.Reset) bool { return hook.Service != "" })
	err := e.withSubject(ctx, job, func(job wire.Job) error {
		files, err := RunVisible(ctx, job, nil)
		for _, file := range files {
			one := result.Previewed{ID: file.ID, Passed: true}
			if failure := file.Failure(); failure != nil {
				one.Passed, one.Failure = false, fmt.Sprintf("%.*s", maxPreviewText, failure.Text())
			}
			previewed = append(previewed, one)
		}
		return err
	})
	if err != nil {
		problem = GapFor(ctx, err).Cause
	}
	return previewed, problem
}
