package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestHolesAndHardLinksTakeNoMoreRoomInACopy(t *testing.T) {
	home := newHome(t, files{"c/a/0": strings.Repeat("x", 1<<20), "c/b/.keep": ""})
	for i := range 20 {
		must(t, os.Link(filepath.Join(home, "c/a/0"), filepath.Join(home, fmt.Sprint("c/b/", i))))
	}
	sparse, err := os.Create(filepath.Join(home, "c/sparse"))
	must(t, err)
	_, err = sparse.WriteAt([]byte("middle"), 10<<20)
	must(t, err)
	must(t, sparse.Truncate(20<<20))
	must(t, sparse.Close())
	want, err := read(home)
	must(t, err)

	s, restored := Store{Dir: t.TempDir(), Folders: []string{"c"}}, t.TempDir()
	must(t, s.Save(t.Context(), home))
	must(t, s.Restore(t.Context(), Target{Dir: restored}))
	// A name that is lost is linked again to those that are left.
	must(t, os.Remove(filepath.Join(restored, "c/a/0")))
	must(t, s.Restore(t.Context(), Target{Dir: restored}))
	for _, dir := range []string{s.Dir, restored} {
		if size := SizeOf(dir); size < 1<<20 || size > 3<<19 {
			t.Errorf("a copy takes %d bytes", size)
		}
	}
	got, err := read(restored)
	must(t, err)
	for name, text := range want {
		if got[name] != text {
			t.Errorf("%s differs", name)
		}
	}
}

func TestKeptBuildsExpireWhateverTheirRecipe(t *testing.T) {
	dir := t.TempDir()
	keep := func(recipe string, age time.Duration) Built {
		b := Built{Dir: dir, Recipe: recipe, Tree: "tree", Folders: []Target{{Dir: newHome(t, files{"made": recipe})}}}
		must(t, b.Save(t.Context()))
		must(t, os.Chtimes(filepath.Join(b.slot(), wholeName), time.Time{}, time.Now().Add(-age)))
		return b
	}
	old, young := keep("an earlier line", builtLife), keep("today's line", time.Hour)
	s := Store{Dir: dir, Folders: []string{"c"}}
	must(t, s.Save(t.Context(), newHome(t, files{"c/f": "1"})))
	Expire(dir)
	expectFiles(t, old.slot(), files{lockName: ""})
	expectStored(t, s, files{"c/f": "1"})
	if found, err := young.Restore(t.Context(), func() error { return nil }); !found || err != nil {
		t.Errorf("the young build is gone: %v", err)
	}
}
