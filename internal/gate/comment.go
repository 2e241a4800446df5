package gate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/standing"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// comment keeps one comment for the service, edited in place.
func (r *pullRun) comment(ctx context.Context, v report.Report) error {
	if r.DryRun || !r.comments() {
		return nil
	}
	ctx, cancel := outlive(ctx)
	defer cancel()
	body, err := v.Comment()
	if err != nil {
		return err
	}
	own, found := r.ownComment(v.Result.Service)
	switch {
	case found && (own.Body == body || r.pull.HeadSHA != r.change.Head):
		// It is up to date, or belongs to the run on the newer head.
		return nil
	case found:
		if err = r.github.EditComment(ctx, r.repo, own.ID, body); !errors.Is(err, ghclient.ErrNotFound) {
			return err
		}
	case v.NotAffected:
		return nil
	}
	created, err := r.github.CreateComment(ctx, r.repo, r.pull.Number, body)
	r.pull.Comments = slices.Insert(r.pull.Comments, 0, created)
	return err
}

func (r *pullRun) ownComment(service string) (ghclient.Comment, bool) {
	for _, c := range r.pull.Comments {
		if c.Mine && strings.HasPrefix(c.Body, report.Marker(service)) {
			return c, true
		}
	}
	return ghclient.Comment{}, false
}

// announce publishes the verdicts ahead of a merge, in case this run does not outlive it.
func (r *pullRun) announce(ctx context.Context, verdicts []report.Report) {
	for _, v := range verdicts {
		if own, _ := r.ownComment(v.Result.Service); !strings.Contains(own.Body, v.Result.ID) {
			v.Merge = report.Merge{Action: report.MergeWaiting, Reason: "the gate is about to merge it"}
			_ = r.comment(ctx, v) // the comment after the merge meets the same fault, and reports it
		}
	}
	if r.Merging != nil {
		r.Merging(ctx, verdicts)
	}
}

// commentOnMerge corrects what the comments say about the merge, after a try that needed no new verdict.
func (r *pullRun) commentOnMerge(ctx context.Context, view *ledger.View, m merging) (err error) {
	for _, service := range r.services {
		own, found := r.ownComment(service.Name)
		if !r.comments() || !found || report.SaysMerge(own.Body, m.Merge) || !r.judge.Affects(ctx, service, r.change) {
			continue
		}
		now, readErr := r.standingOf(ctx, view, service, r.pull, r.change)
		if err = errors.Join(err, readErr); now.State != standing.Allowed {
			continue
		}
		err = errors.Join(err, r.commentAgain(ctx, now.Decision.Today, m))
	}
	return err
}

// commentOnAllow corrects the comment on a recorded ALLOW that has been withdrawn, or holds again.
func (r *pullRun) commentOnAllow(ctx context.Context, d *judge.Redecision) error {
	own, found := r.ownComment(d.Today.Result.Service)
	if !found || d.Recorded.Verdict != ledger.Allow || d.Today.IsHeadingOf(own.Body) {
		return nil
	}
	m := merging{Merge: d.Today.Merge}
	if r.merges() && !d.Today.Green() {
		m = lacksAllow([]report.Report{d.Today})
	}
	return r.commentAgain(ctx, d.Today, m)
}

// commentAgain writes the comment from a verdict that was made again on a recorded eval.
func (r *pullRun) commentAgain(ctx context.Context, v report.Report, m merging) error {
	v.Merge, v.Warnings, v.ReportURL = m.Merge, slices.Concat(v.Warnings, m.warnings), r.reportURL(v.Result.Service, v.Result.ID)
	return r.comment(ctx, v)
}
