package ghclient

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
)

// Lacks returns which of "statuses: write" and "pull-requests: write" the token does not
// have. GitHub tells no workflow's token its permissions, so this tries writes that cannot
// succeed, to a commit and a pull request that do not exist, and looks at the refusals.
func (c *Client) Lacks(ctx context.Context, repo Repo) (lacking []string, _ error) {
	_, statusErr := c.PostStatus(ctx, repo, strings.Repeat("0", 40), Status{Context: "sigil/doctor", State: StatusPending})
	_, commentErr := c.CreateComment(ctx, repo, math.MaxInt32, "sigil-ci doctor")
	permissions := []string{needWriteStatuses, needWritePulls}
	for i, err := range []error{statusErr, commentErr} {
		if errors.Is(err, ErrForbidden) {
			lacking = append(lacking, permissions[i])
		} else if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrRefused) {
			return nil, err
		}
	}
	return lacking, nil
}

// Bypassers counts the roles, teams and Apps that can bypass a ruleset. GitHub shows them only to those who can edit it.
func (c *Client) Bypassers(ctx context.Context, repo Repo, rulesetID int64) (count int, visible bool, _ error) {
	op := operation{repo: repo, what: fmt.Sprintf("read ruleset %d of %s", rulesetID, repo), needs: needMetadata}
	err := c.call(ctx, op, func(s session) error {
		ruleset, _, err := s.rest.Repositories.GetRuleset(ctx, repo.Owner, repo.Name, rulesetID, true)
		if err == nil {
			count, visible = len(ruleset.BypassActors), ruleset.BypassActors != nil
		}
		return err
	})
	return count, visible, err
}
