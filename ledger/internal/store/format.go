package store

import (
	"context"
	"os"
	"regexp"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

// otherFormat is how a fetch and a push say that the remote has the other object
// format. Nothing tells sooner, as the remote may be empty.
var otherFormat = regexp.MustCompile(`mismatched algorithms|does not support this repository's hash algorithm`)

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
