package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// RemoteRefs is what a remote advertises at one moment.
type RemoteRefs struct {
	// DefaultBranch is the branch that the remote's HEAD names.
	DefaultBranch string
	// Commits maps full ref names to commits.
	Commits map[string]string
}

// ListRemote asks a remote for its default branch and for the given full ref names.
func (r *Repo) ListRemote(ctx context.Context, remote string, refs ...string) (RemoteRefs, error) {
	out, err := r.Run(ctx, append([]string{"ls-remote", "--symref", "--end-of-options", remote, "HEAD"}, refs...)...)
	if err != nil {
		return RemoteRefs{}, err
	}
	listed := RemoteRefs{Commits: map[string]string{}}
	for line := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if target, symbolic := strings.CutPrefix(value, "ref: "); !symbolic {
			listed.Commits[name] = value
		} else if name == "HEAD" {
			listed.DefaultBranch = strings.TrimPrefix(target, "refs/heads/")
		}
	}
	if tip, ok := listed.Commits["HEAD"]; ok && listed.DefaultBranch != "" {
		listed.Commits["refs/heads/"+listed.DefaultBranch] = tip
	}
	return listed, nil
}

// Fetch makes the commits and their whole history present, and moves no ref.
// A shallow clone is deepened, because a cut history gives wrong merge-bases. Dir must be the git folder.
func (r *Repo) Fetch(ctx context.Context, remote string, commits ...string) error {
	commits = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(commits))), r.fetched.has)
	if len(commits) == 0 {
		return nil
	}
	err := r.fetch(ctx, remote, commits)
	if err == nil {
		r.fetched.add(commits)
	}
	return err
}

// commitSet is safe for concurrent use. A nil one stays empty.
type commitSet struct{ members sync.Map }

func (s *commitSet) has(commit string) (found bool) {
	if s != nil {
		_, found = s.members.Load(commit)
	}
	return found
}

func (s *commitSet) add(commits []string) {
	for _, commit := range commits {
		if s != nil {
			s.members.Store(commit, true)
		}
	}
}

func (r *Repo) fetch(ctx context.Context, remote string, commits []string) error {
	// Two fetches that both rewrite the shallow file make one of them fail.
	lock := flock.New(filepath.Join(r.Dir, "sigil-fetch.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("wait for another fetch: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	args := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head"}
	if _, err := os.Stat(filepath.Join(r.Dir, "shallow")); err == nil {
		args = append(args, "--unshallow")
	} else if r.hasHistory(ctx, commits) {
		return nil
	}
	_, err := r.Run(ctx, slices.Concat(args, []string{"--end-of-options", remote}, commits)...)
	return err
}

// hasHistory reports whether every object that the commits reach is present.
func (r *Repo) hasHistory(ctx context.Context, commits []string) bool {
	_, err := r.Run(ctx, slices.Concat([]string{"rev-list", "--quiet", "--objects"}, commits, []string{"--not", "--all"})...)
	return err == nil
}

// RemoteURL returns the address of a named remote. Any other name is taken to be an address.
func (r *Repo) RemoteURL(ctx context.Context, remote string) (string, error) {
	return r.Run(ctx, "ls-remote", "--get-url", "--end-of-options", remote)
}

// TransportSettings returns the repository's own settings for reaching remotes,
// so that another repository can reach them in the same way.
func (r *Repo) TransportSettings(ctx context.Context) ([]Setting, error) {
	out, err := r.Run(ctx, "config", "--local", "--includes", "-z", "--get-regexp", `^(http\.|credential\.|core\.sshcommand$)`)
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	var settings []Setting
	for _, record := range splitNUL(out) {
		key, value, _ := strings.Cut(record, "\n")
		settings = append(settings, Setting{key, value})
	}
	return append(settings, r.Config...), nil
}
