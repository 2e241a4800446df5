package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

// GitHub allows no filters but these two kinds and blob:none.
const (
	onlyWanted = "tree:0"
	// everything leaves nothing out. Being a filter, it spares us git's check
	// that all the older objects are present.
	everything = "blob:limit=1g"
)

const fetchTries = 4

// FetchTip fetches the branch's tip commit alone and returns it, or "" if the
// remote has no such branch.
func (s *Store) FetchTip(ctx context.Context) (string, error) {
	return s.fetchBranch(ctx, func() error { return s.fetch(ctx, s.fetcher, s.refspec(), "--depth=1", "--filter="+onlyWanted) })
}

// fetchBranch runs what may be the cache's first fetch.
func (s *Store) fetchBranch(ctx context.Context, fetch func() error) (string, error) {
	err := fetch()
	if s.switchedFormat(ctx, err) {
		err = fetch()
	}
	return s.fetchedTip(err)
}

// FetchNew is like FetchTip for the commits since the last fetch, with their files.
func (s *Store) FetchNew(ctx context.Context) (string, error) {
	s.tidy(ctx)
	// The remote may send deltas against old objects that we never asked for. Git
	// would fetch those with every tree beneath them, so we settle for the commits.
	err := fetchOnce(ctx, s.fetcher.WithEnv("GIT_NO_LAZY_FETCH=1"), s.refspec(), "--filter="+everything)
	if err != nil && !says(err, noBranch) {
		err = s.fetch(ctx, s.fetcher, s.refspec(), "--filter="+onlyWanted)
	}
	return s.fetchedTip(err)
}

// FetchAll is like FetchTip for the branch's whole history.
func (s *Store) FetchAll(ctx context.Context) (string, error) {
	return s.fetchBranch(ctx, func() error { return s.FetchHistory(ctx, s.refspec()) })
}

// FetchHistory fetches all that a commit reaches, if the remote still has it.
func (s *Store) FetchHistory(ctx context.Context, commit string) error {
	if err := s.refetch(ctx, commit); err != nil {
		return err
	}
	return s.unshallow(ctx)
}

// refetch hides our shallow commits from the remote, which would take them for complete.
func (s *Store) refetch(ctx context.Context, want string, flags ...string) error {
	return s.fetch(ctx, s.fetcher.WithEnv("GIT_SHALLOW_FILE="), want, append(flags, "--refetch", "--filter="+everything)...)
}

// unshallow forgets where history was cut, once nothing is missing beyond the cuts.
func (s *Store) unshallow(ctx context.Context) error {
	cuts, err := os.Open(s.path("shallow"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = cuts.Close() }()
	if _, err := s.local.WithEnv("GIT_SHALLOW_FILE=").RunInput(ctx, cuts, "rev-list", "--quiet", "--stdin"); err != nil {
		return ctx.Err()
	}
	return os.Remove(cuts.Name())
}

// fetchObjects fetches the objects, and nothing that they point to.
func (s *Store) fetchObjects(ctx context.Context, ids []string) error {
	// Naming commits that we have would make the remote leave out all they reach.
	repo := s.fetcher.With(gitrepo.Setting{Key: "fetch.negotiationAlgorithm", Value: "noop"})
	err := s.fetch(ctx, repo, strings.Join(ids, "\n"), "--no-write-fetch-head", "--filter="+onlyWanted)
	if says(err, onlyRefs) {
		return s.refetch(ctx, s.ref, "--no-write-fetch-head", "--refmap=")
	}
	return err
}

// fetch tries again after errors that may pass.
func (s *Store) fetch(ctx context.Context, repo *gitrepo.Repo, wants string, flags ...string) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 100*time.Millisecond, 3
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := fetchOnce(ctx, repo, wants, flags...)
		if says(err, noBranch) || says(err, onlyRefs) || says(err, gone) || says(err, denied) || says(err, otherFormat) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(fetchTries))
	return err
}

func fetchOnce(ctx context.Context, repo *gitrepo.Repo, wants string, flags ...string) error {
	args := slices.Concat(
		[]string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-maintenance", "--stdin"},
		flags, []string{remoteName})
	_, err := repo.RunInput(ctx, strings.NewReader(wants+"\n"), args...)
	return err
}

func (s *Store) fetchedTip(fetchErr error) (string, error) {
	if says(fetchErr, noBranch) {
		return "", nil
	} else if fetchErr != nil {
		return "", fetchErr
	}
	fetched, err := os.ReadFile(s.path("FETCH_HEAD"))
	if err != nil {
		return "", err
	}
	tip, _, ok := strings.Cut(string(fetched), "\t")
	if !ok {
		return "", fmt.Errorf("git fetch named no commit for %s", s.ref)
	}
	return tip, nil
}
