package store_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
	"github.com/sigil-ci/sigil-ci/ledger/internal/store"
)

const branch = "sigil/ledger"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRemote returns a bare repository that allows filters, as GitHub does.
func newRemote(t *testing.T, hash filetree.Hash) *gitrepo.Repo {
	remote := &gitrepo.Repo{Dir: t.TempDir()}
	must(remote.Run(t.Context(), "init", "--bare", "--template=", "--object-format="+string(hash)))
	must(remote.Run(t.Context(), "config", "uploadpack.allowFilter", "true"))
	return remote
}

func open(t *testing.T, root, remote string) *store.Store {
	return must(store.Open(t.Context(), root, remote, branch, nil, nil))
}

func blob(text string) filetree.Object {
	return filetree.Object{Type: filetree.TypeBlob, Data: []byte(text)}
}

func blobID(text string) string { return filetree.SHA1.ID(blob(text)) }

// commit writes to the cache a commit whose one file holds text.
func commit(t *testing.T, s *store.Store, text string, parents ...string) string {
	reader := s.Reader()
	defer reader.Close()
	hash := must(reader.Hash(t.Context()))
	tree := must(filetree.Tree{Source: reader, Root: hash.Empty()}.Edit(t.Context(), map[string][]byte{"file": []byte(text)}))
	raw := "tree " + tree.Root + "\n"
	for _, parent := range parents {
		raw += "parent " + parent + "\n"
	}
	raw += "author a <a@example.com> 1 +0000\ncommitter a <a@example.com> 1 +0000\n\nA subject\n"
	object := filetree.Object{Type: filetree.TypeCommit, Data: []byte(raw)}
	check(t, s.Write(t.Context(), hash, append(slices.Collect(maps.Values(tree.Fresh)), object)))
	return hash.ID(object)
}

func wantPush(t *testing.T, s *store.Store, id string, want store.Result) {
	t.Helper()
	if got, err := s.Push(t.Context(), id); got != want || (err == nil) != (want == store.Landed) {
		t.Fatalf("the push gave the result %d with %v, want %d", got, err, want)
	}
}

func read(t *testing.T, s *store.Store, ids ...string) ([][]byte, error) {
	reader := s.Reader()
	defer reader.Close()
	return reader.Read(t.Context(), ids)
}

// holds asks stock git whether the cache has an object.
func holds(t *testing.T, s *store.Store, id string) bool {
	_, err := (&gitrepo.Repo{Dir: s.Dir()}).Run(t.Context(), "cat-file", "-e", id)
	return err == nil
}

func TestEachRemoteAndBranchHasOneCacheWhateverTheCredentials(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	first := open(t, root, "https://x:dummy-secret@git.invalid/a.git")
	check(t, first.SetSeen("abc"))
	if again := open(t, root, "https://x:other@git.invalid/a.git"); again.Dir() != first.Dir() || must(again.Seen()) != "abc" {
		t.Errorf("with a new token the cache is %s, and has seen %q", again.Dir(), must(again.Seen()))
	}
	otherBranch := must(store.Open(t.Context(), root, "https://git.invalid/a.git", "other", nil, nil))
	for _, s := range []*store.Store{otherBranch, open(t, root, "https://git.invalid/b.git")} {
		if s.Dir() == first.Dir() || must(s.Seen()) != "" {
			t.Errorf("another ledger has the cache %s, and has seen %q", s.Dir(), must(s.Seen()))
		}
	}
	if config := string(must(os.ReadFile(filepath.Join(first.Dir(), "config")))); strings.Contains(config, "dummy-secret") {
		t.Errorf("the cache's configuration holds:\n%s", config)
	}
}

func TestObjectsOfEverySizeComeBackFromDisk(t *testing.T) {
	t.Parallel()
	root, remote := t.TempDir(), t.TempDir()
	// A pack spells a size in four bits, and then seven at a time.
	sizes := []int{0, 15, 16, 2047, 2048, 1 << 18}
	var objects []filetree.Object
	var ids []string
	for _, size := range sizes {
		text := strings.Repeat("\n", size)
		objects, ids = append(objects, blob(text)), append(ids, blobID(text))
	}
	check(t, open(t, root, remote).Write(t.Context(), filetree.SHA1, objects))
	for i, content := range must(read(t, open(t, root, remote), ids...)) {
		if !slices.Equal(content, objects[i].Data) {
			t.Errorf("%d bytes came back as %d", sizes[i], len(content))
		}
	}
}

