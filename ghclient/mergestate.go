package ghclient

import "context"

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
