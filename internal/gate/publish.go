package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// maxCorrections bounds how often a status is posted again because its facts moved.
const maxCorrections = 4

// publish posts a new verdict's status.
func (r *pullRun) publish(ctx context.Context, service config.Service, decided *judge.Decided) error {
	if r.gate.Options.DryRun {
		return nil
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	if decided.Report.Recorded {
		if !decided.Repeated && r.postUnconfirmed(ctx, service, decided.View) {
			return nil
		}
		now, err := r.syncStatus(ctx, service, decided.View)
		decided.Report.Resolution = now.Resolution
		return err
	}
	link := r.pull.URL // with no report, the status leads to the comment
	if decided.Report.NotAffected {
		link = ""
	}
	_, err := r.statuses.show(ctx, r.session.contextFor(service, r.change.Base), status.OfUnrecorded(decided.Report), link)
	if err == nil && r.session.comments() && !decided.Report.NotAffected {
		err = r.reread(ctx) // another run may have commented meanwhile
	}
	return err
}

func (r *pullRun) reread(ctx context.Context) error {
	pull, err := r.gate.readPull(ctx, r.pull.Number, ghclient.WithoutStatuses)
	if err == nil {
		r.pull = pull
	}
	return err
}

// syncStatus makes the status say what the facts now say. GitHub has no
// compare-and-swap, so after each write it reads the facts again and corrects.
func (r *pullRun) syncStatus(ctx context.Context, service config.Service, view *ledger.View) (now status.Wanted, err error) {
	name := r.session.contextFor(service, r.change.Base)
	r.heads = nil // a pull request with the same head may have been opened since
	for round := 0; err == nil; round++ {
		if round == maxCorrections {
			err = errors.New("the pull request and the ledger kept changing")
			break
		}
		if err = r.reread(ctx); err != nil {
			break
		}
		if _, now, err = r.wantedForHead(ctx, view, service); err != nil {
			break
		}
		var wrote bool
		if wrote, err = r.statuses.show(ctx, name, now, r.linkFor(service, now)); err != nil || !wrote {
			return now, err
		}
		view, err = r.session.judge.Ledger.Sync(ctx)
	}
	// The facts are not known. What is already red may stay; nothing else may.
	if state, _ := r.statuses.latest(name); state != ghclient.StatusFailure {
		err = errors.Join(err, r.statuses.showAll(ctx, status.DecideFailed, name))
	}
	return status.Wanted{}, fmt.Errorf("confirm the status %s: %w", name, err)
}

// linkFor returns where a status leads: to its eval's report or, without one, to the comment.
func (r *pullRun) linkFor(service config.Service, wanted status.Wanted) string {
	if wanted.Decision == nil {
		return ""
	}
	return cmp.Or(r.session.reportURL(service.Name, wanted.Decision.Recorded.EvalID), r.pull.URL)
}

// siblings returns the other open pull requests that show the same status.
func (r *pullRun) siblings(ctx context.Context) (numbers []int, _ error) {
	// With many open pull requests they do not come with the reading, and are listed apart.
	heads := r.pull.OpenHeads
	if _, listed := r.heads[r.change.Head]; heads == nil && !listed {
		sharing, err := r.gate.github.PullsWithHead(ctx, r.gate.repo, r.change.Head)
		if err != nil {
			return nil, err
		}
		r.heads = ghclient.Heads{r.change.Head: sharing}
	}
	if heads == nil {
		heads = r.heads
	}
	for _, other := range heads[r.change.Head] {
		if other.Number != r.pull.Number && other.BaseBranch == r.change.Base {
			numbers = append(numbers, other.Number)
		}
	}
	return numbers, nil
}

// wantedForHead returns the pull request's own status, and the one that its commit shows:
// the worst among the pull requests that share it, and the oldest one's among equals.
func (r *pullRun) wantedForHead(ctx context.Context, view *ledger.View, service config.Service) (own, worst status.Wanted, err error) {
	siblings, err := r.siblings(ctx)
	if err != nil {
		return own, worst, err
	}
	for _, number := range slices.Sorted(slices.Values(append([]int{r.pull.Number}, siblings...))) {
		pull := r.pull
		if number != pull.Number {
			if pull, err = r.gate.readPull(ctx, number, ghclient.WithoutStatuses); err != nil {
				return own, worst, err
			}
		}
		one, err := r.session.wantedFor(ctx, view, service, pull, r.change)
		if err != nil {
			return own, worst, err
		}
		if number == r.pull.Number {
			own = one
		}
		if worst.State == 0 || one.State < worst.State {
			worst = one
		}
	}
	return own, worst, nil
}

// wantedFor decides again on the commits that on gives, and adds what people have said.
func (s *Session) wantedFor(
	ctx context.Context, view *ledger.View, service config.Service, pull ghclient.Pull, on judge.Change,
) (status.Wanted, error) {
	change, err := s.changeOf(ctx, service, pull.PullSummary, on)
	if err != nil {
		return status.Wanted{}, err
	}
	facts := status.Facts{Number: pull.Number, Retargeted: pull.RetargetedAt, ForcePushed: pull.ForcePushedAt}
	facts.ApprovalResolves = s.judge.Rules.Config.CI.ApprovalResolvesReview
	if facts.Decision, err = s.judge.DecideAgain(ctx, view, service, change); err != nil {
		return status.Wanted{}, err
	}
	if facts.Reviews, err = s.approversReviews(ctx, pull.PullSummary); err != nil {
		return status.Wanted{}, err
	}
	approvesHead := func(r ghclient.Review) bool { return r.State == ghclient.ReviewApproved && r.CommitSHA == on.Head }
	if slices.ContainsFunc(facts.Reviews, approvesHead) {
		if facts.Contributors, err = s.contributorsTo(ctx, pull, on.Head); err != nil {
			return status.Wanted{}, err
		}
	}
	state, err := view.State(ctx, service.Name)
	facts.Freeze = state.Freeze
	return status.Of(facts), err
}
