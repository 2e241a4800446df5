package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// statusReserve is how far below GitHub's cap the gate stops. The last status
// sticks for good, so it must be a failure, with room for runs that overlap.
const statusReserve = 10

const (
	statusesUsedUp = "sigil: REVIEW — this commit has had too many statuses; push a new one"
	statusBroken   = "sigil: REVIEW — eval incomplete"
)

// board is one commit's statuses. It writes only what is a change.
type board struct {
	*Session
	commit string
	posted ghclient.Statuses
	// open lists the contexts that this run has set to pending and not yet ended.
	open []string
}

func (s *Session) boardOf(ctx context.Context, commit string) (*board, error) {
	b := &board{Session: s, commit: commit}
	var err error
	if !s.DryRun {
		b.posted, err = s.github.Statuses(ctx, s.repo, commit)
	}
	return b, err
}

func (b *board) evaluating(ctx context.Context, name string) error {
	// Posted even over another run's, as its time is how a sweep tells a live run from a dead one.
	b.forget(name)
	_, err := b.show(ctx, Shown{Status: ghclient.Status{Context: name, State: ghclient.StatusPending, Description: report.StatusEvaluating}})
	// Even after an error the status may be there, unless GitHub refused it outright.
	if !errors.Is(err, ghclient.ErrForbidden) && !errors.Is(err, ghclient.ErrUnauthorized) {
		b.open = append(b.open, name)
	}
	return err
}

// show makes a context read as wanted, and reports whether that took a write.
func (b *board) show(ctx context.Context, wanted Shown) (wrote bool, err error) {
	if b.DryRun {
		return false, nil
	}
	if b.posted.Count(wanted.Context) >= ghclient.StatusCap-statusReserve {
		wanted = needsReview(wanted.Context, statusesUsedUp)
	}
	shown, found := b.posted.Latest(wanted.Context)
	if !found || shown.State != wanted.State || shown.Description != ghclient.FitDescription(wanted.Description) || shown.TargetURL != wanted.TargetURL {
		if shown, err = b.github.PostStatus(ctx, b.repo, b.commit, wanted.Status); err != nil {
			b.forget(wanted.Context) // the write may have been applied all the same
			return false, fmt.Errorf("the status %s was not posted: %w", wanted.Context, err)
		}
		b.posted, wrote = slices.Insert(b.posted, 0, shown), true
	}
	if wanted.State != ghclient.StatusPending {
		b.open = slices.DeleteFunc(b.open, func(name string) bool { return name == wanted.Context })
	}
	if b.Shown != nil {
		b.Shown(ctx, b.commit, wanted, wrote)
	}
	return wrote, nil
}

// forget makes the next write to a context go out, whatever was last seen there.
func (b *board) forget(name string) {
	if shown, _ := b.posted.Latest(name); shown.Description != statusesUsedUp {
		b.posted = slices.Insert(b.posted, 0, ghclient.Status{Context: name})
	}
}

// pendingState says what a pending status on top of a context means.
type pendingState int

const (
	notPending pendingState = iota
	// inProgress: a run may still be at work.
	inProgress
	// stalled: the run has had more time than it could use.
	stalled
	// stalledTwice: so has the run that was to replace it.
	stalledTwice
)

// pending looks at a service's status, and returns since when it has been pending.
func (b *board) pending(service config.Service, base string) (pendingState, time.Time) {
	name := b.contextFor(service, base)
	var run []ghclient.Status
	for _, status := range b.posted {
		if strings.EqualFold(status.Context, name) {
			if status.State != ghclient.StatusPending {
				break
			}
			run = append(run, status)
		}
	}
	longest := b.judge.Deadline(service)
	switch {
	case len(run) == 0:
		return notPending, time.Time{}
	case b.judge.Now().Sub(run[0].CreatedAt) <= longest:
		if b.Sole {
			return stalled, run[0].CreatedAt
		}
		return inProgress, run[0].CreatedAt
	case run[0].CreatedAt.Sub(run[len(run)-1].CreatedAt) < longest-time.Second:
		return stalled, run[0].CreatedAt
	}
	return stalledTwice, run[0].CreatedAt
}

// abandon ends whatever is still pending, after an error or a panic.
func (b *board) abandon(ctx context.Context) (err error) {
	ctx, cancel := outlive(ctx)
	defer cancel()
	for _, name := range slices.Clone(b.open) {
		_, showErr := b.show(ctx, needsReview(name, statusBroken))
		err = errors.Join(err, showErr)
	}
	return err
}
