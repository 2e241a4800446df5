package filetree_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

type files = map[string]string

// Git sorts the folder "a" between the files "a.b" and "a0".
var sample = files{"a.b": "1", "a/x": "2", "a/y/z": "3", "a0": "4", "größe/ü": "5"}

var errMissing = errors.New("no such object")

// source holds objects in memory, and notes how many each read asks for.
type source struct {
	objects map[string]filetree.Object
	reads   []int
}

func (s *source) Read(_ context.Context, ids []string) ([][]byte, error) {
	s.reads = append(s.reads, len(ids))
	var contents [][]byte
	for _, id := range ids {
		object, ok := s.objects[id]
		if !ok {
			return nil, errMissing
		}
		contents = append(contents, object.Data)
	}
	return contents, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func edit(t *testing.T, tree filetree.Tree, changes files) filetree.Tree {
	contents := map[string][]byte{}
	for path, text := range changes {
		contents[path] = []byte(text)
	}
	return must(tree.Edit(t.Context(), contents))
}

// stored returns a tree whose objects are all in its source.
func stored(t *testing.T, hash filetree.Hash, content files) (filetree.Tree, *source) {
	built := edit(t, filetree.Tree{Source: &source{}, Root: hash.Empty()}, content)
	s := &source{objects: built.Fresh}
	return filetree.Tree{Source: s, Root: built.Root}, s
}

func read(t *testing.T, tree filetree.Tree, want filetree.Want) files {
	found := files{}
	for path, content := range must(tree.Walk(t.Context(), want)).Files {
		found[path] = string(content)
	}
	return found
}

func everything(string, int) bool { return true }

func TestATreeHasTheIDThatGitGivesIt(t *testing.T) {
	for _, hash := range []filetree.Hash{filetree.SHA1, filetree.SHA256} {
		repo := &gitrepo.Repo{Dir: t.TempDir()}
		must(repo.Run(t.Context(), "init", "--quiet", "--template=", "--object-format="+string(hash)))
		same(t, "the empty tree", hash.Empty(), must(repo.Run(t.Context(), "write-tree")))
		for path, text := range sample {
			path = filepath.Join(repo.Dir, path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		must(repo.Run(t.Context(), "add", "--force", "."))
		tree, _ := stored(t, hash, sample)
		same(t, "the root", tree.Root, must(repo.Run(t.Context(), "write-tree")))
		same(t, "the root's format", filetree.HashOf(tree.Root), hash)
		same(t, "the files", read(t, tree, everything), sample)
	}
}

func TestAnEditGivesTheTreeThatHoldsJustTheResult(t *testing.T) {
	before := files{"a/x": "1", "a/y/z": "2", "b": "3"}
	for name, c := range map[string]struct {
		edit, want files
		differing  []string
	}{
		"nothing":                      {nil, before, nil},
		"the same content":             {files{"b": "3"}, before, nil},
		"removing what is not there":   {files{"c/d": ""}, before, nil},
		"a changed file":               {files{"a/x": "9"}, files{"a/x": "9", "a/y/z": "2", "b": "3"}, []string{"a/x"}},
		"a file in new folders":        {files{"c/d/e": "9"}, files{"a/x": "1", "a/y/z": "2", "b": "3", "c/d/e": "9"}, []string{"c/d/e"}},
		"a folder's last file removed": {files{"a/y/z": ""}, files{"a/x": "1", "b": "3"}, []string{"a/y/z"}},
		"a file in place of a folder":  {files{"a/y": "9"}, files{"a/x": "1", "a/y": "9", "b": "3"}, []string{"a/y", "a/y/z"}},
		"everything removed":           {files{"a/x": "", "a/y/z": "", "b": ""}, files{}, []string{"a/x", "a/y/z", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			old, _ := stored(t, filetree.SHA1, before)
			want, _ := stored(t, filetree.SHA1, c.want)
			got := edit(t, old, c.edit)
			same(t, "the files", read(t, got, everything), c.want)
			same(t, "the root", got.Root, want.Root)
			same(t, "the old tree", read(t, old, everything), before)
			same(t, "the difference", must(filetree.Diff(t.Context(), old, got)), c.differing)
			same(t, "the difference backwards", must(filetree.Diff(t.Context(), got, old)), c.differing)
		})
	}
}

func TestEditsBuildOnEachOtherAndLeaveTheEarlierTreeAlone(t *testing.T) {
	base, _ := stored(t, filetree.SHA1, files{"a/x": "1"})
	first := edit(t, base, files{"b/y": "2"})
	fresh := slices.Sorted(maps.Keys(first.Fresh))
	same(t, "the second tree", read(t, edit(t, first, files{"a/x": "3"}), everything), files{"a/x": "3", "b/y": "2"})
	same(t, "the first tree's new objects", slices.Sorted(maps.Keys(first.Fresh)), fresh)
}

func TestAWalkAsksOnceALevelAndOnlyForWhatIsWanted(t *testing.T) {
	tree, s := stored(t, filetree.SHA1, sample)
	got := read(t, tree, filetree.Paths("a/y/z", "größe/ü", "a/absent", "absent/x"))
	same(t, "the files", got, files{"a/y/z": "3", "größe/ü": "5"})
	same(t, "the objects asked for at each level", s.reads, []int{1, 2, 2, 1})
}

func TestAnEditReadsNoFileThatItReplaces(t *testing.T) {
	tree, s := stored(t, filetree.SHA1, sample)
	edit(t, tree, files{"a/x": "9"})
	same(t, "the objects asked for at each level", s.reads, []int{1, 1})
}

func TestAWalkCanTakeTheLastNamesOfAFolder(t *testing.T) {
	tree, _ := stored(t, filetree.SHA1, files{"1/a": "1", "2/a": "2", "2/b": "3"})
	part := must(tree.Walk(t.Context(), func(_ string, later int) bool { return later == 0 }))
	same(t, "the files", part.Files, map[string][]byte{"2/b": []byte("3")})
	same(t, "the root's names", part.Names(""), []string{"1", "2"})
	same(t, "the names of a folder that was read", part.Names("2"), []string{"a", "b"})
	same(t, "the names of one that was not", part.Names("1"), nil)
}

func TestAMissingOrMalformedObjectIsAnError(t *testing.T) {
	for want, spoil := range map[string]func(s *source, root string){
		errMissing.Error(): func(s *source, root string) { delete(s.objects, root) },
		"malformed git tree": func(s *source, root string) {
			data := s.objects[root].Data
			s.objects[root] = filetree.Object{Type: filetree.TypeTree, Data: data[:len(data)-1]}
		},
	} {
		tree, s := stored(t, filetree.SHA1, sample)
		other, _ := stored(t, filetree.SHA1, files{"b": "1"})
		spoil(s, tree.Root)
		_, walkErr := tree.Walk(t.Context(), everything)
		_, editErr := tree.Edit(t.Context(), nil)
		_, diffErr := filetree.Diff(t.Context(), other, tree)
		for _, err := range []error{walkErr, editErr, diffErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
