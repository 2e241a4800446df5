package judge

import (
	"context"
	"errors"

	"github.com/sigil-ci/sigil-ci/internal/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/hint"
	"github.com/sigil-ci/sigil-ci/internal/runner/wire"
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