func TestACacheFetchesOnlyWhatItIsAskedFor(t *testing.T) {
	t.Parallel()
	ctx, remote := t.Context(), newRemote(t, filetree.SHA1)
	writer, s := open(t, t.TempDir(), remote.Dir), open(t, t.TempDir(), remote.Dir)
	if tip := must(s.FetchTip(ctx)); tip != "" {
		t.Errorf("a missing branch has the tip %q", tip)
	}
	first := commit(t, writer, "one")
	second := commit(t, writer, "two", first)
	wantPush(t, writer, second, store.Landed)

	if tip := must(s.FetchTip(ctx)); tip != second || holds(t, s, first) || holds(t, s, blobID("two")) {
		t.Errorf("the tip is %s, and should have come with no parent and no file", tip)
	}
	if got := must(read(t, s, blobID("two"))); string(got[0]) != "two" || holds(t, s, blobID("one")) {
		t.Errorf("the file holds %q, and should have come alone", got[0])
	}
	if _, err := read(t, s, blobID("never written")); !errors.Is(err, store.ErrGone) {
		t.Errorf("an object that is nowhere gave %v", err)
	}

	third := commit(t, writer, "three", second)
	wantPush(t, writer, third, store.Landed)
	if tip := must(s.FetchNew(ctx)); tip != third || holds(t, s, first) {
		t.Errorf("the new tip is %s, and should have come with no old history", tip)
	}
	if tip := must(s.FetchAll(ctx)); tip != third || !holds(t, s, blobID("one")) {
		t.Errorf("the tip is %s, and should have come with all history", tip)
	}
	if !must(s.Contains(ctx, third, first)) || must(s.Contains(ctx, first, third)) || must(s.Contains(ctx, "", first)) {
		t.Error("only a later commit should contain an earlier one")
	}
}

func TestAPushSaysWhatBecameOfItAndNeverForces(t *testing.T) {
	t.Parallel()
	remote := newRemote(t, filetree.SHA1)
	s := open(t, t.TempDir(), remote.Dir)
	first := commit(t, s, "one")
	wantPush(t, s, first, store.Landed)
	wantPush(t, s, commit(t, s, "a rival"), store.Overtaken)

	hooks := filepath.Join(remote.Dir, "hooks")
	check(t, os.Mkdir(hooks, 0o750))
	check(t, os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	second := commit(t, s, "two", first)
	wantPush(t, s, second, store.Refused)
	if tip := must(remote.Run(t.Context(), "rev-parse", branch)); tip != first {
		t.Errorf("the branch moved to %s", tip)
	}

	check(t, os.RemoveAll(remote.Dir))
	wantPush(t, s, second, store.Unknown)
}

func TestOnlyACacheThatHasAcceptedNothingTakesTheRemotesObjectFormat(t *testing.T) {
	t.Parallel()
	remote := newRemote(t, filetree.SHA256)
	writer := open(t, t.TempDir(), remote.Dir)
	wantPush(t, writer, commit(t, writer, "one"), store.Reformatted)
	tip := commit(t, writer, "one")
	wantPush(t, writer, tip, store.Landed)
	if got := must(open(t, t.TempDir(), remote.Dir).FetchTip(t.Context())); got != tip {
		t.Errorf("a new cache fetched %q, want %s", got, tip)
	}

	used := open(t, t.TempDir(), remote.Dir)
	seen := commit(t, used, "one")
	check(t, used.SetSeen(seen))
	if _, err := used.FetchTip(t.Context()); err == nil || must(used.Seen()) != seen {
		t.Errorf("the fetch gave %v, and the cache has seen %q, want an error and %s", err, must(used.Seen()), seen)
	}
}

func TestALockHasOneHolderAmongThoseWhoShareACache(t *testing.T) {
	t.Parallel()
	root, remote := t.TempDir(), t.TempDir()
	holder, other := open(t, root, remote), open(t, root, remote)
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for name, lock := range map[string]func(*store.Store, context.Context) (func(), error){
		"tip": (*store.Store).LockTip, "writers": (*store.Store).LockWriters,
	} {
		unlock := must(lock(holder, t.Context()))
		if _, err := lock(other, over); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: taking a held lock gave %v", name, err)
		}
		unlock()
		// A free lock needs no time.
		must(lock(other, over))()
	}
}

func TestWhatAKilledGitLeftBehindIsCleared(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir(), newRemote(t, filetree.SHA1).Dir)
	kept := map[string]bool{"shallow.lock": false, "objects/pack/tmp_pack_old": false, "objects/pack/tmp_pack_new": true}
	for name := range kept {
		check(t, os.WriteFile(filepath.Join(s.Dir(), name), nil, 0o600))
	}
	check(t, os.Chtimes(filepath.Join(s.Dir(), "objects/pack/tmp_pack_old"), time.Time{}, time.Now().Add(-2*time.Hour)))
	defer must(s.LockTip(t.Context()))()
	must(s.FetchNew(t.Context()))
	for name, want := range kept {
		if _, err := os.Stat(filepath.Join(s.Dir(), name)); (err == nil) != want {
			t.Errorf("%s: %v, want it kept: %v", name, err, want)
		}
	}
}

func TestManyPacksAreJoinedAndNoObjectIsLost(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	root, remote := t.TempDir(), newRemote(t, filetree.SHA1).Dir
	s := open(t, root, remote)
	var ids []string
	for i := range 65 {
		text := fmt.Sprint(i)
		check(t, s.Write(t.Context(), filetree.SHA1, []filetree.Object{blob(text)}))
		ids = append(ids, blobID(text))
	}
	must(s.FetchNew(t.Context()))
	if packs := must(filepath.Glob(filepath.Join(s.Dir(), "objects/pack/*.pack"))); len(packs) > 7 {
		t.Errorf("the cache has %d packs", len(packs))
	}
	must(read(t, open(t, root, remote), ids...))
}
