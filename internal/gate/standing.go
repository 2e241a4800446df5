package gate

import (
	"context"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// need is what one service's status on a pull request takes to be up to date.
type need int

const (
	needsVerdict need = iota
	// needsCorrection is a status or a comment that no longer says what the ledger and the people do.
	needsCorrection
	// needsWaiting is a status that another run is at work on.
	needsWaiting
	needsNothing
)

// standing is how a pull request stands with one service.
type standing struct {
	need       need
	unaffected bool
	// own is the status that the pull request deserves, and shown the one that its head should show. Both are zero
	// unless the service is affected and has a current verdict.
	own, shown status.Wanted
}

// allows reports whether the service leaves the pull request free to merge.
func (s standing) allows() bool { return s.unaffected || s.shown.State == status.Allowed }

// standing compares the last reading with the ledger. It writes nothing, so a sweep can ask it of every pull request.
func (r *pullRun) standing(ctx context.Context, view *ledger.View, service config.Service) (now standing, _ error) {
	entries, err := view.Pull(ctx, service.Name, r.pull.Number)
	if err != nil {
		return now, err
	}
	name := r.session.contextFor(service, r.change.Base)
	if !r.session.judge.Affects(ctx, service, r.change) {
		return standing{need: correctionUnless(r.statuses.says(name, status.NotAffected, "")), unaffected: true}, nil
	}
	progress, since, err := r.session.progress(ctx, r.statuses, service, r.change.Base)
	switch {
	case err != nil:
		return now, err
	case progress == status.NotPending || slices.ContainsFunc(decisionsSince(entries, since), r.isOnHead):
	case progress == status.InProgress:
		return standing{need: needsWaiting}, nil
	case progress == status.StalledTwice:
		r.faults[service.Name] = errNeverEnded
		return standing{need: needsVerdict}, nil
	default:
		return standing{need: needsVerdict}, nil
	}
	own, err := r.session.wantedFor(ctx, view, service, r.pull, r.change)
	if err != nil {
		// Whatever keeps the decision from being made again, a new verdict either gets past it or says so.
		return standing{need: needsVerdict}, nil
	}
	if due, err := r.verdictDue(ctx, view, service, own, entries); due || err != nil {
		return standing{need: needsVerdict}, err
	}
	now = standing{need: needsCorrection, own: own, shown: own}
	siblings, err := r.siblings(ctx)
	if err == nil && len(siblings) > 0 {
		_, now.shown, err = r.wantedForHead(ctx, view, service)
	}
	// A correction meets the same error, and takes the green away.
	if err == nil {
		posted := r.statuses.says(name, now.shown, r.linkFor(service, now.shown))
		now.need = correctionUnless(posted && !r.allowCommentOutdated(own.Decision))
	}
	return now, nil
}

func correctionUnless(upToDate bool) need {
	if upToDate {
		return needsNothing
	}
	return needsCorrection
}

// verdictDue reports whether the decision that own rests on is missing, or will no longer do.
func (r *pullRun) verdictDue(
	ctx context.Context, view *ledger.View, service config.Service, own status.Wanted, entries []ledger.Entry,
) (bool, error) {
	if own.State == status.Unjudged || own.State == status.Expired || own.DecisionDue || judge.RerunGranted(entries, r.change.Head) {
		return true, nil
	}
	if own.State == status.Held {
		if retry, err := r.session.judge.WorthRetrying(ctx, view, service, r.change, own.Decision.Recorded); retry || err != nil {
			return retry, err
		}
	}
	// A run that died between the status and the comment has left the comment behind.
	_, posted := r.ownComment(service.Name)
	return r.writesComments() && !posted.Reports(own.Decision.Recorded.EvalID), nil
}

func (r *pullRun) isOnHead(decision ledger.Entry) bool {
	return decision.Decision.Head == r.change.Head
}

// decisionsSince goes by whole seconds, as GitHub's times do.
func decisionsSince(entries []ledger.Entry, since time.Time) []ledger.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e ledger.Entry) bool {
		return e.Decision == nil || e.Time.Before(since.Truncate(time.Second))
	})
}
