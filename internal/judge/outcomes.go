package judge

import (
	"context"
	"errors"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

const (
	// listLag allows for GitHub's lists lagging behind its clock.
	listLag = 10 * time.Minute
	// firstLookBack is how far outcomes are sought for decisions that no scan has followed.
	firstLookBack = 30 * 24 * time.Hour
)

// Observer looks at the repository for what has happened to pull requests since a time.
type Observer func(ctx context.Context, since time.Time) (history.Observed, error)

// look is an observation, or why there is none.
type look struct {
	history.Observed
	err error
}

// behind says why the ledger may lack outcomes after this look, if it may.
func (l *look) behind() string {
	switch {
	case l == nil:
		return ""
	case l.err != nil:
		return l.err.Error()
	case !l.Complete:
		return "more pull requests were closed than one run reads"
	}
	return ""
}

// observe covers the time since the oldest of the services' last scans.
func (j *Judge) observe(ctx context.Context, view *ledger.View, observer Observer, services ...config.Service) *look {
	if observer == nil {
		return nil
	}
	since := j.Now()
	for _, service := range services {
		state, err := view.State(ctx, service.Name)
		if err != nil {
			return &look{err: err}
		}
		from := since
		if through, ok := j.scannedThrough(state); ok {
			from = through
		} else if view.Commit() != "" {
			from = j.Now().Add(-firstLookBack)
		}
		if from.Before(since) {
			since = from
		}
	}
	seen, err := observer(ctx, since.Add(-listLag))
	return &look{seen, err}
}

// scannedThrough returns the time of the last scan. One in the future was dated by a wrong clock, and vouches for nothing.
func (j *Judge) scannedThrough(state ledger.State) (time.Time, bool) {
	if state.Scan == nil || state.Scan.Scan.Through.After(j.Now().Add(time.Minute)) {
		return time.Time{}, false
	}
	return state.Scan.Scan.Through, true
}

// RecordOutcomes appends what has happened since the last scan, and returns the ledger with it.
func (j *Judge) RecordOutcomes(ctx context.Context, services []config.Service, observer Observer) (*ledger.View, error) {
	book, err := j.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	view, err := book.Sync(ctx)
	if err != nil {
		return nil, err
	}
	seen := j.observe(ctx, view, observer, services...)
	view, err = book.Append(ctx, func(view *ledger.View) (batch ledger.Batch, _ error) {
		for _, service := range services {
			fresh, err := j.newsFor(ctx, view, service, seen)
			if err != nil {
				return batch, err
			}
			if fresh.matters {
				batch.Entries = append(batch.Entries, fresh.entries...)
			}
		}
		return batch, nil
	})
	if behind := seen.behind(); behind != "" {
		err = errors.Join(err, errors.New("outcomes were not all recorded: "+behind))
	}
	return view, err
}

// news is what a look adds to a service's ledger.
type news struct {
	// entries are outcomes, then the scan, then any change of level.
	entries []ledger.Entry
	// matters is false if they would change nothing but the scan's time.
	matters bool
}

func (j *Judge) newsFor(ctx context.Context, view *ledger.View, service config.Service, seen *look) (n news, err error) {
	policy := TrustPolicy(service)
	before, err := trust.Assess(ctx, view, service.Name, policy, j.Now())
	if err != nil {
		return n, err
	}
	after := before
	if seen != nil && seen.err == nil {
		recorder := history.Recorder{
			Repo: j.Repo, Service: service.Name, Watched: policy.LongestSpan() + before.Settling,
			Affects: func(paths []string) bool { return j.Config.Classify(paths).Affects(service.Name) },
		}
		if n.entries, err = recorder.Entries(ctx, view, seen.Observed); err != nil {
			return n, err
		}
		n.matters = len(n.entries) > 0
		state, err := view.State(ctx, service.Name)
		if err != nil {
			return n, err
		}
		// Another run may have looked later than we did, and recorded it first.
		if through, _ := j.scannedThrough(state); seen.Complete && !seen.Through.Before(through) {
			n.entries = append(n.entries, recorder.ScanEntry(seen.Observed))
		}
		if after, err = trust.Assess(ctx, view.With(n.entries...), service.Name, policy, j.Now()); err != nil {
			return n, err
		}
	}
	transition, err := transitionTo(ctx, view, service.Name, after)
	n.entries = append(n.entries, transition...)
	n.matters = n.matters || len(transition) > 0 || after.Settling != before.Settling
	return n, err
}

// transitionTo returns the entry for a change of level, if the level has changed.
func transitionTo(ctx context.Context, view *ledger.View, service string, now trust.Standing) ([]ledger.Entry, error) {
	state, err := view.State(ctx, service)
	from, to := ledger.Level("NONE"), ledger.Level(now.Level.String())
	if state.Transition != nil {
		from = state.Transition.Transition.To
	}
	if err != nil || from == to {
		return nil, err
	}
	return []ledger.Entry{{Kind: ledger.KindTrustTransition, Service: service, Transition: &ledger.Transition{From: from, To: to}}}, nil
}
