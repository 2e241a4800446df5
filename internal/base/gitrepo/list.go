package gitrepo

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
)

// A server sends all of its refs, and so one or two for every pull request ever
// opened, unless the client names prefixes. The patterns of ls-remote are none: only
// its --heads, a fetch's refspecs and a clone narrow the reply.

const (
	branchPrefix = "refs/heads/"
	// listedPrefix holds refs only between their fetch and their reading.
	listedPrefix = "refs/sigil/listed/"
)

// RemoteRefs is what a remote advertises.
type RemoteRefs struct {
	// DefaultBranch is the branch that the remote's HEAD names.
	DefaultBranch string
	// Commits maps full ref names to commits.
	Commits map[string]string
}

// ListRemote is [Repo.ListRefs] for the given refs and the remote's default branch.
// A caller who has just learnt that branch's name saves a round trip by giving it. Otherwise it is "".
func (r *Repo) ListRemote(ctx context.Context, remote, defaultBranch string, refs ...string) (listed RemoteRefs, err error) {
	if ValidBranch(defaultBranch) {
		listed = RemoteRefs{DefaultBranch: defaultBranch, Commits: map[string]string{}}
		err = r.addRefs(ctx, remote, listed.Commits, refs, branchPrefix+defaultBranch)
	} else if listed, err = r.defaultBranch(ctx, remote); err == nil {
		err = r.addRefs(ctx, remote, listed.Commits, refs)
	}
	if _, failed := errors.AsType[*Error](err); failed {
		return r.listUnnarrowed(ctx, remote, refs)
	}
	return listed, err
}

// ListRefs returns the commits of those of the full ref names that a remote has.
// It may fetch them, and leaves no ref behind. Dir must be the git folder.
func (r *Repo) ListRefs(ctx context.Context, remote string, refs ...string) (map[string]string, error) {
	commits := map[string]string{}
	err := r.addRefs(ctx, remote, commits, refs)
	if _, failed := errors.AsType[*Error](err); failed {
		listed, err := r.listUnnarrowed(ctx, remote, refs)
		return listed.Commits, err
	}
	return commits, err
}

// listUnnarrowed is the fallback that fetches nothing, so that one pull request
// whose commits cannot be fetched does not hide the others.
func (r *Repo) listUnnarrowed(ctx context.Context, remote string, refs []string) (RemoteRefs, error) {
	out, err := r.Run(ctx, append([]string{"ls-remote", "--symref", "--end-of-options", remote, "HEAD"}, refs...)...)
	if err != nil {
		return RemoteRefs{}, err
	}
	listed := RemoteRefs{Commits: map[string]string{}}
	for line := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		target, symbolic := strings.CutPrefix(value, "ref: "+branchPrefix)
		switch {
		case name == "HEAD" && symbolic:
			listed.DefaultBranch = target
		case name == "HEAD" && listed.DefaultBranch != "":
			listed.Commits[branchPrefix+listed.DefaultBranch] = value
		case !symbolic && slices.Contains(refs, name):
			listed.Commits[name] = value
		}
	}
	return listed, nil
}

// defaultBranch clones the remote's tip commit alone, as no other narrowed request
// says which branch HEAD names. A guess from equal commits could pick an author's branch.
func (r *Repo) defaultBranch(ctx context.Context, remote string) (RemoteRefs, error) {
	url, err := r.RemoteURL(ctx, remote)
	if err != nil {
		return RemoteRefs{}, err
	}
	transport, err := r.TransportSettings(ctx)
	if err != nil {
		return RemoteRefs{}, err
	}
	// Inside the git folder, a user's settings for this part of the disk still apply.
	dir, err := os.MkdirTemp(r.Dir, "sigil-head-")
	if err != nil {
		return RemoteRefs{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	tip, err := atGitFolder(dir)
	if err != nil {
		return RemoteRefs{}, err
	}
	cloner := &Repo{Dir: r.Dir, Config: transport, TokenIsYoung: r.TokenIsYoung}
	if _, err := cloner.Run(ctx, "clone", "--quiet", "--bare", "--template=", "--no-local", "--no-tags",
		"--single-branch", "--depth=1", "--filter=tree:0", "--", url, tip.Dir); err != nil {
		return RemoteRefs{}, err
	}
	var listed RemoteRefs
	listed.Commits, err = tip.refsUnder(ctx, branchPrefix)
	for ref := range listed.Commits {
		listed.DefaultBranch = strings.TrimPrefix(ref, branchPrefix)
	}
	return listed, err
}

// addRefs adds to commits the refs that it lacks and the remote has. It fails if the remote lacks one of the required ones.
func (r *Repo) addRefs(ctx context.Context, remote string, commits map[string]string, refs []string, required ...string) error {
	var branches, others []string
	for _, ref := range slices.Compact(slices.Sorted(slices.Values(refs))) {
		switch {
		case commits[ref] != "", slices.Contains(required, ref):
		case strings.HasPrefix(ref, branchPrefix):
			branches = append(branches, ref)
		default:
			others = append(others, ref)
		}
	}
	if len(branches) > 0 {
		out, err := r.Run(ctx, "ls-remote", "--heads", "--end-of-options", remote)
		if err != nil {
			return err
		}
		heads := parseRefs(out)
		for _, ref := range branches {
			if commit, ok := heads[ref]; ok {
				commits[ref] = commit
			}
		}
	}
	if len(others)+len(required) == 0 {
		return nil
	}
	return r.fetchRefs(ctx, remote, commits, others, required)
}

// fetchRefs adds the refs to commits by fetching them. What commits already has comes along, to save a fetch.
func (r *Repo) fetchRefs(ctx context.Context, remote string, commits map[string]string, refs, required []string) error {
	unlock, err := r.lockFetches(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	folder := listedPrefix + rand.Text() + "/"
	wants := slices.Collect(maps.Values(commits))
	for _, ref := range refs {
		// A name that is missing would fail the fetch, and a pattern does not.
		wants = append(wants, ref+"*:"+folder+ref+"*")
	}
	for _, ref := range required {
		wants = append(wants, ref+":"+folder+ref)
	}
	fetchErr := r.With(Setting{"core.logAllRefUpdates", "false"}).fetchHistory(ctx, remote, wants)

	// This also removes what a cancelled or killed run has left.
	ctx = context.WithoutCancel(ctx)
	fetched, err := r.refsUnder(ctx, listedPrefix)
	if err == nil && len(fetched) > 0 {
		var deletions []string
		for ref := range fetched {
			deletions = append(deletions, "delete "+ref)
		}
		_, err = r.RunInput(ctx, lines(deletions), "update-ref", "--stdin")
	}
	if err = errors.Join(fetchErr, err); err != nil {
		return err
	}
	for _, ref := range slices.Concat(refs, required) {
		if commit, ok := fetched[folder+ref]; ok {
			commits[ref] = commit
		}
	}
	r.noteFetched(slices.Collect(maps.Values(commits)))
	return nil
}

func (r *Repo) refsUnder(ctx context.Context, prefix string) (map[string]string, error) {
	out, err := r.Run(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", prefix)
	return parseRefs(out), err
}

func parseRefs(out string) map[string]string {
	commits := map[string]string{}
	for line := range strings.Lines(out) {
		commit, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		commits[ref] = commit
	}
	return commits
}
