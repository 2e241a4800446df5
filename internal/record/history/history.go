// Package history turns what people did with pull requests (merged, closed,
// asked for changes, reverted) into the ledger entries that trust is computed
// from. It reads git and the ledger; its caller reads GitHub.
package history

import (
	"context"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Pull is what GitHub says about one pull request.
type Pull struct {
	Number     int
	Head, Base string
	// Ending is ledger.Merged, ledger.Closed, or empty while it is open.
	Ending      ledger.Event
	EndedAt     time.Time
	MergedBy    string
	MergeCommit string
	// Branch and Body may say that it reverts another.
	Branch, Body string
	Objections   []Objection
}

// Objection is an approver's request for changes.
type Objection struct {
	By, Head string
	At       time.Time
}

// Observed is what one scan read of the repository.
type Observed struct {
	Repository string
	// Through is the time just before the scan.
	Through time.Time
	// Pulls holds those that changed since the last scan; all of them if Complete.
	Pulls    []Pull
	Complete bool
	// Tips maps each gated branch to its commit, which is in the clone.
	Tips map[string]string
}

// Recorder finds the entries that one service's ledger lacks.
type Recorder struct {
	Repo    *gitrepo.Repo
	Service string
	// Affects reports whether changed paths concern the service.
	Affects func(paths []string) bool
	// Watched is how many of the latest merges are searched for reverts.
	Watched int
}

// Entries returns the outcomes that view lacks. Once appended, they are not returned again.
func (r Recorder) Entries(ctx context.Context, view *ledger.View, seen Observed) ([]ledger.Entry, error) {
	pulls := slices.SortedStableFunc(slices.Values(seen.Pulls), func(a, b Pull) int { return a.EndedAt.Compare(b.EndedAt) })
	numbers := make([]int, len(pulls))
	for i, p := range pulls {
		numbers[i] = p.Number
	}
	if err := view.Prefetch(ctx, []string{r.Service}, numbers); err != nil {
		return nil, err
	}
	state, err := view.State(ctx, r.Service)
	if err != nil {
		return nil, err
	}
	var entries []ledger.Entry
	merges := &mergeLog{view: view, service: r.Service}
	for _, p := range pulls {
		known, err := view.Pull(ctx, r.Service, p.Number)
		if err != nil {
			return nil, err
		}
		entries = append(entries, r.objections(p, known)...)
		ending, found, err := r.ending(ctx, p, known, state, seen, merges)
		if err != nil {
			return nil, err
		}
		if found {
			entries = append(entries, r.entry(p.Number, ending))
		}
	}
	reverts, err := r.reverts(ctx, view.With(entries...), state, seen)
	return append(entries, reverts...), err
}

// ScanEntry returns the entry that records a complete scan.
func (r Recorder) ScanEntry(seen Observed) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindScanComplete, Service: r.Service, Scan: &ledger.Scan{Through: seen.Through, Tips: seen.Tips}}
}

func (r Recorder) entry(pr int, outcome ledger.Outcome) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindPROutcome, Service: r.Service, PR: pr, Outcome: &outcome}
}

func judged(known []ledger.Entry, head string) bool {
	return slices.ContainsFunc(known, func(e ledger.Entry) bool { return e.Decision != nil && (head == "" || e.Decision.Head == head) })
}

func recorded(known []ledger.Entry, match func(ledger.Outcome) bool) bool {
	return slices.ContainsFunc(known, func(e ledger.Entry) bool { return e.Outcome != nil && match(*e.Outcome) })
}

func (r Recorder) objections(p Pull, known []ledger.Entry) []ledger.Entry {
	var entries []ledger.Entry
	for _, o := range p.Objections {
		same := func(prior ledger.Outcome) bool { return prior.Event == ledger.ChangesRequested && prior.Head == o.Head }
		if o.Head != "" && judged(known, o.Head) && !recorded(known, same) && !recorded(entries, same) {
			entries = append(entries, r.entry(p.Number, ledger.Outcome{Event: ledger.ChangesRequested, At: o.At, By: o.By, Head: o.Head}))
		}
	}
	return entries
}

// ending returns the outcome of a pull request that the gate judged, or that was
// merged past it.
func (r Recorder) ending(ctx context.Context, p Pull, known []ledger.Entry, state ledger.State, seen Observed,
	merges *mergeLog) (ledger.Outcome, bool, error) {
	outcome := ledger.Outcome{Event: p.Ending, At: p.EndedAt, Head: p.Head, Base: p.Base}
	if p.Ending == "" || recorded(known, func(o ledger.Outcome) bool { return o.Event == p.Ending && o.At.Equal(p.EndedAt) }) {
		return outcome, false, nil
	}
	if p.Ending == ledger.Closed {
		return outcome, judged(known, ""), nil
	}
	outcome.By, outcome.Commit = p.MergedBy, p.MergeCommit
	_, gated := seen.Tips[p.Base]
	if !gated || p.MergeCommit == "" {
		return outcome, judged(known, ""), nil
	}
	var err error
	if outcome.Landed, err = landedWith(ctx, r.Repo, p.MergeCommit, p.Head); err != nil {
		return outcome, false, err
	}
	span, found, err := SpanOf(ctx, r.Repo, outcome)
	if err != nil || !found {
		return outcome, judged(known, ""), err
	}
	paths, err := r.Repo.ChangedPaths(ctx, span.From, span.To)
	if err != nil {
		return outcome, false, err
	}
	affected := r.Affects(paths)
	outcome.Bypassed = affected && !judged(known, p.Head) && state.Scan != nil
	if !outcome.Bypassed && !judged(known, "") {
		return outcome, false, nil
	}
	if outcome.Empty = len(paths) == 0; outcome.Empty {
		return outcome, true, nil
	}
	if err := merges.load(ctx, outcome.At); err != nil {
		return outcome, true, err
	}
	if outcome.Empty, err = merges.cameWithAnother(ctx, r.Repo, outcome); err != nil || !affected {
		return outcome, true, err
	}
	outcome.Unjudged, err = merges.unjudged(ctx, r.Repo, outcome, known)
	return outcome, true, err
}
