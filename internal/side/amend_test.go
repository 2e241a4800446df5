package side_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/side"
)

// amendable returns a side whose build copies code.txt to out/, which it makes, and whose cache would keep that too.
func amendable(t *testing.T) (side.Side, side.Spec) {
	t.Helper()
	needSandbox(t)
	spec := newSpec(t)
	spec.Restartable, spec.CacheDir, spec.WriteCache, spec.TreeID = true, t.TempDir(), true, "tree"
	spec.Config.Build = "mkdir out; cp code.txt out/; mkdir -p ~/.cache; cp code.txt ~/.cache/"
	spec.Config.Cache = append(spec.Config.Cache, "~/.cache")
	must(t, os.WriteFile(filepath.Join(spec.Tree, "code.txt"), []byte("right"), 0o600))
	return built(t, spec), spec
}

func TestAnAmendmentLastsForOneStartAndReachesNoCache(t *testing.T) {
	subject, spec := amendable(t)
	amendment := side.Amendment{Files: map[string][]byte{"code.txt": []byte("wrong")}, Build: spec.Config.Build}
	if err := subject.Amend(t.Context(), amendment); !errors.As(err, new(*side.Failure)) {
		t.Errorf("a build over its own output gave %v", err)
	}
	amendment.Keep = func(path string) bool { return path == "code.txt" }
	must(t, subject.Amend(t.Context(), amendment))
	for _, want := range []string{"code.txt=wrong out/code.txt=wrong", "code.txt=right out/code.txt=right"} {
		start(t, subject)
		if got := files(t, subject, "**/*.txt"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := run(t, subject, "cat ~/.cache/code.txt").Output; got != "right" {
		t.Errorf("the home has %q", got)
	}
	kept := 0
	must(t, filepath.WalkDir(spec.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); err == nil && entry.Name() == "code.txt" {
			if kept++; string(text) != "right" {
				t.Errorf("%s holds %q", path, text)
			}
		}
		return err
	}))
	if kept == 0 {
		t.Error("nothing was cached at all")
	}
}

func TestAResetUndoesAnAmendmentThatNothingUsed(t *testing.T) {
	subject, _ := amendable(t)
	must(t, subject.Amend(t.Context(), side.Amendment{Files: map[string][]byte{"code.txt": nil, "new/a.txt": []byte("a")}}))
	if got := files(t, subject, "**/*.txt"); got != "new/a.txt=a out/code.txt=right" {
		t.Errorf("amended, it has %q", got)
	}
	must(t, subject.Reset(t.Context()))
	if got := files(t, subject, "**/*.txt"); got != "code.txt=right out/code.txt=right" {
		t.Errorf("reset, it has %q", got)
	}
}

func TestAnAmendedSideStopsAProgramThatEatsMemory(t *testing.T) {
	if _, err := os.Stat("/proc/self/statm"); err != nil {
		t.Skip("memory is watched through /proc")
	}
	subject, _ := amendable(t)
	must(t, subject.Amend(t.Context(), side.Amendment{}))
	// tail keeps a line that has no end.
	if ended := run(t, subject, "head -c 2000000000 /dev/zero | tail -n 1 >/dev/null"); !ended.OutOfMemory {
		t.Errorf("got %+v", ended)
	}
}
