package record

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
	// longScan is half as many closed pull requests as a sweep learns of at no cost.
	longScan = 5
)

// Observer looks at the repository for what has happened to pull requests since a time.
type Observer func(ctx context.Context, since time.Time) (history.Observed, error)

// Scan is an observation, or why there is none.
type Scan struct {
	history.Observed
	err error
}

// Behind says why the ledger may lack outcomes after this scan, if it may.
func (s *Scan) Behind() string {
	switch {
	case s == nil:
		return ""
	case s.err != nil:
		return s.err.Error()
	case !s.Complete:
		return "more pull requests were closed than one run reads"
	}
	return ""
}

// isLong reports whether the scan is worth recording only so that later ones start after it. A service
// that few changes affect would otherwise make every sweep list all that was closed since its last one.
func (s *Scan) isLong(last time.Time) bool {
	ended := 0
	for _, pull := range s.Pulls {
		if pull.Ending != "" && pull.EndedAt.Before(s.Through.Add(-listLag)) && pull.EndedAt.After(last) {
			ended++
		}
	}
	return ended >= longScan
}

// Scan observes the time since the oldest of the services' last scans.
func (k *Keeper) Scan(ctx context.Context, view *ledger.View, observer Observer, services ...config.Service) *Scan {
	if observer == nil {
		return nil
	}
	since := k.Now()
	for _, service := range services {
		state, err := view.State(ctx, service.Name)
		if err != nil {
			return &Scan{err: err}
		}
		from := since
		if through, ok := k.scannedThrough(state); ok {
			from = through
		} else if view.Commit() != "" {
			from = k.Now().Add(-firstLookBack)
		}
		if from.Before(since) {
			since = from
		}
	}
	observed, err := observer(ctx, since.Add(-listLag))
	return &Scan{observed, err}
}

// scannedThrough returns the time of the last scan. One in the future was dated by a wrong clock, and vouches for nothing.
func (k *Keeper) scannedThrough(state ledger.State) (time.Time, bool) {
	if state.Scan == nil || state.Scan.Scan.Through.After(k.Now().Add(time.Minute)) {
		return time.Time{}, false
	}
	return state.Scan.Scan.Through, true
}

// RecordOutcomes appends what has happened since the last scan, and returns the ledger with it.
func (k *Keeper) RecordOutcomes(ctx context.Context, services []config.Service, observer Observer) (*ledger.View, error) {
	view, err := k.Sync(ctx)
	if err != nil {
		return nil, err
	}
	scan := k.Scan(ctx, view, observer, services...)
	view, err = k.Append(ctx, func(view *ledger.View) (batch ledger.Batch, _ error) {
		for _, service := range services {
			added, err := k.EntriesOf(ctx, view, service, scan)
			if err != nil {
				return batch, err
			}
			if added.Matter {
				batch.Entries = append(batch.Entries, added.Entries...)
			}
		}
		return batch, nil
	})
	if behind := scan.Behind(); behind != "" {
		err = errors.Join(err, errors.New("outcomes were not all recorded: "+behind))
	}
	return view, err
}

// ScanEntries is what a scan adds to a service's ledger.
type ScanEntries struct {
	// Entries are outcomes, then the scan, then any change of level.
	Entries []ledger.Entry
	// Matter is false if they would change nothing but the time of a short scan.
	Matter bool
}

// EntriesOf returns what a scan, which may be nil, adds for a service.
func (k *Keeper) EntriesOf(ctx context.Context, view *ledger.View, service config.Service, scan *Scan) (n ScanEntries, err error) {
	policy := TrustPolicy(service)
	before, err := trust.Assess(ctx, view, service.Name, policy, k.Now())
	if err != nil {
		return n, err
	}
	after := before
	if scan != nil && scan.err == nil {
		recorder := history.Recorder{
			Repo: k.Clone.Repo, Service: service.Name, Watched: policy.LongestSpan() + before.Settling,
			Affects: func(paths []string) bool { return k.Rules.Config.Classify(paths).Affects(service.Name) },
		}
		if n.Entries, err = recorder.Entries(ctx, view, scan.Observed); err != nil {
			return n, err
		}
		n.Matter = len(n.Entries) > 0
		state, err := view.State(ctx, service.Name)
		if err != nil {
			return n, err
		}
		// Another run may have looked later than we did, and recorded it first.
		if through, _ := k.scannedThrough(state); scan.Complete && !scan.Through.Before(through) {
			n.Entries = append(n.Entries, recorder.ScanEntry(scan.Observed))
			n.Matter = n.Matter || scan.isLong(through)
		}
		if after, err = trust.Assess(ctx, view.With(n.Entries...), service.Name, policy, k.Now()); err != nil {
			return n, err
		}
	}
	transition, err := transitionTo(ctx, view, service.Name, after)
	n.Entries = append(n.Entries, transition...)
	n.Matter = n.Matter || len(transition) > 0 || after.Settling != before.Settling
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
