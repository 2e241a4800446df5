package ghclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/go-github/v93/github"
)

// MergeMethod is how a pull request lands.
type MergeMethod string

// The merge methods.
const (
	MethodMerge  MergeMethod = "merge"
	MethodSquash MergeMethod = "squash"
	MethodRebase MergeMethod = "rebase"
)

// Merge merges a pull request now, provided that its head is sha, and returns the resulting commit. It also succeeds
// if that head has already been merged. [ErrBaseMoved] is not retried, because the result would be one that nobody judged.
// A token that may bypass the branch's rules skips its queue, so check [PullSummary.QueueEnabled] first.
func (c *Client) Merge(ctx context.Context, repo Repo, number int, sha string, method MergeMethod) (string, error) {
	if err := checkCommit(sha); err != nil {
		return "", err
	}
	if method != MethodMerge && method != MethodSquash && method != MethodRebase {
		return "", fmt.Errorf("unknown merge method %q (want merge, squash or rebase)", method)
	}
	var commit string
	err := c.change(ctx, pullOperation("merge", repo, number, needMerge), number, func(s session) error {
		result, _, err := s.rest.PullRequests.Merge(ctx, repo.Owner, repo.Name, number, "",
			&github.PullRequestOptions{SHA: sha, MergeMethod: string(method)})
		if err == nil && !result.GetMerged() {
			return &failure{kind: ErrRefused, message: "GitHub did not merge: " + oneLine(result.GetMessage())}
		}
		commit = result.GetSHA()
		return err
	}, func(now progressNode) (bool, error) {
		if now.HeadRefOid != sha {
			return false, headMoved(sha, now.HeadRefOid)
		}
		commit = now.MergeCommit.Oid
		return now.State == PullMerged, nil
	})
	if err != nil {
		return "", err
	}
	return commit, nil
}

func headMoved(judged, now string) *failure {
	return &failure{
		kind:    ErrHeadMoved,
		message: fmt.Sprintf("the head is %.7s, not %.7s", now, judged),
		hint:    "the new head needs its own verdict",
	}
}

// progressNode is how far a pull request has come towards merging.
type progressNode struct {
	State               PullState
	HeadRefOid          string
	MergeCommit         commitNode
	IsMergeQueueEnabled bool
	IsInMergeQueue      bool
}

func (n progressNode) complete() bool { return n.HeadRefOid != "" }

// change makes a write that GitHub refuses to apply twice. Unless it plainly succeeds, the pull request's state
// settles the outcome: replies get lost, and a refusal's wording is not promised and can quote the title.
// settle reports that the change is in effect, or gives a better error than GitHub's.
func (c *Client) change(
	ctx context.Context, op operation, number int, write func(session) error, settle func(progressNode) (bool, error),
) error {
	return c.call(ctx, op, func(s session) error {
		writeErr := write(s)
		if writeErr == nil || errors.Is(writeErr, ErrRateLimited) || errors.Is(writeErr, ErrUnauthorized) {
			return writeErr
		}
		q, err := queryOnce[ofPull[progressNode]](ctx, s, pullVariables(op.repo, number))
		if errors.Is(err, ErrUnavailable) || errors.Is(err, ErrRateLimited) {
			return err
		} else if err != nil {
			return writeErr
		}
		done, err := settle(q.Repository.PullRequest)
		if done {
			return nil
		}
		if errors.Is(writeErr, ErrStacked) {
			return writeErr // its base is a branch of the stack, which has no queue of its own
		}
		return cmp.Or(err, writeErr)
	})
}

// MergeState is GitHub's own view of whether a pull request can merge. It covers classic branch protection too, takes
// no account of the token's right to bypass rules, and can be stale.
type MergeState string

// The merge states that the gate tells apart.
const (
	// MergeStateBlocked means that a rule of the base branch is not met.
	MergeStateBlocked MergeState = "BLOCKED"
	// MergeStateBehind means that a rule wants the head brought up to date with the base.
	MergeStateBehind MergeState = "BEHIND"
	// MergeStateDirty means a conflict.
	MergeStateDirty MergeState = "DIRTY"
	// MergeStateUnknown means that GitHub is still working it out, or that the pull request is not open.
	MergeStateUnknown MergeState = "UNKNOWN"
	MergeStateClean   MergeState = "CLEAN"
	// MergeStateUnstable means that it can merge, though a check that is not required has not passed.
	MergeStateUnstable MergeState = "UNSTABLE"
	// MergeStateHasHooks is clean, on a server with pre-receive hooks.
	MergeStateHasHooks MergeState = "HAS_HOOKS"
)

type mergeStateNode struct{ MergeStateStatus MergeState }

func (n mergeStateNode) complete() bool { return n.MergeStateStatus != "" }

// MergeState reads a pull request's merge state. It is not part of [Client.Pull], since asking makes GitHub compute it.
func (c *Client) MergeState(ctx context.Context, repo Repo, number int) (MergeState, error) {
	op := pullOperation("read the merge state of", repo, number, needReadPulls)
	q, err := query[ofPull[mergeStateNode]](ctx, c, op, pullVariables(repo, number))
	return q.Repository.PullRequest.MergeStateStatus, err
}
