package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// files maps paths to contents. "-> TARGET" is a link.
type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T, content files) string {
	home := t.TempDir()
	for name, text := range content {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o444))
		}
	}
	return home
}

func read(home string) (files, error) {
	found := files{}
	return found, fs.WalkDir(os.DirFS(home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(home, name)); err == nil {
			found[name] = "-> " + target
			return nil
		}
		text, err := os.ReadFile(filepath.Join(home, name))
		found[name] = string(text)
		return err
	})
}

func expectFiles(t *testing.T, dir string, want files) {
	t.Helper()
	got, err := read(dir)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func expectStored(t *testing.T, s Store, want files) {
	t.Helper()
	home := t.TempDir()
	must(t, s.Restore(t.Context(), Target{Dir: home}))
	expectFiles(t, home, want)
}

func TestRestoreGivesTheLastSave(t *testing.T) {
	s := Store{Dir: t.TempDir(), Folders: []string{"c", "absent"}}
	expectStored(t, s, files{})
	for _, content := range []files{
		{"c/changes": "1", "c/goes": "1", "c/kind/file": "1"},
		{"c/changes": "22", "c/kind": "now a file", "c/naïve name/f": "1"},
	} {
		home := newHome(t, content)
		must(t, syscall.Mkfifo(filepath.Join(home, "c/pipe"), 0o600))
		must(t, os.WriteFile(filepath.Join(home, "unlisted"), nil, 0o600))
		must(t, s.Save(t.Context(), home))
		expectStored(t, s, content)
	}
}

func TestLinkedFilesOutliveALaterSaveAndAWriteToTheCopy(t *testing.T) {
	s := Store{Dir: t.TempDir(), Folders: []string{"c"}}
	first := files{"c/changes": "1", "c/d/goes": "1"}
	must(t, s.Save(t.Context(), newHome(t, first)))
	home := Target{Dir: t.TempDir(), Links: t.TempDir()}
	must(t, s.Restore(t.Context(), home))
	copied := filepath.Join(home.Dir, "c/changes")
	must(t, errors.Join(os.Chmod(copied, 0o600), os.WriteFile(copied, []byte("spoilt"), 0o600)))
	expectStored(t, s, first)
	must(t, s.Save(t.Context(), newHome(t, files{"c/changes": "22"})))
	expectFiles(t, home.Links, first)
}

func TestLinksAreNeverFollowed(t *testing.T) {
	outside := newHome(t, files{"b/secret": "dummy"})
	s := Store{Dir: t.TempDir(), Folders: []string{"a/b"}}
	for _, planted := range []files{{"a": "-> " + outside}, {"a/b": "-> " + outside}, {"a/b": "-> ../private", "private/f": "dummy"}} {
		if err := s.Save(t.Context(), newHome(t, planted)); err == nil {
			t.Errorf("%v was saved", planted)
		}
		expectStored(t, s, files{})
	}
	// The second save puts a folder and a file where the store has links.
	for _, content := range []files{
		{"a/b/dir": "-> " + outside, "a/b/file": "-> " + outside + "/b/secret"},
		{"a/b/dir/new": "1", "a/b/file": "1"},
	} {
		must(t, s.Save(t.Context(), newHome(t, content)))
		expectStored(t, s, content)
	}
	expectFiles(t, outside, files{"b/secret": "dummy"})
}

func TestSaveThatWasCutShortIsNotRestored(t *testing.T) {
	s := Store{Dir: t.TempDir(), Folders: []string{"c"}}
	content := files{"c/f": "1"}
	must(t, s.Save(t.Context(), newHome(t, content)))
	if err := s.Save(&endsMidway{Context: t.Context()}, newHome(t, files{"c/f": "22"})); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	expectStored(t, s, files{})
	must(t, s.Save(t.Context(), newHome(t, content)))
	expectStored(t, s, content)
}

// endsMidway lets the lock be taken, and is cancelled from then on.
type endsMidway struct {
	context.Context
	asked bool
}

func (c *endsMidway) Err() error {
	if c.asked {
		return context.Canceled
	}
	c.asked = true
	return nil
}

func TestConcurrentUsersSeeWholeSaves(t *testing.T) {
	const users, size = 8, 20
	s := Store{Dir: t.TempDir(), Folders: []string{"c"}}
	var wg sync.WaitGroup
	for user := range users {
		content := files{}
		for i := range size {
			content[fmt.Sprintf("c/%d/%d", i, user)] = "1"
		}
		mine, restored := newHome(t, content), t.TempDir()
		wg.Go(func() {
			err := errors.Join(s.Save(t.Context(), mine), s.Restore(t.Context(), Target{Dir: restored}))
			got, readErr := read(restored)
			authors := map[string]bool{}
			for name := range got {
				authors[filepath.Base(name)] = true
			}
			if err != nil || readErr != nil || len(got) != size || len(authors) != 1 {
				t.Errorf("restored %v (%v, %v)", got, err, readErr)
			}
		})
	}
	wg.Wait()
}
