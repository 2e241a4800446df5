package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/hint"
)

// Origin is the remote that holds the repository.
const Origin = "origin"

// BranchRef returns a branch's full name.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// PullRef returns the ref under which GitHub serves a pull request's head.
func PullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

// OwnClone opens or creates a bare clone for the gate alone. It is filled as commits are needed.
func OwnClone(ctx context.Context, dir, url string) (repo *gitrepo.Repo, err error) {
	repo = &gitrepo.Repo{Dir: dir}
	if _, missing := os.Stat(filepath.Join(dir, "objects")); missing != nil {
		repo, err = gitrepo.InitBare(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	// The address is not stored, as it changes when the repository is renamed.
	return repo.With(gitrepo.Setting{Key: "remote." + Origin + ".url", Value: url}), nil
}

var repositoryInURL = regexp.MustCompile(`[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)

// OriginName returns "owner/name" from origin's address.
func (w *Workspace) OriginName(ctx context.Context) (string, error) {
	address, err := w.Repo.RemoteURL(ctx, Origin)
	if m := repositoryInURL.FindStringSubmatch(address); m != nil {
		return m[1], nil
	}
	return "", errors.Join(err, errors.New("the address of origin does not name a repository"))
}

// originAddress takes the host and the path from an HTTP or an SSH address, and leaves any credentials.
var originAddress = regexp.MustCompile(`^(?:(https?://)(?:[^/]*@)?([\w.:-]+)/|(?:ssh://)?[\w.-]+@([\w.-]+)(?::\d+/|[:/]))([\w./-]+?)(?:\.git)?/?$`)

// OriginPage returns the repository's web page, or "" if origin's address gives none.
func (w *Workspace) OriginPage(ctx context.Context) string {
	address, _ := w.Repo.RemoteURL(ctx, Origin)
	m := originAddress.FindStringSubmatch(address)
	if m == nil {
		return ""
	}
	return cmp.Or(m[1], "https://") + m[2] + m[3] + "/" + m[4]
}

// ListOrigin asks origin for its default branch and for the given refs.
func (w *Workspace) ListOrigin(ctx context.Context, refs ...string) (gitrepo.RemoteRefs, error) {
	repo, err := w.Online(ctx)
	if err != nil {
		return gitrepo.RemoteRefs{}, err
	}
	listed, err := repo.ListRemote(ctx, Origin, refs...)
	if err != nil {
		return listed, hint.With(fmt.Errorf("read %s: %w", Origin, err), `run this in a clone whose origin is the repository, with a token that has "contents: read"`)
	}
	return listed, nil
}

// Fetch makes commits and their history present.
func (w *Workspace) Fetch(ctx context.Context, commits ...string) error {
	repo, err := w.Online(ctx)
	if err == nil {
		err = repo.Fetch(ctx, Origin, commits...)
	}
	return hint.With(err, "check that the commit was pushed, and that this clone's origin is the repository")
}

func originBranch(ref string) (string, bool) {
	return strings.CutPrefix(strings.TrimPrefix(ref, "refs/remotes/"), Origin+"/")
}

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
	listed, err := w.ListOrigin(ctx, refs...)
	if err != nil {
		return nil, listed, err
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

var (
	pullHead = regexp.MustCompile(`^(?:refs/)?pull/(\d{1,9})/head$`)
	fullID   = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
)

// LocalChange returns a revision, or pull/N/head, as a change to the control ref.
func (j *Judge) LocalChange(ctx context.Context, ref string) (Change, error) {
	change := Change{Name: ref, Base: j.Branch, BaseTip: j.Commit}
	var err error
	if m := pullHead.FindStringSubmatch(ref); m != nil {
		change.PR, _ = strconv.Atoi(m[1])
		change.FromFork = true // git cannot tell that it is not
		change.Head, err = j.remoteCommit(ctx, PullRef(change.PR))
	} else if change.Head, err = j.Repo.Resolve(ctx, ref); errors.Is(err, gitrepo.ErrUnknownRevision) {
		branch, _ := originBranch(ref)
		if change.Head, err = ref, nil; !fullID.MatchString(ref) {
			change.Head, err = j.remoteCommit(ctx, BranchRef(branch))
		}
	}
	if err == nil {
		err = j.Fetch(ctx, change.Head, change.BaseTip)
	}
	if err != nil {
		return change, hint.With(fmt.Errorf("find the commit %s: %w", ref, err), "name a revision of this clone, a branch of origin, or pull/N/head")
	}
	return change, nil
}

func (w *Workspace) remoteCommit(ctx context.Context, ref string) (string, error) {
	listed, err := w.ListOrigin(ctx, ref)
	if commit, ok := listed.Commits[ref]; ok || err != nil {
		return commit, err
	}
	return "", fmt.Errorf("neither this clone nor %s has it", Origin)
}
