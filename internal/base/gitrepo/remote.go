package gitrepo

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Fetch makes the commits and their whole history present, and moves no ref.
// A shallow clone is deepened, because a cut history gives wrong merge-bases. Dir must be the git folder.
func (r *Repo) Fetch(ctx context.Context, remote string, commits ...string) error {
	commits = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(commits))), r.wasFetched)
	if len(commits) == 0 {
		return nil
	}
	unlock, err := r.lockFetches(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if exists(r.Dir, "shallow") || !r.hasHistory(ctx, commits) {
		if err := r.fetchHistory(ctx, remote, commits); err != nil {
			return err
		}
	}
	r.noteFetched(commits)
	return nil
}

func (r *Repo) wasFetched(commit string) (found bool) {
	if r.shared != nil {
		_, found = r.shared.fetched.Load(commit)
	}
	return found
}

func (r *Repo) noteFetched(commits []string) {
	for _, commit := range commits {
		if r.shared != nil {
			r.shared.fetched.Store(commit, true)
		}
	}
}

// lockFetches makes fetches take turns: of two that both rewrite the shallow file, one would fail.
func (r *Repo) lockFetches(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(r.Dir, "sigil-fetch.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another fetch: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// fetchHistory fetches commits or refspecs with all their history. The lock must be held.
func (r *Repo) fetchHistory(ctx context.Context, remote string, wants []string) error {
	if exists(r.Dir, "shallow") {
		return r.runFetch(ctx, remote, wants, "--unshallow")
	}
	err := r.runFetch(ctx, remote, wants)
	if err != nil && r.adoptFormatOf(ctx, wants[0]) {
		return r.runFetch(ctx, remote, wants)
	}
	return err
}

func (r *Repo) runFetch(ctx context.Context, remote string, wants []string, flags ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="}
	_, err := r.RunInput(ctx, lines(wants), slices.Concat(args, flags, []string{"--stdin", "--end-of-options", remote})...)
	return err
}

// hasHistory reports whether every object that the commits reach is present or, in a partial clone, every commit.
func (r *Repo) hasHistory(ctx context.Context, commits []string) bool {
	scope := "--objects"
	if r.promisor() != "" {
		scope = "--missing=allow-promisor"
	}
	_, err := r.Run(ctx, slices.Concat([]string{"rev-list", "--quiet", scope}, commits, []string{"--not", "--all"})...)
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
