package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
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
	_, err := b.show(ctx, ghclient.Status{Context: name, State: ghclient.StatusPending, Description: report.StatusEvaluating})
	// Even after an error the status may be there, unless GitHub refused it outright.
	if !errors.Is(err, ghclient.ErrForbidden) && !errors.Is(err, ghclient.ErrUnauthorized) {
		b.open = append(b.open, name)
	}
	return err
}

// show makes a context read as wanted, and reports whether that took a write.
func (b *board) show(ctx context.Context, wanted ghclient.Status) (wrote bool, err error) {
	if b.DryRun {
		return false, nil
	}
	if b.posted.Count(wanted.Context) >= ghclient.StatusCap-statusReserve {
		wanted = ghclient.Status{Context: wanted.Context, State: ghclient.StatusFailure, Description: statusesUsedUp}
	}
	shown, found := b.posted.Latest(wanted.Context)
	if !found || shown.State != wanted.State || shown.Description != ghclient.FitDescription(wanted.Description) || shown.TargetURL != wanted.TargetURL {
		if shown, err = b.github.PostStatus(ctx, b.repo, b.commit, wanted); err != nil {
			// What is shown is now unknown, so the next write must not be skipped.
			b.posted = slices.Insert(b.posted, 0, ghclient.Status{Context: wanted.Context})
			return false, fmt.Errorf("the status %s was not posted: %w", wanted.Context, err)
		}
		b.posted, wrote = slices.Insert(b.posted, 0, shown), true
	}
	if wanted.State != ghclient.StatusPending {
		b.open = slices.DeleteFunc(b.open, func(name string) bool { return name == wanted.Context })
	}
	return wrote, nil
}

// abandon ends whatever is still pending, after an error or a panic.
func (b *board) abandon(ctx context.Context) (err error) {
	ctx, cancel := outlive(ctx)
	defer cancel()
	for _, name := range slices.Clone(b.open) {
		_, showErr := b.show(ctx, ghclient.Status{Context: name, State: ghclient.StatusFailure, Description: statusBroken})
		err = errors.Join(err, showErr)
	}
	return err
}
