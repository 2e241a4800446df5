package side

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestNewRootRemovesOnlyAbandonedRoots(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	fresh := func() *Root {
		root, err := NewRoot()
		if err != nil {
			t.Fatal(err)
		}
		return root
	}
	live, killed := fresh(), fresh()
	lookalike, linked := filepath.Join(temp, "sigil-run-notes"), filepath.Join(t.TempDir(), lockName)
	if err := errors.Join(
		os.Mkdir(lookalike, 0o700), os.WriteFile(linked, nil, 0o600),
		os.Symlink(filepath.Dir(linked), filepath.Join(temp, "sigil-run-link")),
		os.MkdirAll(filepath.Join(killed.Path, "side/tree"), 0o700), os.Chmod(filepath.Join(killed.Path, "side"), 0o500),
	); err != nil {
		t.Fatal(err)
	}
	killed.unlock()

	next := fresh()
	if err := next.Remove(); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{live.Path: true, lookalike: true, linked: true, killed.Path: false, next.Path: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: exists is %t, want %t", path, err == nil, want)
		}
	}
	if err := live.Remove(); err != nil {
		t.Fatal(err)
	}
}
