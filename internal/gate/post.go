package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/judge"
)

// statusReserve is how far below GitHub's cap the gate stops. The last status
// sticks for good, so it must be a failure, with room for runs that overlap.
const statusReserve = 10

// Shown is a commit status with the verdict behind it, so that nobody has to read its text.
type Shown struct {
	ghclient.Status
	// Verdict is Undecided while the status is pending. It is Block for a person's override to block, too.
	Verdict decide.Verdict
}

// commitStatuses writes one commit's statuses, and only those that are a change.
type commitStatuses struct {
	github *ghclient.Client
	// repo is the gate's, which follows a rename.
	repo    *ghclient.Repo
	commit  string
	dryRun  bool
	onShown func(ctx context.Context, commit string, status Shown, wrote bool)
	posted  ghclient.Statuses
	// latestOnly holds the statuses that were read without those below them.
	latestOnly ghclient.Statuses
	// pending lists the contexts that this run has set to pending and not yet ended.
	pending []string
}

func (g *Gate) statusesOf(ctx context.Context, commit string) (_ *commitStatuses, err error) {
	c := g.statusesFrom(commit, nil)
	if !c.dryRun {
		c.posted, err = g.github.Statuses(ctx, g.repo, commit)
	}
	return c, err
}

// statusesFrom starts from the latest status of each context, which comes with a pull request at no cost.
func (g *Gate) statusesFrom(commit string, latest ghclient.Statuses) *commitStatuses {
	return &commitStatuses{
		github: g.github, repo: &g.repo, commit: commit, dryRun: g.Options.DryRun, onShown: g.Options.Shown,
		posted: slices.Clone(latest), latestOnly: latest,
	}
}

// readHistory makes sure that all of a context's statuses are known, so that they can be counted and dated.
func (c *commitStatuses) readHistory(ctx context.Context, name string) error {
	if _, cut := c.latestOnly.Latest(name); !cut {
		return nil
	}
	all, err := c.github.Statuses(ctx, *c.repo, c.commit)
	if err == nil {
		c.posted, c.latestOnly = all, nil
	}
	return err
}

// says reports whether a context reads as wanted already.
func (c *commitStatuses) says(name string, wanted status.Wanted, link string) bool {
	next, _ := wanted.Commit(name, link)
	last, _ := c.posted.Latest(name)
	return last.State == next.State && last.Description == ghclient.FitDescription(next.Description) && last.TargetURL == next.TargetURL
}

// latest returns the state and the kind of the status that counts for a context.
func (c *commitStatuses) latest(name string) (ghclient.StatusState, status.Kind) {
	posted, _ := c.posted.Latest(name)
	return posted.State, status.KindOf(posted.Description)
}

// decide decides a case, and shows its context as pending while an eval runs. If ctx ends, the status is ended at once and not
// after the sides' teardown, since a cancelled job has only ten seconds to live.
func (c *commitStatuses) decide(ctx context.Context, name string, one *judge.Case, options judge.Options) (judge.Decided, error) {
	var watching sync.WaitGroup
	decided := make(chan struct{})
	defer watching.Wait()
	defer close(decided)
	options.Evaluating = func(ctx context.Context) error {
		err := c.evaluating(ctx, name)
		watching.Go(func() {
			select {
			case <-ctx.Done():
				_ = c.failPending(ctx) // what stays pending is tried again when the run ends
			case <-decided:
			}
		})
		return err
	}
	return one.Decide(ctx, options)
}

func (c *commitStatuses) evaluating(ctx context.Context, name string) error {
	if err := c.readHistory(ctx, name); err != nil {
		return err
	}
	// Posted even over another run's, as its time is how a sweep tells a live run from a dead one.
	c.invalidate(name)
	_, err := c.show(ctx, name, status.Evaluating, "")
	// Even after an error the status may be there, unless GitHub refused it outright.
	if !errors.Is(err, ghclient.ErrForbidden) && !errors.Is(err, ghclient.ErrUnauthorized) {
		c.pending = append(c.pending, name)
	}
	return err
}

// show makes a context read as wanted, and reports whether that took a write.
func (c *commitStatuses) show(ctx context.Context, name string, wanted status.Wanted, link string) (wrote bool, err error) {
	if c.dryRun {
		return false, nil
	}
	if !c.says(name, wanted, link) {
		if err := c.readHistory(ctx, name); err != nil {
			return false, fmt.Errorf("the status %s was not posted: %w", name, err)
		}
	}
	if c.posted.Count(name) >= ghclient.StatusCap-statusReserve {
		wanted, link = status.UsedUp, ""
	}
	next, verdict := wanted.Commit(name, link)
	if !c.says(name, wanted, link) {
		last, err := c.github.PostStatus(ctx, *c.repo, c.commit, next)
		if err != nil {
			c.invalidate(name) // the write may have been applied all the same
			return false, fmt.Errorf("the status %s was not posted: %w", name, err)
		}
		c.posted, wrote = slices.Insert(c.posted, 0, last), true
	}
	if next.State != ghclient.StatusPending {
		c.pending = slices.DeleteFunc(c.pending, func(other string) bool { return other == name })
	}
	if c.onShown != nil {
		c.onShown(ctx, c.commit, Shown{next, verdict}, wrote)
	}
	return wrote, nil
}

// showAll tries each of the contexts, even after an error.
func (c *commitStatuses) showAll(ctx context.Context, wanted status.Wanted, names ...string) (err error) {
	for _, name := range names {
		_, showErr := c.show(ctx, name, wanted, "")
		err = errors.Join(err, showErr)
	}
	return err
}

// invalidate makes the next write to a context go out, whatever was last seen there.
func (c *commitStatuses) invalidate(name string) {
	if _, kind := c.latest(name); kind != status.KindUsedUp {
		c.posted = slices.Insert(c.posted, 0, ghclient.Status{Context: name})
	}
}

// failPending ends whatever is still pending, after an error or a panic.
func (c *commitStatuses) failPending(ctx context.Context) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	return c.showAll(ctx, status.Incomplete, slices.Clone(c.pending)...)
}
