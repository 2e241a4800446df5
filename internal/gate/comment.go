package gate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/config"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// comment keeps one comment for the service, edited in place.
func (r *pullRun) comment(ctx context.Context, v report.Verdict) error {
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
func (r *pullRun) announce(ctx context.Context, verdicts []report.Verdict) {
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

// promisesOtherwise reports whether a comment still expects a merge that has been given up.
func (r *pullRun) promisesOtherwise(m report.Merge) bool {
	givenUp := m.Action == report.MergeNone || m.Action == report.MergeFailed
	return givenUp && r.comments() && slices.ContainsFunc(r.services, func(s config.Service) bool {
		own, _ := r.ownComment(s.Name)
		return report.PromisesMerge(own.Body)
	})
}
