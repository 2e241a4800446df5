package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Origin is the remote that holds the repository.
const Origin = "origin"

// BranchRef returns a branch's full name.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// PullRef returns the ref under which GitHub serves a pull request's head.
func PullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

// OwnClone opens or creates a bare clone for the gate alone. It is filled as commits are needed.
func OwnClone(ctx context.Context, dir, url string) (*gitrepo.Repo, error) {
	repo, err := gitrepo.InitBare(ctx, dir)
	if err != nil {
		return nil, err
	}
	// The address is not stored, as it changes when the repository is renamed.
	return repo.With(gitrepo.Setting{Key: "remote." + Origin + ".url", Value: url}), nil
}

var repositoryInURL = lazyregexp.New(`[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)

// OriginName returns "owner/name" from origin's address.
func (c *Clone) OriginName(ctx context.Context) (string, error) {
	address, err := c.Repo.RemoteURL(ctx, Origin)
	if m := repositoryInURL.FindStringSubmatch(address); m != nil {
		return m[1], nil
	}
	return "", errors.Join(err, errors.New("the address of origin does not name a repository"))
}

// originAddress takes the host and the path from an HTTP or an SSH address, and leaves any credentials.
var originAddress = lazyregexp.New(
	`^(?:(https?://)(?:[^/]*@)?([\w.:-]+)/|(?:ssh://)?[\w.-]+@([\w.-]+)(?::\d+/|[:/]))([\w./-]+?)(?:\.git)?/?$`)

// OriginPage returns the repository's web page, or "" if origin's address gives none.
func (c *Clone) OriginPage(ctx context.Context) string {
	address, _ := c.Repo.RemoteURL(ctx, Origin)
	m := originAddress.FindStringSubmatch(address)
	if m == nil {
		return ""
	}
	return cmp.Or(m[1], "https://") + m[2] + m[3] + "/" + m[4]
}

// ListOrigin asks origin for the given refs. Only [Clone.Current] learns the default branch.
func (c *Clone) ListOrigin(ctx context.Context, refs ...string) (listed gitrepo.RemoteRefs, err error) {
	repo, err := c.Online(ctx)
	if err != nil {
		return listed, err
	}
	listed.Commits, err = repo.ListRefs(ctx, Origin, refs...)
	return listed, unreadableOrigin(err)
}

func unreadableOrigin(err error) error {
	if err == nil {
		return nil
	}
	return hint.With(fmt.Errorf("read %s: %w", Origin, err),
		`run this in a clone whose origin is the repository, with a token that has "contents: read"`)
}

// Fetch makes commits and their history present.
func (c *Clone) Fetch(ctx context.Context, commits ...string) error {
	repo, err := c.Online(ctx)
	if err == nil {
		err = repo.Fetch(ctx, Origin, commits...)
	}
	return hint.With(err, "check that the commit was pushed, and that this clone's origin is the repository")
}

// OriginBranch returns the branch that a name such as origin/main stands for, if it is one of origin's.
func OriginBranch(ref string) (string, bool) {
	return strings.CutPrefix(strings.TrimPrefix(ref, "refs/remotes/"), Origin+"/")
}
