package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// whyNotApprover says why somebody's word does not count on a pull request, or "" if it does.
func (s *Session) whyNotApprover(ctx context.Context, who, author ghclient.Actor) (string, error) {
	settings := s.judge.Rules.Config.CI
	same := func(login string) bool { return strings.EqualFold(strings.TrimPrefix(login, "@"), who.Login) }
	switch {
	case who.IsBot || who.Login == "":
		return "only a person can rule on a pull request", nil
	case same(author.Login) && !settings.AllowSelfOverride:
		return "the author cannot rule on their own pull request", nil
	case len(settings.Approvers) > 0 && !slices.ContainsFunc(settings.Approvers, same):
		return "only the approvers listed in [ci] can rule on a pull request", nil
	}
	writes, err := s.gate.canWrite(ctx, who.Login)
	if !writes {
		return "ruling on a pull request needs write access", err
	}
	return "", nil
}

func (g *Gate) canWrite(ctx context.Context, login string) (bool, error) {
	if writes, known := g.writers[login]; known {
		return writes, nil
	}
	permission, err := g.github.Permission(ctx, g.repo, login)
	if err != nil && !errors.Is(err, ghclient.ErrNotFound) {
		return false, err
	}
	g.writers[login] = permission.CanWrite()
	return g.writers[login], nil
}

// approversReviews returns the reviews that can make a status green, oldest first.
func (s *Session) approversReviews(ctx context.Context, pull ghclient.PullSummary) ([]ghclient.Review, error) {
	return reviewsBy(pull.Reviews, func(who ghclient.Actor) (bool, error) {
		why, err := s.whyNotApprover(ctx, who, pull.Author)
		return why == "", err
	})
}

// writersReviews returns the reviews that can stop a merge: those of anyone with
// write access, approver or not, and of any App, which can review only where it is installed.
func (g *Gate) writersReviews(ctx context.Context, pull ghclient.Pull) ([]ghclient.Review, error) {
	return reviewsBy(pull.Reviews, func(who ghclient.Actor) (bool, error) {
		if who.IsBot {
			return true, nil
		}
		return g.canWrite(ctx, who.Login)
	})
}

// reviewsBy keeps the reviews that are more than a comment, and whose author counts.
func reviewsBy(all []ghclient.Review, counts func(ghclient.Actor) (bool, error)) (kept []ghclient.Review, _ error) {
	for _, review := range all {
		if review.State == ghclient.ReviewCommented {
			continue
		}
		if keep, err := counts(review.Author); err != nil {
			return nil, err
		} else if keep {
			kept = append(kept, review)
		}
	}
	return kept, nil
}

// whyUntrusted says why a pull request's author may not get ALLOW from a service, or "" if they may.
func (s *Session) whyUntrusted(ctx context.Context, service config.Service, pull ghclient.PullSummary) (string, error) {
	author := pull.Author
	switch {
	case service.Policy.Mode != decide.ModeAuto:
		return "", nil // nobody gets ALLOW, so GitHub need not be asked
	case author.Login == "":
		return "its author's account has been deleted", nil
	case len(service.Policy.AutoAuthors) > 0:
		return service.Policy.WhyUnlisted(author.Login), nil
	case author.IsBot && pull.FromFork:
		// Only a branch of this repository shows that an App is installed here.
		return fmt.Sprintf("its author, %s, is an App that works from a fork", author.Login), nil
	case author.IsBot:
		return "", nil
	}
	writes, err := s.gate.canWrite(ctx, author.Login)
	if !writes {
		return fmt.Sprintf("its author, %s, is not known to have write access", author.Login), err
	}
	return "", nil
}

var copilotLogins = []string{"copilot[bot]", "copilot-swe-agent[bot]"}

// pullHead is one head of one pull request.
type pullHead struct {
	number int
	commit string
}

// contributorsTo returns the people besides its author whose own work a head is:
// whoever pushed it or one of its commits, and whoever asked a coding agent for it. They cannot let it through.
func (s *Session) contributorsTo(ctx context.Context, pull ghclient.Pull, head string) ([]string, error) {
	if s.judge.Rules.Config.CI.AllowSelfOverride {
		return nil, nil
	}
	key := pullHead{pull.Number, head}
	if logins, known := s.gate.contributors[key]; known {
		return logins, nil
	}
	pushes, err := s.gate.github.Pushes(ctx, s.gate.repo, pull.HeadRepo, pull.HeadBranch)
	if err != nil {
		return nil, err
	}
	var logins []string
	for _, push := range pushes {
		if push.SHA == head {
			logins = append(logins, push.By.Login)
		}
	}
	// GitHub does not say who pushed to a private fork. What the commits say of themselves is then all that there is.
	unknown := len(logins) == 0
	if unknown && pull.ForcePushedBy.Login != "" {
		logins = append(logins, pull.ForcePushedBy.Login)
	}
	byAgent := pull.Author.IsBot || slices.ContainsFunc(pushes, func(push ghclient.Push) bool { return push.By.IsBot && push.SHA == head })
	byAnother := slices.ContainsFunc(pushes, func(push ghclient.Push) bool { return !slices.Contains(logins, push.By.Login) })
	if unknown || byAgent || byAnother {
		commits, err := s.gate.github.CommitAuthors(ctx, s.gate.repo, pull.Number)
		if errors.Is(err, ghclient.ErrRefused) && !unknown && !byAgent {
			// There are too many commits to list, so any push may have brought one.
			for _, push := range pushes {
				logins = append(logins, push.By.Login)
			}
		} else if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			logins = append(logins, makersOf(commit, pushes, pull.Author.IsBot)...)
			if unknown {
				logins = append(append(logins, commit.Authors...), commit.Committer)
			}
		}
	}
	if pull.Author.IsBot && slices.Contains(copilotLogins, strings.ToLower(pull.Author.Login)) {
		logins = append(logins, pull.Assignees...) // it assigns the person who asked
	}
	s.gate.contributors[key] = logins
	return logins, nil
}

// makersOf returns who pushed a commit and, if it is an agent's work, its authors, among whom an agent names the person who asked.
func makersOf(commit ghclient.CommitAuthors, pushes []ghclient.Push, byAgent bool) (logins []string) {
	for _, push := range pushes {
		if push.SHA == commit.SHA {
			logins, byAgent = append(logins, push.By.Login), byAgent || push.By.IsBot
		} else if push.By.Login == commit.Committer || slices.Contains(commit.Authors, push.By.Login) {
			logins = append(logins, push.By.Login) // GitHub names only the last commit of a push
		}
	}
	if byAgent {
		logins = append(logins, commit.Authors...)
	}
	return logins
}
