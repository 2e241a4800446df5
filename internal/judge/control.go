package judge

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// LikelyDefaultBranch returns origin's default branch as the clone remembers it, or else main.
func (w *Workspace) LikelyDefaultBranch(ctx context.Context) string {
	name, _ := w.Repo.Run(ctx, "symbolic-ref", "refs/remotes/"+Origin+"/HEAD") // not every clone has it
	branch, _ := originBranch(name)
	return cmp.Or(branch, "main")
}

// Current returns a judge under the control ref as it is on origin now, and what
// origin said of the further refs.
//
// Without a control ref it takes origin's default branch, even where a branch
// named main exists beside it: any author could have pushed that one.
func (w *Workspace) Current(ctx context.Context, controlRef string, refs ...string) (*Judge, gitrepo.RemoteRefs, error) {
	branch, remote := originBranch(controlRef)
	if remote {
		refs = append(refs, BranchRef(branch))
	}
	repo, err := w.Online(ctx)
	if err != nil {
		return nil, gitrepo.RemoteRefs{}, err
	}
	listed, err := repo.ListRemote(ctx, Origin, refs...)
	if err != nil {
		return nil, listed, unreadableOrigin(err)
	}
	if controlRef != "" && !remote {
		j, err := w.atRevision(ctx, controlRef, listed.DefaultBranch)
		return j, listed, err
	}
	if controlRef == "" || branch == "HEAD" {
		branch = listed.DefaultBranch
	}
	commit, ok := listed.Commits[BranchRef(branch)]
	if !ok {
		return nil, listed, hint.With(fmt.Errorf("the control ref %s/%s does not exist", Origin, branch), "name the branch that holds the config with --control-ref origin/BRANCH")
	}
	// One fetch brings all that the run will want; the rules alone must not fail with the rest.
	all := []string{commit}
	for _, ref := range refs {
		if wanted, ok := listed.Commits[ref]; ok {
			all = append(all, wanted)
		}
	}
	if w.Fetch(ctx, all...) != nil {
		if err := w.Fetch(ctx, commit); err != nil {
			return nil, listed, fmt.Errorf("fetch the control ref: %w", err)
		}
	}
	if w.OwnsClone {
		// Git leaves out of a fetch only what some ref reaches. Losing a race for it costs nothing.
		_, _ = w.Repo.Run(ctx, "update-ref", "refs/sigil/control", commit)
	}
	j, err := w.At(ctx, commit, branch)
	return j, listed, err
}

// Local returns a judge under the control ref as the clone has it, and asks
// origin only for what is missing.
func (w *Workspace) Local(ctx context.Context, controlRef string) (*Judge, error) {
	candidates := []string{controlRef}
	if controlRef == "" {
		candidates = []string{Origin + "/HEAD", Origin + "/main"}
	}
	for _, ref := range candidates {
		if _, err := w.Repo.Resolve(ctx, ref); err == nil {
			return w.atRevision(ctx, ref, "main")
		}
	}
	if _, remote := originBranch(controlRef); controlRef != "" && !remote {
		return w.atRevision(ctx, controlRef, "")
	}
	j, _, err := w.Current(ctx, controlRef)
	return j, hint.With(err, "name the revision that holds the config with --control-ref, such as --control-ref main")
}

// atRevision loads the rules at a local revision. One that is no branch stands for fallback.
func (w *Workspace) atRevision(ctx context.Context, rev, fallback string) (*Judge, error) {
	commit, err := w.Repo.Resolve(ctx, rev)
	if err != nil {
		return nil, hint.With(fmt.Errorf("the control ref: %w", err), "give --control-ref a revision of this clone, or origin/BRANCH")
	}
	name, err := w.Repo.Run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev)
	if err != nil {
		return nil, err
	}
	branch, ok := originBranch(name)
	if !ok {
		if branch, ok = strings.CutPrefix(name, BranchRef("")); !ok {
			branch = fallback
		}
	}
	return w.At(ctx, commit, branch)
}
