package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

type tree map[string]string

const symlink = "-> elsewhere"

func (files tree) find(roots ...string) (*Set, error) {
	var listing []Entry
	for path, content := range files {
		listing = append(listing, Entry{Path: path, Symlink: content == symlink, Size: int64(len(content))})
	}
	return Find(listing, roots, func(paths []string) (contents [][]byte, _ error) {
		for _, path := range paths {
			contents = append(contents, []byte(files[path]))
		}
		return contents, nil
	})
}

func (files tree) mustFind(t *testing.T, roots ...string) *Set {
	t.Helper()
	set, err := files.find(roots...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestFindSortsFilesIntoParts(t *testing.T) {
	files := tree{
		"s/api/orders/refund.lua": "a", "s/api/größe test.lua": "b", "s/api/secret.lua.age": "\x00\r\n",
		"s/api/lib/auth/token.lua": "c", "s/api/lib/keys.lua.age": "d", "s/api/extra/one.lua": "e",
		"s/api/new.staged.lua": "", "s/api/old.staged.lua.age": "", "s/api/README.md": "", "s/api2/other.lua": "",
	}
	roots := []string{"./s/api/", "s/api/extra", "s/api", "absent"}
	set := files.mustFind(t, roots...)
	var got []string
	for _, part := range [][]File{set.Visible, set.Helpers, set.Holdouts, set.SealedHelpers} {
		for _, f := range part {
			got = append(got, fmt.Sprintf("%s %s %q", f.ID, f.Path, f.Source))
		}
		got = append(got, "|")
	}
	want := []string{
		`größe test s/api/größe test.lua "b"`, `one s/api/extra/one.lua "e"`, `orders/refund s/api/orders/refund.lua "a"`, "|",
		`lib.auth.token s/api/lib/auth/token.lua "c"`, "|",
		`secret s/api/secret.lua.age "\x00\r\n"`, "|",
		`lib.keys s/api/lib/keys.lua.age "d"`, "|",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestHashFollowsContentButNotLineEnds(t *testing.T) {
	const armor = "-----BEGIN AGE ENCRYPTED FILE-----\nabc\n"
	clean := tree{"s/a.lua": "x\ny\n", "s/h.lua.age": armor}.mustFind(t, "s").Hash()
	windows := tree{"s/a.lua": "\ufeffx\r\ny\r\n", "s/h.lua.age": "\ufeff" + strings.ReplaceAll(armor, "\n", "\r\n")}
	if windows.mustFind(t, "s").Hash() != clean {
		t.Error("a byte-order mark or CRLF changed the hash")
	}
	for name, files := range map[string]tree{
		"edited":   {"s/a.lua": "x\nz\n", "s/h.lua.age": armor},
		"renamed":  {"s/b.lua": "x\ny\n", "s/h.lua.age": armor},
		"resealed": {"s/a.lua": "x\ny\n", "s/h.lua.age": armor + "d"},
		"removed":  {"s/a.lua": "x\ny\n"},
		"helper":   {"s/a.lua": "x\ny\n", "s/h.lua.age": armor, "s/lib/l.lua": ""},
	} {
		if files.mustFind(t, "s").Hash() == clean {
			t.Errorf("%s: the hash did not change", name)
		}
	}
}

func TestRefusalsNameTheCauseAndNoHoldout(t *testing.T) {
	crowd := tree{}
	for i := range MaxScenarios + 1 {
		crowd[fmt.Sprintf("s/api/%d.lua", i)] = ""
	}
	for want, files := range map[string]tree{
		`"s/api/a.lua" and "t/a.lua" both have the id "a"`:   {"s/api/a.lua": "", "t/a.lua": ""},
		`both have the id "lib.a.b"`:                         {"s/api/lib/a.b.lua": "", "s/api/lib/a/b.lua": ""},
		"a sealed scenario file has the same id":             {"s/api/MARKER.lua": "", "s/api/MARKER.lua.age": ""},
		`"s/api/folder" is a symlink`:                        {"s/api/folder": symlink},
		`"s" is a symlink`:                                   {"s": symlink},
		"a sealed scenario file is a symlink":                {"s/api/MARKER.lua.age": symlink},
		`"s/api/a.lua" is larger than 1 MiB`:                 {"s/api/a.lua": strings.Repeat("x", MaxFileSize+1)},
		"a sealed scenario file is larger":                   {"s/api/MARKER.lua.age": strings.Repeat("x", maxSealedSize+1)},
		"a sealed scenario file needs a name in UTF-8":       {"s/api/MARKER\xff.lua.age": ""},
		"20001 scenarios are more than the 20000 that a ser": crowd,
	} {
		_, err := files.find("s/api", "t")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "MARKER") || hint.Of(err) == "" {
			t.Errorf("got %v (hint %q), want %s", err, hint.Of(err), want)
		}
	}
}

func TestSealedFileErrorsHideItsName(t *testing.T) {
	_, readErr := Find([]Entry{{Path: "s/MARKER.lua.age"}}, []string{"s"}, func(paths []string) ([][]byte, error) {
		return nil, errors.New("cannot open " + paths[0])
	})
	_, sizeErr := File{ID: "MARKER", Path: "s/MARKER.lua.age"}.Opened(make([]byte, MaxFileSize+1))
	for _, err := range []error{readErr, sizeErr} {
		if err == nil || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("got %v", err)
		}
	}
}
