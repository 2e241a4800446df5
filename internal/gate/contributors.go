package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
)

// pullHead is one head of one pull request.
type pullHead struct {
	number int
	commit string
}

// contributorsTo returns the people besides its author whose own work a head is:
// whoever pushed it, and whoever asked a coding agent for it. They cannot let it through.
func (s *Session) contributorsTo(ctx context.Context, pull ghclient.Pull, head string) ([]string, error) {
	if s.judge.Rules.Config.CI.AllowSelfOverride {
		return nil, nil
	}
	key := pullHead{pull.Number, head}
	if logins, known := s.contributors[key]; known {
		return logins, nil
	}
	pushers, err := s.github.Pushers(ctx, s.repo, pull.HeadRepo, pull.HeadBranch, head)
	if err != nil {
		return nil, err
	}
	var logins []string
	for _, pusher := range pushers {
		logins = append(logins, pusher.Login)
	}
	// GitHub does not say who pushed to a private fork. What the commit says of itself is then all that there is.
	unknown := len(pushers) == 0
	if unknown && pull.ForcePushedBy.Login != "" {
		logins = append(logins, pull.ForcePushedBy.Login)
	}
	byAgent := slices.ContainsFunc(pushers, func(pusher ghclient.Actor) bool { return pusher.IsBot })
	if unknown || byAgent || pull.Author.IsBot {
		commits, err := s.github.CommitAuthors(ctx, s.repo, pull.Number)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			if pull.Author.IsBot || byAgent && commit.SHA == head {
				logins = append(logins, commit.Authors...) // an agent names the person who asked as an author
			}
			if unknown && commit.SHA == head {
				logins = append(append(logins, commit.Authors...), commit.Committer)
			}
		}
	}
	if isCopilot(pull.Author) {
		logins = append(logins, pull.Assignees...) // it assigns the person who asked
	}
	s.contributors[key] = logins
	return logins, nil
}

func isCopilot(author ghclient.Actor) bool {
	return author.IsBot && slices.Contains([]string{"copilot[bot]", "copilot-swe-agent[bot]"}, strings.ToLower(author.Login))
}
