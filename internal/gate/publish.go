package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/standing"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// maxCorrections bounds how often a status is posted again because its facts moved.
const maxCorrections = 4

// publish posts a ruling's status.
func (r *pullRun) publish(ctx context.Context, service config.Service, ruling *judge.Decided) error {
	if r.DryRun {
		return nil
	}
	ctx, cancel := outlive(ctx)
	defer cancel()
	if ruling.Report.Recorded {
		now, err := r.settle(ctx, service, ruling.View)
		ruling.Report.Resolution = now.Resolution
		return err
	}
	// Only what is on the ledger's remote, or needs no decision, is ever green.
	status := needsReview(r.contextFor(service, r.change.Base), ruling.Report.Description())
	status.TargetURL, status.Verdict = r.link(ruling.Report), min(ruling.Report.Decision.Verdict, decide.Review)
	if ruling.Report.NotAffected {
		status = notAffected(status.Context)
	}
	_, err := r.board.show(ctx, status)
	if err == nil && r.comments() && !ruling.Report.NotAffected {
		err = r.reread(ctx) // another run may have commented meanwhile
	}
	return err
}

func (r *pullRun) reread(ctx context.Context) error {
	pull, err := r.ReadPull(ctx, r.pull.Number)
	if err == nil {
		r.pull = pull
	}
	return err
}

// settle makes the status say what the facts now say. GitHub has no
// compare-and-swap, so after each write it reads the facts again and corrects.
func (r *pullRun) settle(ctx context.Context, service config.Service, view *ledger.View) (now standing.Standing, err error) {
	name := r.contextFor(service, r.change.Base)
	siblings, err := r.siblings(ctx)
	for round := 0; err == nil; round++ {
		if round == maxCorrections {
			err = errors.New("the pull request and the ledger kept changing")
			break
		}
		if err = r.reread(ctx); err != nil {
			break
		}
		if _, now, err = r.standings(ctx, view, service, siblings); err != nil {
			break
		}
		var wrote bool
		if wrote, err = r.board.show(ctx, r.statusFor(service, now)); err != nil || !wrote {
			return now, err
		}
		view, err = r.judge.Ledger.Sync(ctx)
	}
	// The facts are not known. What is already red may stay; nothing else may.
	if shown, _ := r.board.posted.Latest(name); shown.State != ghclient.StatusFailure {
		_, showErr := r.board.show(ctx, needsReview(name, report.StatusDecideFailed))
		err = errors.Join(err, showErr)
	}
	return standing.Standing{}, fmt.Errorf("confirm the status %s: %w", name, err)
}

func (r *pullRun) statusFor(service config.Service, now standing.Standing) Shown {
	status := needsReview(r.contextFor(service, r.change.Base), now.Description)
	switch now.State {
	case standing.Blocked:
		status.Verdict = decide.Block
	case standing.Allowed:
		status.Verdict = decide.Allow
	default:
	}
	if now.Green() {
		status.State = ghclient.StatusSuccess
	}
	if now.Decision != nil {
		status.TargetURL = r.link(report.Report{ReportURL: r.reportURL(service.Name, now.Decision.Recorded.EvalID)})
	}
	return status
}

// siblings returns the other open pull requests that show the same status.
func (r *pullRun) siblings(ctx context.Context) (numbers []int, err error) {
	sharing, listed := r.openPulls[r.change.Head]
	if !listed {
		sharing, err = r.github.PullsWithHead(ctx, r.repo, r.change.Head)
	}
	for _, other := range sharing {
		if other.Number != r.pull.Number && other.BaseBranch == r.change.Base {
			numbers = append(numbers, other.Number)
		}
	}
	return numbers, err
}

// standings returns the pull request's own standing, and the one that its commit shows:
// the worst among the pull requests that share it, and the oldest one's among equals.
func (r *pullRun) standings(ctx context.Context, view *ledger.View, service config.Service, siblings []int) (own, worst standing.Standing, err error) {
	for _, number := range slices.Sorted(slices.Values(append([]int{r.pull.Number}, siblings...))) {
		pull := r.pull
		if number != pull.Number {
			if pull, err = r.ReadPull(ctx, number); err != nil {
				return own, worst, err
			}
		}
		one, err := r.standingOf(ctx, view, service, pull, r.change)
		if err != nil {
			return own, worst, err
		}
		if number == r.pull.Number {
			own = one
		}
		if one.State == standing.Unjudged {
			one.Description = fmt.Sprintf("sigil: REVIEW — #%d has this head too, and has not been judged", number)
		}
		if worst.State == 0 || one.State < worst.State {
			worst = one
		}
	}
	return own, worst, nil
}

// standingOf decides again on the commits that on gives, and adds what people have said.
func (s *Session) standingOf(ctx context.Context, view *ledger.View, service config.Service, pull ghclient.Pull, on judge.Change) (standing.Standing, error) {
	change, err := s.changeOf(ctx, service, pull.PullSummary, on)
	if err != nil {
		return standing.Standing{}, err
	}
	facts := standing.Facts{Retargeted: pull.RetargetedAt, ForcePushed: pull.ForcePushedAt, ApprovalResolves: s.judge.Rules.Config.CI.ApprovalResolvesReview}
	if facts.Decision, err = s.judge.DecideAgain(ctx, view, service, change); err != nil {
		return standing.Standing{}, err
	}
	if facts.Reviews, err = s.approversReviews(ctx, pull.PullSummary); err != nil {
		return standing.Standing{}, err
	}
	if slices.ContainsFunc(facts.Reviews, func(r ghclient.Review) bool { return r.State == ghclient.ReviewApproved && r.CommitSHA == on.Head }) {
		if facts.Contributors, err = s.contributorsTo(ctx, pull, on.Head); err != nil {
			return standing.Standing{}, err
		}
	}
	state, err := view.State(ctx, service.Name)
	facts.Freeze = state.Freeze
	return standing.Of(facts), err
}
