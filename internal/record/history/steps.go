package history

import (
	"context"
	"strconv"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Step is one commit of a branch's own line of history, taken as one merged change.
type Step struct {
	Landing
	Parent  string
	Subject string
	Message string
	At      time.Time
}

var pullInSubject = lazyregexp.New(`^Merge pull request #(\d{1,9}) |\(#(\d{1,9})\)$`)

// LastSteps returns up to n of the latest changes to the branch at tip, newest
// first. Git alone cannot tell where a rebased pull request began, so each of
// its commits is a step. The first commit of a repository is none.
func LastSteps(ctx context.Context, repo *gitrepo.Repo, tip string, n int) ([]Step, error) {
	commits, err := repo.Log(ctx, []string{tip}, "--first-parent", "--min-parents=1", "--max-count="+strconv.Itoa(n))
	if err != nil {
		return nil, err
	}
	steps := make([]Step, len(commits))
	for i, c := range commits {
		steps[i] = Step{Landing: Landing{Commit: c.ID}, Parent: c.Parents[0], Subject: c.Subject(), Message: c.Message, At: c.Committed}
		if m := pullInSubject.FindStringSubmatch(c.Subject()); m != nil {
			steps[i].PR, _ = strconv.Atoi(m[1] + m[2])
		}
		if len(c.Parents) > 1 {
			if steps[i].Others, err = landedWith(ctx, repo, c.ID, c.Parents[1]); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}
