package ghclient

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

// StatusCap is how many statuses GitHub keeps for one commit and context. After that the last one sticks.
const StatusCap = 1000

const maxDescriptionLength = 140

// StatusState is the state of a commit status.
type StatusState string

// The states of a commit status.
const (
	StatusPending StatusState = "pending"
	StatusSuccess StatusState = "success"
	StatusFailure StatusState = "failure"
	StatusError   StatusState = "error"
)

// Status is a commit status.
type Status struct {
	Context     string
	State       StatusState
	Description string
	TargetURL   string

	// GitHub sets the rest, and [Client.PostStatus] ignores it.
	Creator   Actor
	CreatedAt time.Time
}

// Statuses is a commit's statuses, newest first within each context.
type Statuses []Status

// Latest returns the status that counts for a context. Like GitHub, it ignores case.
func (list Statuses) Latest(context string) (Status, bool) {
	for _, status := range list {
		if strings.EqualFold(status.Context, context) {
			return status, true
		}
	}
	return Status{}, false
}

// Count returns how much of [StatusCap] a context has used.
func (list Statuses) Count(context string) int {
	count := 0
	for _, status := range list {
		if strings.EqualFold(status.Context, context) {
			count++
		}
	}
	return count
}

// Statuses reads every status of a commit, at 100 a call.
func (c *Client) Statuses(ctx context.Context, repo Repo, sha string) (Statuses, error) {
	op := commitOperation("read the statuses of", repo, sha, needReadStatuses)
	// The combined status would be shorter, but it does not say who posted.
	posted, err := restList(ctx, c, op, func(s session, page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		return s.rest.Repositories.ListStatuses(ctx, repo.Owner, repo.Name, sha, &page)
	})
	if err != nil {
		return nil, err
	}
	var list Statuses
	seen := map[int64]bool{}
	for _, status := range posted {
		// A post between two pages pushes an item from one to the next.
		if !seen[status.GetID()] {
			seen[status.GetID()] = true
			list = append(list, newStatus(status))
		}
	}
	return list, nil
}

// lastCommitNode is a pull request's last commit, with the latest status of each context.
type lastCommitNode struct {
	Nodes []struct {
		Commit struct {
			Oid string
			// The roll-up has the same, but a token needs "checks: read" for it.
			Status struct{ Contexts []statusNode }
		}
	}
}

type statusNode struct {
	Context, State, Description, TargetURL string
	Creator                                actorNode
	CreatedAt                              time.Time
}

// headStatuses makes a call only if the last commit that GitHub lists is not the head, as in a very long pull request.
func (c *Client) headStatuses(ctx context.Context, repo Repo, head string, last lastCommitNode) (list Statuses, _ error) {
	if len(last.Nodes) == 0 || last.Nodes[0].Commit.Oid != head {
		return c.Statuses(ctx, repo, head)
	}
	for _, s := range last.Nodes[0].Commit.Status.Contexts {
		list = append(list, Status{
			Context: s.Context, State: StatusState(strings.ToLower(s.State)), Description: s.Description, TargetURL: s.TargetURL,
			Creator: s.Creator.actor(), CreatedAt: s.CreatedAt,
		})
	}
	return list, nil
}

// PostStatus adds a status to a commit, with its description passed through [FitDescription], and returns it as
// stored. If a reply is lost it posts again, which changes nothing but the count.
func (c *Client) PostStatus(ctx context.Context, repo Repo, sha string, status Status) (Status, error) {
	op := commitOperation("post a status on", repo, sha, needWriteStatuses)
	if op.invalid == nil && status.Context == "" {
		// GitHub would file it under "default".
		return Status{}, fmt.Errorf("the status for %s has no context", commitName(repo, sha))
	}
	body := github.RepoStatus{
		Context:     &status.Context,
		State:       new(string(status.State)),
		Description: new(FitDescription(status.Description)),
		TargetURL:   optional(status.TargetURL),
	}
	return get(ctx, c, op, func(s session) (Status, error) {
		posted, _, err := s.rest.Repositories.CreateStatus(ctx, repo.Owner, repo.Name, sha, body)
		return newStatus(posted), confirm(err, posted.GetID() != 0)
	})
}

// FitDescription returns a description as it will be stored: at most 140 characters, with U+FFFD for each one above
// U+FFFF, which GitHub refuses. Compare with this to tell whether a status needs posting.
func FitDescription(description string) string {
	runes := []rune(description)
	if len(runes) > maxDescriptionLength {
		runes = append(runes[:maxDescriptionLength-1], '…')
	}
	for i, r := range runes {
		if r > 0xFFFF {
			runes[i] = '\uFFFD'
		}
	}
	return string(runes)
}

func newStatus(s *github.RepoStatus) Status {
	return Status{
		Context: s.GetContext(), State: StatusState(s.GetState()), Description: s.GetDescription(), TargetURL: s.GetTargetURL(),
		Creator: newActor(s.GetCreator()), CreatedAt: s.GetCreatedAt().Time,
	}
}

func newActor(user *github.User) Actor {
	return Actor{Login: user.GetLogin(), IsBot: user.GetType() == "Bot"}
}

func commitOperation(verb string, repo Repo, sha, needs string) operation {
	return operation{repo: repo, invalid: checkCommit(sha), what: verb + " " + commitName(repo, sha), needs: needs}
}

func commitName(repo Repo, sha string) string { return fmt.Sprintf("%s@%.7s", repo, sha) }
