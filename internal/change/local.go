package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/control"
)

var (
	pullHead = lazyregexp.New(`^(?:refs/)?pull/(\d{1,9})/head$`)
	fullID   = lazyregexp.New(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
)

// Find returns the commit that a revision, a branch of origin or pull/N/head names, and that N. It fetches nothing.
func Find(ctx context.Context, clone *control.Clone, ref string) (commit string, pr int, err error) {
	if m := pullHead.FindStringSubmatch(ref); m != nil {
		pr, _ = strconv.Atoi(m[1])
		commit, err = remoteCommit(ctx, clone, control.PullRef(pr))
		return commit, pr, err
	}
	if commit, err = clone.Repo.Resolve(ctx, ref); !errors.Is(err, gitrepo.ErrUnknownRevision) {
		return commit, 0, err
	}
	if fullID.MatchString(ref) {
		return ref, 0, nil
	}
	branch, _ := control.OriginBranch(ref)
	commit, err = remoteCommit(ctx, clone, control.BranchRef(branch))
	return commit, 0, err
}

func remoteCommit(ctx context.Context, clone *control.Clone, ref string) (string, error) {
	listed, err := clone.ListOrigin(ctx, ref)
	if commit, ok := listed.Commits[ref]; ok || err != nil {
		return commit, err
	}
	return "", fmt.Errorf("neither this clone nor %s has it", control.Origin)
}

// IsOwnWork reports whether a change is the user's own: it was named as HEAD, and each of its commits that is not
// yet merged was made in this working tree. Being checked out proves nothing, as anybody's pull request can be, and
// an author's name can be forged; the reflog is written only here. Not knowing means no.
func IsOwnWork(ctx context.Context, clone *control.Clone, name, head, controlCommit string) bool {
	if name != "HEAD" && name != "@" {
		return false
	}
	args := []string{"rev-list", head}
	if merged, err := clone.Repo.Resolve(ctx, "refs/remotes/"+control.Origin+"/"+clone.LikelyDefaultBranch(ctx)); err == nil {
		args = append(args, "^"+merged)
	}
	if controlCommit != head {
		args = append(args, "^"+controlCommit)
	}
	unmerged, listErr := clone.Repo.Run(ctx, args...)
	reflog, logErr := clone.Repo.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	own := committedHere(reflog)
	foreign := func(commit string) bool { return !own[commit] }
	return listErr == nil && logErr == nil && !slices.ContainsFunc(strings.Fields(unmerged), foreign)
}

// committedHere reads HEAD's reflog, newest first. A commit that was rebased or picked here may be anybody's.
func committedHere(reflog string) map[string]bool {
	own, previous := map[string]bool{}, ""
	for _, line := range slices.Backward(strings.Split(reflog, "\n")) {
		commit, message, _ := strings.Cut(line, " ")
		switch action, _, _ := strings.Cut(message, ":"); action {
		case "commit", "commit (initial)", "commit (merge)":
			own[commit] = true
		case "commit (amend)":
			own[commit] = own[previous]
		}
		previous = commit
	}
	return own
}
