package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// batchSize is how many pull requests a sweep reads ahead, and how many statuses it leaves unconfirmed.
const batchSize = 25

// batch is one reading of several pull requests. It lets a sweep give a new head a red status for the price of the writes alone:
// a red status lets nothing through, so the reading before it may be a little old, and the one after it may wait for the next batch.
// A green verdict, a command and a merge always get readings of their own.
type batch struct {
	at time.Time
	// unused holds the readings that no run has started from.
	unused      map[int]ghclient.Pull
	unconfirmed []unconfirmed
}

// unconfirmed is a red status whose facts have not been read since it was posted.
type unconfirmed struct {
	run     *pullRun
	service config.Service
}

func newBatch(pulls []ghclient.Pull, at time.Time) *batch {
	b := &batch{at: at, unused: map[int]ghclient.Pull{}}
	for _, pull := range pulls {
		b.unused[pull.Number] = pull
	}
	return b
}

// Refresh is [Gate.Refresh] for the first of the pull requests that the sweep has yet to serve. Call [Survey.Confirm] after the last.
func (v *Survey) Refresh(ctx context.Context, due []ghclient.PullSummary) (Refreshed, error) {
	g, number := v.session.gate, due[0].Number
	var confirmErr error
	_, read := v.batch.unused[number]
	if !v.unbatched && (!read || !v.isRecent(v.batch.at) || len(v.batch.unconfirmed) >= batchSize) {
		confirmErr = v.nextBatch(ctx, due[:min(len(due), batchSize)])
	}
	pull, read := v.batch.unused[number]
	delete(v.batch.unused, number)
	var got Refreshed
	var err error
	if read && !pull.Partial && !pull.InQueue && v.session.isNew(pull) && !hasCommands(pull) {
		got, err = g.refresh(ctx, pull, v.batch)
	} else {
		got, err = g.Refresh(ctx, number)
	}
	return got, errors.Join(err, confirmErr)
}

// isNew reports whether a pull request's head has none of the services' statuses.
func (s *Session) isNew(pull ghclient.Pull) bool {
	return !slices.ContainsFunc(s.services, func(service config.Service) bool {
		_, posted := pull.Statuses.Latest(s.contextFor(service, pull.BaseBranch))
		return posted
	})
}

// batchOutdated reports whether another run has decided on the pull request since the batch that this run started from.
func (r *pullRun) batchOutdated(ctx context.Context, view *ledger.View) bool {
	if r.batch == nil {
		return false
	}
	decided, err := r.decisionsSince(ctx, view, r.batch.at)
	return err != nil || len(decided) > 0
}

// postUnconfirmed posts the status of a new verdict from the batch's reading, if that is safe, and reports whether it did.
func (r *pullRun) postUnconfirmed(ctx context.Context, service config.Service, view *ledger.View) bool {
	if r.batch == nil || !r.gate.survey.isRecent(r.batch.at) {
		return false
	}
	// A run that decided meanwhile may have left a comment, which only a new reading shows.
	entries, err := view.Pull(ctx, service.Name, r.pull.Number)
	if err != nil || len(decisionsSince(entries, r.batch.at)) != 1 {
		return false
	}
	_, now, err := r.wantedForHead(ctx, view, service)
	if err != nil || now.Green() {
		return false
	}
	if _, err = r.statuses.show(ctx, r.session.contextFor(service, r.change.Base), now, r.linkFor(service, now)); err != nil {
		return false // the ordinary way knows what to leave behind after a failed write
	}
	r.batch.unconfirmed = append(r.batch.unconfirmed, unconfirmed{r, service})
	return true
}

// Confirm reads the facts behind the statuses that were posted from a batch, and corrects those whose facts have moved.
func (v *Survey) Confirm(ctx context.Context) error { return v.nextBatch(ctx, nil) }

// nextBatch confirms the last batch's statuses and reads ahead, in one call.
func (v *Survey) nextBatch(ctx context.Context, ahead []ghclient.PullSummary) (err error) {
	g, posted, wanted := v.session.gate, v.batch.unconfirmed, slices.Clone(ahead)
	for _, u := range posted {
		if !slices.ContainsFunc(wanted, func(pull ghclient.PullSummary) bool { return pull.Number == u.run.pull.Number }) {
			wanted = append(wanted, u.run.pull.PullSummary)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	at := v.session.judge.Now()
	pulls, readErr := g.github.Pulls(ctx, g.repo, wanted, g.scope())
	if readErr == nil {
		readErr = g.follow(pulls[0].Repository)
	}
	if readErr != nil {
		pulls, v.unbatched = nil, true // from here on each is read alone, and meets any lasting error there
	}
	v.batch = newBatch(pulls, at)
	if len(posted) == 0 {
		return nil
	}
	view, err := v.session.judge.Ledger.Sync(ctx)
	if err != nil {
		return fmt.Errorf("confirm the new statuses: %w", err)
	}
	for _, u := range posted {
		if confirmErr := u.confirm(ctx, view, v.batch); confirmErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", u.run.change.Name, confirmErr))
		}
	}
	return err
}

func (u unconfirmed) confirm(ctx context.Context, view *ledger.View, later *batch) error {
	r := u.run
	if pull, read := later.unused[r.pull.Number]; read && !pull.Partial {
		r.pull = pull
		_, now, err := r.wantedForHead(ctx, view, u.service)
		if err == nil && r.statuses.says(r.session.contextFor(u.service, r.change.Base), now, r.linkFor(u.service, now)) {
			return nil
		}
	}
	_, err := r.syncStatus(ctx, u.service, view)
	return err
}
