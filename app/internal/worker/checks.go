package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// checkRuns keeps a check run beside each status that a job shows.
type checkRuns struct {
	task     *task
	statuses []shownStatus
	// started holds the runs that this job has begun and not concluded, which it need not look for.
	started []startedRun
}

type startedRun struct {
	commit string
	run    ghclient.CheckRun
}

type shownStatus struct {
	status gate.Shown
	commit string
	wrote  bool
}

func (s shownStatus) isFor(commit, name string) bool {
	return s.commit == commit && s.status.Context == name
}

// shown starts a check run with a pending status. The others wait for the verdicts, which come later.
func (c *checkRuns) shown(ctx context.Context, commit string, status gate.Shown, wrote bool) {
	if i := slices.IndexFunc(c.statuses, func(s shownStatus) bool { return s.isFor(commit, status.Context) }); i >= 0 {
		wrote = wrote || c.statuses[i].wrote
		c.statuses = slices.Delete(c.statuses, i, i+1)
	}
	latest := shownStatus{status: status, commit: commit, wrote: wrote}
	c.statuses = append(c.statuses, latest)
	if status.State == ghclient.StatusPending {
		if err := c.write(ctx, latest, nil); err != nil {
			c.task.log.Warn("the check run was not started", "error", err.Error())
		}
	}
}

func (c *checkRuns) conclude(ctx context.Context, verdicts []report.Report) (err error) {
	for _, s := range c.statuses {
		var verdict *report.Report
		for _, v := range verdicts {
			if s.isFor(v.Result.Provenance.Head, v.Context) {
				verdict = &v
			}
		}
		// An earlier attempt may have ended between the status and the check run.
		if s.wrote || verdict != nil || c.task.attempt > 1 {
			err = errors.Join(err, c.write(ctx, s, verdict))
		}
	}
	return err
}

// concludeAll is conclude before a merge, when no later job could make up for an earlier one.
func (c *checkRuns) concludeAll(ctx context.Context, verdicts []report.Report) {
	for i := range c.statuses {
		c.statuses[i].wrote = true
	}
	if c.conclude(ctx, verdicts) == nil {
		c.statuses = nil
	}
}

func (c *checkRuns) write(ctx context.Context, s shownStatus, verdict *report.Report) error {
	github, repo := c.task.pool.Tenants.GitHub, c.task.tenant.Repo
	wanted := ghclient.CheckReport{
		Name: gate.ReportPrefix + s.status.Context, Conclusion: conclusionOf(s.status),
		Title:      strings.TrimPrefix(s.status.Description, "sigil: "),
		DetailsURL: cmp.Or(s.status.TargetURL, github.Endpoints().Web+"/"+repo.String()+"/commit/"+s.commit),
	}
	current, err := c.takeCurrent(ctx, s.commit, wanted.Name)
	if err != nil {
		return err
	}
	fresh := wanted.Conclusion == "" || c.task.job.Rerun
	if verdict != nil {
		wanted.ExternalID, wanted.Summary = verdict.Result.ID, verdict.Summary()
		fresh = fresh || verdict.Result.ID != current.ExternalID
		for _, a := range verdict.Annotations() {
			wanted.Annotations = append(wanted.Annotations, ghclient.Annotation{
				Path: a.File, Line: a.Line, EndLine: a.EndLine, Title: a.Title, Message: a.Message, Failure: a.Failure,
			})
		}
	}
	switch {
	case current.Completed && fresh:
		// A new eval gets a new run, as annotations cannot be taken back.
		current = ghclient.CheckRun{}
	case current.ID != 0 && current.Conclusion == string(wanted.Conclusion) && current.Title == wanted.Title:
		return nil
	case current.Completed:
		wanted.Annotations, wanted.Summary = nil, current.Summary
	}
	wanted.Summary = cmp.Or(wanted.Summary, report.Prose(wanted.Title))
	written, err := github.WriteCheckRun(ctx, repo, s.commit, current.ID, wanted)
	if err == nil && !written.Completed {
		c.started = append(c.started, startedRun{s.commit, written})
	}
	return err
}

// takeCurrent returns the App's latest run of a name, or the zero run, for a write that may change it.
func (c *checkRuns) takeCurrent(ctx context.Context, commit, name string) (current ghclient.CheckRun, _ error) {
	if i := slices.IndexFunc(c.started, func(s startedRun) bool { return s.commit == commit && s.run.Name == name }); i >= 0 {
		current = c.started[i].run
		c.started = slices.Delete(c.started, i, i+1)
		return current, nil
	}
	runs, err := c.task.pool.Tenants.GitHub.CheckRuns(ctx, c.task.tenant.Repo, commit)
	for _, run := range runs {
		if run.Name == name && run.AppID == c.task.pool.AppID && run.ID > current.ID {
			current = run
		}
	}
	return current, err
}

func conclusionOf(status gate.Shown) ghclient.Conclusion {
	switch {
	case status.State == ghclient.StatusPending:
		return ""
	case status.State == ghclient.StatusSuccess:
		return ghclient.ConclusionSuccess
	case status.Verdict == decide.Block:
		return ghclient.ConclusionFailure
	}
	return ghclient.ConclusionActionRequired
}
