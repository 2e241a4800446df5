// Package store is the local cache of one ledger branch: a bare repository that
// holds only the objects that were asked for. It moves objects and knows nothing
// of what they mean.
//
// Only fetch commands are told that the repository is a partial clone. To every
// other command a missing object is simply missing, so git never goes to fetch
// objects one at a time.
package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

const (
	remoteName  = "sigil-ledger"
	trackingRef = "refs/remotes/" + remoteName + "/tip"
	// seenFile holds the latest tip that was accepted. It is written last when a
	// cache is created, so it also marks one that is ready.
	seenFile = "sigil-seen"
	maxPacks = 64
)

// Store is safe for concurrent use, by goroutines and by processes.
type Store struct {
	local, pusher, fetcher *gitrepo.Repo
	ref                    string
	memory                 memory
}

// Open returns the cache of one remote branch, in a folder of its own under root.
func Open(ctx context.Context, root, remote, branch string, settings []gitrepo.Setting, tokenIsYoung func() bool) (*Store, error) {
	name := sha256.Sum256([]byte(withoutCredentials(remote) + "\n" + branch))
	dir, err := filepath.Abs(filepath.Join(root, fmt.Sprintf("%x.git", name[:8])))
	if err != nil {
		return nil, err
	}
	s := &Store{local: &gitrepo.Repo{Dir: dir, Env: []string{"GIT_DIR=" + dir}}, ref: "refs/heads/" + branch}
	s.pusher = s.local.With(settings...).With(
		gitrepo.Setting{Key: "protocol.version", Value: "2"},
		gitrepo.Setting{Key: "remote." + remoteName + ".url", Value: remote},
		gitrepo.Setting{Key: "remote." + remoteName + ".fetch", Value: s.refspec()},
	)
	s.pusher.TokenIsYoung = tokenIsYoung
	s.fetcher = s.pusher.With(
		gitrepo.Setting{Key: "remote." + remoteName + ".promisor", Value: "true"},
		gitrepo.Setting{Key: "remote." + remoteName + ".partialCloneFilter", Value: onlyWanted},
		gitrepo.Setting{Key: "fetch.writeCommitGraph", Value: "false"},
	)
	return s, s.create(ctx)
}

func withoutCredentials(remote string) string {
	address, err := url.Parse(remote)
	if err != nil || address.User == nil {
		return remote
	}
	address.User = nil
	return address.String()
}

// Dir is the folder of the bare repository.
func (s *Store) Dir() string { return s.local.Dir }

func (s *Store) path(name string) string { return filepath.Join(s.local.Dir, name) }
func (s *Store) refspec() string         { return "+" + s.ref + ":" + trackingRef }

func (s *Store) create(ctx context.Context) error {
	if _, err := s.Seen(); err == nil {
		return nil
	}
	if err := os.MkdirAll(s.Dir(), 0o750); err != nil {
		return err
	}
	unlock, err := s.LockTip(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := s.Seen(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.initialize(ctx, filetree.SHA1)
}

// LockTip must be held to fetch or push the branch, and to set the seen tip.
func (s *Store) LockTip(ctx context.Context) (unlock func(), err error) {
	if unlock, err = s.lock(ctx, "sigil-tip.lock"); err == nil {
		// With the lock held, these can only be what a killed git left behind.
		_ = os.Remove(s.path("shallow.lock"))
		_ = os.Remove(s.path(trackingRef + ".lock"))
	}
	return unlock, err
}

// LockWriters makes the writers that share this cache take turns and not race.
func (s *Store) LockWriters(ctx context.Context) (unlock func(), err error) {
	return s.lock(ctx, "sigil-writers.lock")
}

func (s *Store) lock(ctx context.Context, name string) (unlock func(), err error) {
	lock := flock.New(s.path(name))
	// A free lock is taken even if there is no time left to wait for one.
	free, err := lock.TryLock()
	if err == nil && !free {
		_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the ledger's cache: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Seen returns the latest tip that was accepted, or "".
func (s *Store) Seen() (string, error) {
	id, err := os.ReadFile(s.path(seenFile))
	return strings.TrimSpace(string(id)), err
}

// SetSeen records the latest tip that was accepted.
func (s *Store) SetSeen(id string) error {
	file, err := os.Create(s.path(seenFile + ".new"))
	if err != nil {
		return err
	}
	_, err = file.WriteString(id + "\n")
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path(seenFile))
}

// Contains reports whether commit is tip or, through any parent, in its history.
func (s *Store) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == "" || tip == commit {
		return tip == commit, nil
	}
	return s.local.IsAncestor(ctx, commit, tip)
}

// tidy joins the packs, of which each fetch and write adds one. It drops no
// object, and a cache that cannot be tidied is only slower.
func (s *Store) tidy(ctx context.Context) {
	dir := s.path("objects/pack")
	files, _ := os.ReadDir(dir)
	packs := 0
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".pack") {
			packs++
		} else if strings.HasPrefix(file.Name(), "tmp_") {
			if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(filepath.Join(dir, file.Name()))
			}
		}
	}
	if packs > maxPacks {
		_, _ = s.local.Run(ctx, "repack", "-q", "-d", "-n", "--geometric=2", "--no-write-bitmap-index")
	}
}

// otherFormat is how a fetch and a push say that the remote has the other object
// format. Nothing tells sooner, as the remote may be empty.
var otherFormat = lazyregexp.New(`mismatched algorithms|does not support this repository's hash algorithm`)

func (s *Store) hash(ctx context.Context) (filetree.Hash, error) {
	format, err := s.local.Run(ctx, "rev-parse", "--show-object-format")
	return filetree.Hash(format), err
}

func (s *Store) initialize(ctx context.Context, hash filetree.Hash) error {
	if _, err := s.local.Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+string(hash)); err != nil {
		return err
	}
	return s.SetSeen("")
}

// switchedFormat empties the cache and gives it the other object format, if err calls
// for that and no tip was ever accepted. The tip's lock must be held.
func (s *Store) switchedFormat(ctx context.Context, err error) bool {
	if !says(err, otherFormat) {
		return false
	}
	if seen, err := s.Seen(); err != nil || seen != "" {
		return false
	}
	hash, err := s.hash(ctx)
	if err != nil {
		return false
	}
	// Without its first file, a cache that was left half emptied is created again.
	for _, name := range []string{seenFile, "HEAD", "config", "objects", "refs", "shallow"} {
		if os.RemoveAll(s.path(name)) != nil {
			return false
		}
	}
	if hash == filetree.SHA1 {
		return s.initialize(ctx, filetree.SHA256) == nil
	}
	return s.initialize(ctx, filetree.SHA1) == nil
}
