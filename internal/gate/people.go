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
	writes, err := s.canWrite(ctx, who.Login)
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

// approversReviews returns the reviews that count, oldest first.
func (s *Session) approversReviews(ctx context.Context, pull ghclient.PullSummary) ([]ghclient.Review, error) {
	var reviews []ghclient.Review
	for _, review := range pull.Reviews {
		if review.State == ghclient.ReviewCommented {
			continue
		}
		why, err := s.whyNotApprover(ctx, review.Author, pull.Author)
		if err != nil {
			return nil, err
		}
		if why == "" {
			reviews = append(reviews, review)
		}
	}
	return reviews, nil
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
	writes, err := s.canWrite(ctx, author.Login)
	if !writes {
		return fmt.Sprintf("its author, %s, is not known to have write access", author.Login), err
	}
	return "", nil
}
