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
	*task
	statuses []shownStatus
}

type shownStatus struct {
	gate.Shown
	commit string
	wrote  bool
}

// shown starts a check run with a pending status. The others wait for the verdicts, which come later.
func (c *checkRuns) shown(ctx context.Context, commit string, status gate.Shown, wrote bool) {
	now := shownStatus{status, commit, wrote}
	c.statuses = slices.DeleteFunc(c.statuses, func(s shownStatus) bool {
		same := s.commit == commit && s.Context == status.Context
		now.wrote = now.wrote || same && s.wrote
		return same
	})
	if c.statuses = append(c.statuses, now); status.State == ghclient.StatusPending {
		if err := c.write(ctx, now, nil); err != nil {
			c.log.Warn("the check run was not started", "error", err.Error())
		}
	}
}

func (c *checkRuns) conclude(ctx context.Context, verdicts []report.Report) (err error) {
	for _, s := range c.statuses {
		var verdict *report.Report
		for _, v := range verdicts {
			if v.Result.Provenance.Head == s.commit && v.Context == s.Context {
				verdict = &v
			}
		}
		// An earlier attempt may have ended between the status and the check run.
		if s.wrote || verdict != nil || c.attempt > 1 {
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
	github, repo := c.Tenants.GitHub, c.tenant.Repo
	wanted := ghclient.CheckReport{Name: gate.ReportPrefix + s.Context, Conclusion: conclusionOf(s.Shown), Title: strings.TrimPrefix(s.Description, "sigil: "), DetailsURL: s.TargetURL}
	runs, err := github.CheckRuns(ctx, repo, s.commit)
	if err != nil {
		return err
	}
	var current ghclient.CheckRun
	for _, run := range runs {
		if run.Name == wanted.Name && run.AppID == c.AppID && run.ID > current.ID {
			current = run
		}
	}
	fresh := wanted.Conclusion == "" || c.Rerun
	if verdict != nil {
		wanted.ExternalID, wanted.Summary = verdict.Result.ID, verdict.Summary()
		fresh = fresh || verdict.Result.ID != current.ExternalID
		for _, note := range verdict.Annotations() {
			wanted.Annotations = append(wanted.Annotations, ghclient.Annotation{Path: note.File, Line: note.Line, Title: note.Title, Message: note.Message, Failure: note.Failure})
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
	wanted.DetailsURL = cmp.Or(wanted.DetailsURL, github.Endpoints().Web+"/"+repo.String()+"/commit/"+s.commit)
	return github.WriteCheckRun(ctx, repo, s.commit, current.ID, wanted)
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
