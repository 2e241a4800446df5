package judge

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// WorkingTree returns a judge under the rules as they would be committed from
// the working tree that contains dir, for trying them out. Call remove when done.
func (w *Workspace) WorkingTree(ctx context.Context, dir string) (_ *Judge, remove func(), err error) {
	scratch := *w
	var commit string
	if scratch.Repo, commit, remove, err = w.Repo.Scratch(ctx, dir); err != nil {
		return nil, nil, err
	}
	j, err := scratch.At(ctx, commit, w.LikelyDefaultBranch(ctx))
	if err != nil {
		remove()
		return nil, nil, err
	}
	if errors.Is(j.Unconfigured, ErrNoConfig) {
		j.Unconfigured = hint.With(errors.New("the working tree has no "+config.Path), "run sigil-ci init, and check that git does not ignore the file")
	}
	return j, remove, nil
}

// Solo starts the commit that the rules come from, with no baseline. It is for a judge from [Workspace.WorkingTree].
func (j *Judge) Solo(ctx context.Context, service config.Service, use func(wire.Job) error) error {
	c := j.Prepare(ctx, service, Change{Head: j.Commit, Base: j.Branch, BaseTip: j.Commit})
	if c.obstacle != nil {
		return hint.With(errors.New(c.obstacle.Cause), c.obstacle.Next)
	}
	host := j.Host
	host.CacheDir += "-working" // the gate's own cache takes only what is on a gated branch
	return eval.Solo(ctx, host, c.request(), use)
}

// IsOwnWork reports whether a change is the user's own: it was named as HEAD, and each of its commits that is not
// yet merged was made in this working tree. Being checked out proves nothing, as anybody's pull request can be, and
// an author's name can be forged; the reflog is written only here. Not knowing means no.
func (j *Judge) IsOwnWork(ctx context.Context, change Change) bool {
	if change.Name != "HEAD" && change.Name != "@" {
		return false
	}
	args := []string{"rev-list", change.Head}
	if merged, err := j.Repo.Resolve(ctx, "refs/remotes/"+Origin+"/"+j.LikelyDefaultBranch(ctx)); err == nil {
		args = append(args, "^"+merged)
	}
	if j.Commit != change.Head {
		args = append(args, "^"+j.Commit)
	}
	unmerged, listErr := j.Repo.Run(ctx, args...)
	reflog, logErr := j.Repo.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	own := committedHere(reflog)
	return listErr == nil && logErr == nil && !slices.ContainsFunc(strings.Fields(unmerged), func(commit string) bool { return !own[commit] })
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
