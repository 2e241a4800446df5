package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Answers that callers branch on.
var (
	ErrUnknownRevision = errors.New("no such commit")
	ErrUnrelated       = errors.New("the commits share no history")
	ErrConflict        = errors.New("the commits do not merge cleanly")
)

// Resolve returns the commit that rev names, or ErrUnknownRevision.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	sha, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if answeredNo(err) {
		return "", fmt.Errorf("%w: %s", ErrUnknownRevision, rev)
	}
	return sha, err
}

// TreeOf returns a commit's tree.
func (r *Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	if err := r.needTrees(ctx, commit); err != nil {
		return "", err
	}
	return r.Run(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// MergeBase returns the best common ancestor of two commits, or ErrUnrelated.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	sha, err := r.Run(ctx, "merge-base", "--end-of-options", a, b)
	if answeredNo(err) {
		return "", ErrUnrelated
	}
	return sha, err
}

// IsAncestor reports whether ancestor is commit or lies in its history.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// MergeTree returns the tree that merging head into base gives, or ErrConflict.
func (r *Repo) MergeTree(ctx context.Context, base, head string) (string, error) {
	if err := r.needMerge(ctx, base, head); err != nil {
		return "", err
	}
	out, err := r.Run(ctx, "merge-tree", "--write-tree", "--no-messages", "--name-only", base, head)
	tree, conflicts, _ := strings.Cut(out, "\n")
	if answeredNo(err) && tree != "" {
		return "", fmt.Errorf("%w: %s", ErrConflict, strings.ReplaceAll(conflicts, "\n", ", "))
	}
	return tree, err
}

// Commit describes a commit to create.
type Commit struct {
	Tree        string
	Parents     []string
	Message     string
	Name, Email string
	When        time.Time
}

// CommitTree writes an unsigned commit and moves no ref.
func (r *Repo) CommitTree(ctx context.Context, c Commit) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", c.Tree}
	for _, parent := range c.Parents {
		args = append(args, "-p", parent)
	}
	as := r
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		as = as.WithEnv(role+"NAME="+c.Name, role+"EMAIL="+c.Email, fmt.Sprintf("%sDATE=@%d +0000", role, c.When.Unix()))
	}
	out, err := as.RunInput(ctx, strings.NewReader(c.Message), args...)
	return strings.TrimSpace(string(out)), err
}

// ChangedPaths lists every path that differs between two commits or trees.
// A rename gives both of its ends.
func (r *Repo) ChangedPaths(ctx context.Context, from, to string) ([]string, error) {
	if from == to {
		return nil, nil
	}
	if err := r.needTrees(ctx, from, to); err != nil {
		return nil, err
	}
	out, err := r.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", "--end-of-options", from, to)
	if err != nil {
		return nil, err
	}
	return splitNUL(out), nil
}
