package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
	"github.com/sigil-ci/sigil-ci/ledger/internal/store"
)

const (
	// maxFailures bounds the pushes that fail while nobody else moves the branch.
	maxFailures  = 5
	failurePause = 100 * time.Millisecond
	maxPause     = time.Minute
	remoteHint   = "check that the ledger's remote is up, then run this again"
)

// spreads gives, after each lost race, the range of the random pause in lengths
// of the attempt. Writers get through when spread over about as many lengths as
// there are of them, so the first suits a handful and the last a crowd.
var spreads = []int{4, 32, 64}

// position is where the remote branch and the cache's seen tip were at some time.
type position struct {
	tip, seen string
	at        time.Time
}

// write is one change to the branch, through all its attempts.
type write struct {
	// fetch reads the branch. plan makes the commit that should replace the tip
	// of the last fetch, or returns that tip.
	fetch func() (position, error)
	plan  func() (signed.Commit, error)

	base   position
	commit signed.Commit
	// inDoubt is true once a push of commit went unanswered.
	inDoubt          bool
	losses, failures int
}

// publish carries a write through races and lost replies.
func (l *Ledger) publish(ctx context.Context, w *write) (*View, error) {
	if l.key == nil {
		return nil, ErrReadOnly
	}
	limited, cancel := context.WithTimeout(ctx, l.deadline)
	defer cancel()
	deadline, _ := limited.Deadline()
	for first := true; first || limited.Err() == nil; first = false {
		unlock, err := l.store.LockWriters(limited)
		if err != nil && limited.Err() != nil {
			break
		} else if err != nil {
			return nil, err
		}
		view, pause, err := l.attempt(ctx, w)
		unlock()
		if view != nil || err != nil {
			return view, err
		}
		select {
		case <-limited.Done():
		case <-time.After(rand.N(max(min(pause, maxPause, time.Until(deadline)/2), time.Millisecond))):
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("write to the ledger: %w", context.Cause(ctx))
	case w.inDoubt:
		// Giving up now could report a failure for a commit that has landed.
		return l.settle(ctx, w)
	}
	return nil, fmt.Errorf("%w (%v, %d races lost)", ErrContended, l.deadline, w.losses)
}

// attempt returns the view after the write, or else the longest pause before the next attempt.
func (l *Ledger) attempt(ctx context.Context, w *write) (*View, time.Duration, error) {
	start := time.Now()
	here, err := w.fetch()
	if err != nil {
		return nil, 0, err
	}
	// While the branch has not moved we push the same commit, so that a late
	// arrival of the first push cannot land beside the second.
	if w.commit.ID == "" || here.tip != w.base.tip {
		if view, err := l.landed(ctx, w, here); view != nil || err != nil {
			return view, 0, err
		}
		w.inDoubt, w.failures = false, 0
		if w.commit, err = w.plan(); err != nil {
			return nil, 0, err
		}
		if w.commit.ID == here.tip {
			return l.view(w.commit, here.at), 0, nil
		}
	}
	w.base = here
	at := l.now()
	result, err := l.push(ctx, w)
	switch result {
	case store.Landed:
		return l.view(w.commit, at), 0, nil
	case store.Refused:
		return nil, 0, fmt.Errorf("%w: %w", ErrRefused, err)
	case store.Unknown:
		w.inDoubt = true
	case store.Overtaken:
		w.losses++
	case store.Reformatted:
		w.commit = signed.Commit{}
	}
	if w.failures++; w.failures >= maxFailures {
		if view, _ := l.settle(ctx, w); view != nil {
			return view, 0, nil
		}
		return nil, 0, hint.With(fmt.Errorf("push to the ledger, %d times: %w", w.failures, err), remoteHint)
	}
	if result != store.Overtaken || w.failures > 1 {
		return nil, failurePause << w.failures, nil
	}
	return nil, time.Since(start) * time.Duration(spreads[min(w.losses, len(spreads))-1]), nil
}

// landed returns the view at the pushed commit if the branch holds it, and else
// nil. Even a rejected push may have landed: git sends it again by itself when a
// connection closes, and then reports the second answer.
func (l *Ledger) landed(ctx context.Context, w *write, here position) (*View, error) {
	if w.commit.ID == "" {
		return nil, nil
	}
	if contains, err := l.store.Contains(ctx, here.tip, w.commit.ID); err != nil || !contains {
		return nil, err
	}
	if here.tip != w.commit.ID {
		// What others have appended since is not in this view, so it is no fresher than its base.
		return l.view(w.commit, w.base.at), nil
	}
	return l.view(w.commit, here.at), nil
}

// settle fetches once more, to see whether a commit in doubt has landed.
func (l *Ledger) settle(ctx context.Context, w *write) (*View, error) {
	here, err := w.fetch()
	if err != nil {
		return nil, err
	}
	if view, err := l.landed(ctx, w, here); view != nil || err != nil {
		return view, err
	}
	return nil, hint.With(fmt.Errorf("push to the ledger: the remote gave no answer in %v", l.deadline), remoteHint)
}

func (l *Ledger) push(ctx context.Context, w *write) (store.Result, error) {
	unlock, err := l.store.LockTip(ctx)
	if err != nil {
		return store.Unknown, err
	}
	defer unlock()
	if seen, err := l.store.Seen(); err != nil {
		return store.Unknown, err
	} else if seen != w.base.seen {
		return store.Overtaken, errors.New("a reader of this cache has seen a later tip")
	}
	result, err := l.store.Push(ctx, w.commit.ID)
	if result == store.Landed {
		// The commit is safe. If the cache cannot note that, the next sync says so.
		_ = l.store.SetSeen(w.commit.ID)
	}
	return result, err
}
