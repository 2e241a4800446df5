package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// LikelyDefaultBranch returns origin's default branch as the clone remembers it, or else main.
func (c *Clone) LikelyDefaultBranch(ctx context.Context) string {
	name, _ := c.Repo.Run(ctx, "symbolic-ref", "refs/remotes/"+Origin+"/HEAD") // not every clone has it
	branch, _ := OriginBranch(name)
	return cmp.Or(branch, "main")
}

// Current returns the rules at the control ref as it is on origin now, and what
// origin said of the further refs.
//
// Without a control ref it takes origin's default branch, even where a branch
// named main exists beside it: any author could have pushed that one.
func (c *Clone) Current(ctx context.Context, controlRef string, refs ...string) (*Snapshot, gitrepo.RemoteRefs, error) {
	return c.CurrentGiven(ctx, "", controlRef, refs...)
}

// CurrentGiven is [Clone.Current] with one round trip less, for a caller whom GitHub has just told the default branch.
func (c *Clone) CurrentGiven(ctx context.Context, defaultBranch, controlRef string, refs ...string) (*Snapshot, gitrepo.RemoteRefs, error) {
	branch, remote := OriginBranch(controlRef)
	if remote {
		refs = append(refs, BranchRef(branch))
	}
	repo, err := c.Online(ctx)
	if err != nil {
		return nil, gitrepo.RemoteRefs{}, err
	}
	listed, err := repo.ListRemote(ctx, Origin, defaultBranch, refs...)
	if err != nil {
		return nil, listed, unreadableOrigin(err)
	}
	if controlRef != "" && !remote {
		s, err := c.atRevision(ctx, controlRef, listed.DefaultBranch)
		return s, listed, err
	}
	if controlRef == "" || branch == "HEAD" {
		branch = listed.DefaultBranch
	}
	commit, ok := listed.Commits[BranchRef(branch)]
	if !ok {
		return nil, listed, hint.With(fmt.Errorf("the control ref %s/%s does not exist", Origin, branch),
			"name the branch that holds the config with --control-ref origin/BRANCH")
	}
	// One fetch brings all that the run will want; the rules alone must not fail with the rest.
	all := []string{commit}
	for _, ref := range refs {
		if wanted, ok := listed.Commits[ref]; ok {
			all = append(all, wanted)
		}
	}
	if c.Fetch(ctx, all...) != nil {
		if err := c.Fetch(ctx, commit); err != nil {
			return nil, listed, fmt.Errorf("fetch the control ref: %w", err)
		}
	}
	if c.Own {
		// Git leaves out of a fetch only what some ref reaches. Losing a race for it costs nothing.
		_, _ = c.Repo.Run(ctx, "update-ref", "refs/sigil/control", commit)
	}
	s, err := c.At(ctx, commit, branch)
	return s, listed, err
}

// Local returns the rules at the control ref as the clone has it, and asks
// origin only for what is missing.
func (c *Clone) Local(ctx context.Context, controlRef string) (*Snapshot, error) {
	candidates := []string{controlRef}
	if controlRef == "" {
		candidates = []string{Origin + "/HEAD", Origin + "/main"}
	}
	for _, ref := range candidates {
		if _, err := c.Repo.Resolve(ctx, ref); err == nil {
			return c.atRevision(ctx, ref, "main")
		}
	}
	if _, remote := OriginBranch(controlRef); controlRef != "" && !remote {
		return c.atRevision(ctx, controlRef, "")
	}
	s, _, err := c.Current(ctx, controlRef)
	return s, hint.With(err, "name the revision that holds the config with --control-ref, such as --control-ref main")
}

// Offline returns the rules at the control ref as the clone has it, and never asks origin. Without a control ref it takes
// origin's default branch or, in a repository that has none, its own main or master.
func (c *Clone) Offline(ctx context.Context, controlRef string) (*Snapshot, error) {
	if controlRef != "" {
		return c.atRevision(ctx, controlRef, c.LikelyDefaultBranch(ctx))
	}
	for _, ref := range []string{Origin + "/HEAD", Origin + "/main", Origin + "/master", BranchRef("main"), BranchRef("master")} {
		if _, err := c.Repo.Resolve(ctx, ref); err == nil {
			return c.atRevision(ctx, ref, "main")
		}
	}
	return nil, hint.With(errors.New("this clone has no origin/HEAD, main or master to take the rules from"),
		"fetch the default branch, or name it with --control-ref")
}

// atRevision loads the rules at a local revision. One that is no branch stands for fallback.
func (c *Clone) atRevision(ctx context.Context, rev, fallback string) (*Snapshot, error) {
	commit, err := c.Repo.Resolve(ctx, rev)
	if err != nil {
		return nil, hint.With(fmt.Errorf("the control ref: %w", err), "give --control-ref a revision of this clone, or origin/BRANCH")
	}
	name, err := c.Repo.Run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev)
	if err != nil {
		return nil, err
	}
	branch, ok := OriginBranch(name)
	if !ok {
		if branch, ok = strings.CutPrefix(name, BranchRef("")); !ok {
			branch = fallback
		}
	}
	return c.At(ctx, commit, branch)
}

// WorkingTree returns the rules as they would be committed from the working tree that contains
// dir, for trying them out, and makes c a scratch clone that has that commit. Call remove when done.
func (c *Clone) WorkingTree(ctx context.Context, dir string) (_ *Snapshot, remove func(), _ error) {
	branch := c.LikelyDefaultBranch(ctx)
	scratch, commit, remove, err := c.Repo.Scratch(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	c.Repo = scratch
	s, err := c.At(ctx, commit, branch)
	if err != nil {
		remove()
		return nil, nil, err
	}
	if errors.Is(s.Unconfigured, ErrNoConfig) {
		next := "run sigil-ci init; if git ignores the file, also git add --force " + config.Path
		s.Unconfigured = hint.With(errors.New("the working tree has no "+config.Path), next)
	}
	return s, remove, nil
}
