package side

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shellIn(line string) func(dir string) error {
	return func(dir string) error {
		cmd := exec.Command(shell, "-ec", line)
		cmd.Dir = dir
		return cmd.Run()
	}
}

// A filling is one way for a folder to get its first files.
type filling func(t *testing.T, s *snapshot)

var firstFiles = shellIn(`mkdir -p d/e other; echo one >a; echo two >d/b; echo six >d/e/c; echo ten >other/f; echo old >edited
	echo old >gone; mkdir left right; echo l >left/same; echo r >right/same; ln -s a link
	touch -t 200101010000 a d/b d/e/c edited left/same right/same`)

func byHand(t *testing.T, s *snapshot) { check(t, firstFiles(s.folder)) }

func byExport(t *testing.T, s *snapshot) {
	s.export = func(_ context.Context, dir string, only func(string) bool) error {
		if err := firstFiles(dir); err != nil || only == nil {
			return err
		}
		return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if !only(strings.TrimPrefix(path, dir+"/")) {
				return os.Remove(path)
			}
			return os.Chtimes(path, time.Now(), time.Now())
		})
	}
	check(t, s.export(t.Context(), s.folder, nil))
}

func byCache(t *testing.T, s *snapshot) {
	home := t.TempDir()
	check(t, firstFiles(home))
	kept := cache.Built{Dir: t.TempDir(), Folders: []cache.Target{{Dir: home}}}
	check(t, kept.Save(t.Context()))
	kept.Folders = []cache.Target{{Dir: s.folder, Links: s.saved}}
	_, err := kept.Restore(t.Context(), func() error { return nil })
	check(t, err)
}

// snapshotIn fills a folder, and then changes it as a build might, in ways that sizes and times do not show.
func snapshotIn(t *testing.T, parent string, fill filling) *snapshot {
	t.Helper()
	parent, err := os.MkdirTemp(parent, "")
	check(t, err)
	s := &snapshot{folder: filepath.Join(parent, "tree"), saved: filepath.Join(parent, "saved")}
	check(t, os.Mkdir(s.folder, 0o755))
	fill(t, s)
	check(t, s.record())
	check(t, shellIn(`ln d/b twin; echo new >edited; touch -t 200101010000 edited; rm gone
		mv left x; mv right left; mv x right`)(s.folder))
	check(t, s.save(t.Context()))
	return s
}

func describeFolder(t *testing.T, folder string) string {
	t.Helper()
	var b strings.Builder
	check(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path)
		_, noAttribute := unix.Lgetxattr(path, "user.heard", make([]byte, 8))
		fmt.Fprintln(&b, path, info.Mode(), target, noAttribute == nil)
		if info.Mode().IsRegular() {
			text, err := os.ReadFile(path)
			fmt.Fprintf(&b, "%q %v, %d names, %v\n", text, info.ModTime(), info.Sys().(*syscall.Stat_t).Nlink, err)
		}
		return nil
	}))
	return b.String()
}

func writeThroughAMapping(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, "a"), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	page, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err == nil && page[0] == 'o' {
		page[0] = 'x'
	}
	return errors.Join(err, unix.Munmap(page), file.Close())
}

func setAttributes(dir string) error {
	for _, name := range []string{".", "a", "d/e"} {
		if err := unix.Setxattr(filepath.Join(dir, name), "user.heard", []byte("x"), 0); err != nil && !errors.Is(err, unix.ENOTSUP) {
			return err
		}
	}
	return nil
}

func TestNoChangeOutlivesARestore(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(string) error{
		"the same size and time": shellIn("echo bad >d/e/c; touch -t 200101010000 d/e/c"),
		"a passing hard link":    shellIn("ln a other/x; echo bad >other/x; touch -t 200101010000 a; rm other/x"),
		"the build's hard link":  shellIn("echo bad >twin; touch -t 200101010000 twin"),
		"swapped files":          shellIn("mv a x; mv d/e/c a; mv x d/e/c"),
		"swapped folders":        shellIn("mv d x; mv other d; mv x other"),
		"a link for a folder":    shellIn("mv d x; ln -s x d; ln -sf twin link"),
		"a folder for a file":    shellIn("rm a; mkdir -p a/locked; chmod 0 a; rm -r other; touch other"),
		"a linked file's folder": shellIn("mv d x"),
		"modes":                  shellIn("chmod 4777 a; chmod 3777 other; chmod 0 d/e d; chmod 500 ."),
		"no folder at all":       os.RemoveAll,
		"attributes":             setAttributes,
		"a mapping":              writeThroughAMapping,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parents := []string{t.TempDir()}
			// This is tmpfs, whose change times miss a mapping's writes.
			if memory, err := os.MkdirTemp("/dev/shm", "snapshot"); err == nil {
				defer os.RemoveAll(memory)
				parents = append(parents, memory)
			}
			for _, parent := range parents {
				for source, fill := range map[string]filling{"hand": byHand, "export": byExport, "the cache": byCache} {
					s := snapshotIn(t, parent, fill)
					want := describeFolder(t, s.folder)
					for range 3 {
						check(t, spoil(s.folder))
						check(t, s.restore(t.Context()))
						if got := describeFolder(t, s.folder); got != want {
							t.Fatalf("filled by %s: got\n%s\nwant\n%s", source, got, want)
						}
					}
				}
			}
		})
	}
}

func TestASnapshotCopiesOnlyWhatTheBuildChanged(t *testing.T) {
	t.Parallel()
	exported, cached := snapshotIn(t, t.TempDir(), byExport), snapshotIn(t, t.TempDir(), byCache)
	if exported.since == 0 {
		t.Skip("the temporary folder's change times cannot be relied on")
	}
	for name, changed := range map[string]bool{"a": false, "d/e/c": false, "edited": true, "left/same": true} {
		var saved unix.Stat_t
		if copied := unix.Lstat(filepath.Join(exported.saved, name), &saved) == nil; copied != changed {
			t.Errorf("the exported file %s was copied: %v", name, copied)
		}
		check(t, unix.Lstat(filepath.Join(cached.saved, name), &saved))
		if copied := saved.Nlink == 1; copied != changed {
			t.Errorf("the cached file %s was copied: %v", name, copied)
		}
	}
}

func TestARestoreCopiesOnlyWhatWasTouched(t *testing.T) {
	t.Parallel()
	s := snapshotIn(t, t.TempDir(), byExport)
	if s.since == 0 {
		t.Skip("the temporary folder's change times cannot be relied on")
	}
	untouched := []string{"d/e/c", "other/f"}
	var before []fs.FileInfo
	for _, name := range untouched {
		// An open file keeps its inode from being given to a new one.
		file, err := os.Open(filepath.Join(s.folder, name))
		check(t, err)
		defer file.Close()
		info, err := file.Stat()
		check(t, err)
		before = append(before, info)
	}
	for range 2 {
		check(t, shellIn("echo bad >a; touch d/e/new")(s.folder))
		check(t, s.restore(t.Context()))
	}
	for i, name := range untouched {
		if after, err := os.Stat(filepath.Join(s.folder, name)); err != nil || !os.SameFile(before[i], after) {
			t.Errorf("%s was copied again: %v", name, err)
		}
	}
}
