package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func (r *pullRun) writesComments() bool { return r.session.comments() && !r.gate.Options.DryRun }

// comment keeps one comment for the service, edited in place.
func (r *pullRun) comment(ctx context.Context, v report.Report) error {
	if !r.writesComments() {
		return nil
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	body, err := v.Comment()
	if err != nil {
		return err
	}
	own, posted := r.ownComment(v.Result.Service)
	found := posted.Kind == report.VerdictComment
	switch {
	case found && (own.Body == body || r.pull.HeadSHA != r.change.Head):
		// It is up to date, or belongs to the run on the newer head.
		return nil
	case found:
		if err = r.gate.github.EditComment(ctx, r.gate.repo, own.ID, body); !errors.Is(err, ghclient.ErrNotFound) {
			return err
		}
	case v.NotAffected:
		return nil
	}
	created, err := r.gate.github.CreateComment(ctx, r.gate.repo, r.pull.Number, body)
	r.pull.Comments = slices.Insert(r.pull.Comments, 0, created)
	return err
}

// readOwn returns what a comment says, if the gate's account wrote it.
func readOwn(c ghclient.Comment) report.Posted {
	if !c.Mine {
		return report.Posted{}
	}
	return report.ReadComment(c.Body)
}

// ownComment returns the comment with a service's verdict, and what it says. Both are zero if there is none.
func (r *pullRun) ownComment(service string) (ghclient.Comment, report.Posted) {
	for _, c := range r.pull.Comments {
		if posted := readOwn(c); posted.Kind == report.VerdictComment && posted.Service == service {
			return c, posted
		}
	}
	return ghclient.Comment{}, report.Posted{}
}

// commentBeforeMerge publishes the verdicts ahead of a merge, in case this run is stopped after it.
func (r *pullRun) commentBeforeMerge(ctx context.Context, verdicts []report.Report) {
	for _, v := range verdicts {
		if _, posted := r.ownComment(v.Result.Service); !posted.Reports(v.Result.ID) {
			v.Merge = report.Merge{Action: report.MergeWaiting, Reason: "the gate is about to merge it"}
			_ = r.comment(ctx, v) // the comment after the merge meets the same fault, and reports it
		}
	}
	if r.gate.Options.Merging != nil {
		r.gate.Options.Merging(ctx, verdicts)
	}
}

func (r *pullRun) mergeCommentOutdated(ctx context.Context, service config.Service, m report.Merge) bool {
	_, posted := r.ownComment(service.Name)
	differs := posted.Kind == report.VerdictComment && posted.Merge != m
	return r.session.comments() && differs && r.session.judge.Affects(ctx, service, r.change)
}

// commentOnMerge corrects what the comments say about the merge, after a try that needed no new verdict.
func (r *pullRun) commentOnMerge(ctx context.Context, view *ledger.View, m mergeResult) (err error) {
	for _, service := range r.session.services {
		if !r.mergeCommentOutdated(ctx, service, m.Merge) {
			continue
		}
		now, readErr := r.session.wantedFor(ctx, view, service, r.pull, r.change)
		err = errors.Join(err, readErr)
		if now.State == status.Allowed {
			err = errors.Join(err, r.commentAgain(ctx, now.Decision.Today, m))
		}
	}
	return err
}

func (r *pullRun) allowCommentOutdated(d *judge.Redecision) bool {
	_, posted := r.ownComment(d.Today.Result.Service)
	return r.writesComments() && posted.Kind == report.VerdictComment && d.Recorded.Verdict == ledger.Allow && !posted.SameDecision(d.Today)
}

// commentOnAllow corrects the comment on a recorded ALLOW that has been withdrawn, or holds again.
func (r *pullRun) commentOnAllow(ctx context.Context, d *judge.Redecision) error {
	if !r.allowCommentOutdated(d) {
		return nil
	}
	m := mergeResult{Merge: d.Today.Merge}
	if r.session.merges() && !d.Today.Green() {
		m.Merge = lacksAllow(d.Today)
	}
	return r.commentAgain(ctx, d.Today, m)
}

// commentAgain writes the comment from a verdict that was made again on a recorded eval.
func (r *pullRun) commentAgain(ctx context.Context, v report.Report, m mergeResult) error {
	v.Merge, v.Warnings = m.Merge, slices.Concat(v.Warnings, m.warnings)
	v.ReportURL = r.session.reportURL(v.Result.Service, v.Result.ID)
	r.session.judge.Locate(ctx, &v)
	return r.comment(ctx, v)
}
