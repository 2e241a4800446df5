package probe

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

const (
	folderName = ".sigil-probe"
	// maxFileBytes bounds each file that is read back.
	maxFileBytes = 32 << 20
	// maxEntries bounds the listing of a folder.
	maxEntries = 100_000
)

//go:embed hooks
var hooks embed.FS

func hook(name string) []byte {
	text, err := hooks.ReadFile("hooks/" + name)
	if err != nil {
		panic(err)
	}
	return text
}

// A place is where a probe is installed.
type place side.Places

func newPlace(places side.Places) (_ place, err error) {
	// PATH and GOFLAGS have no way to escape these.
	if strings.ContainsAny(places.SeenHome, "\"':\n") {
		return place{}, hint.With(fmt.Errorf("the folder %q has a quote, colon or line break in its path", places.SeenHome),
			"set TMPDIR to a folder with a plainer path")
	}
	if places.SeenTree == places.Tree {
		// Programs know their working folder by its real path.
		places.SeenTree, err = filepath.EvalSymlinks(places.Tree)
	}
	return place(places), err
}

// seen returns a path in the probe's folder as programs see it.
func (p place) seen(names ...string) string {
	return path.Join(p.SeenHome, folderName, path.Join(names...))
}

// A folder holds one language's hooks and records. No operation leaves the side's home or tree.
type folder struct {
	place
	name             string
	root, home, tree *os.Root
	// err is the first failure to write.
	err error
}

// create replaces a language's folder with an empty one.
func (p place) create(name string) (*folder, error) {
	home, err := os.OpenRoot(p.Home)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	stale := path.Join(folderName, name)
	if info, err := home.Lstat(folderName); err == nil && !info.IsDir() {
		stale = folderName
	}
	if err := errors.Join(home.RemoveAll(stale), home.MkdirAll(path.Join(folderName, name), 0o700)); err != nil {
		return nil, err
	}
	return p.open(name)
}

func (p place) open(name string) (_ *folder, err error) {
	f := &folder{place: p, name: name}
	if f.home, err = os.OpenRoot(p.Home); err == nil {
		f.tree, err = os.OpenRoot(p.Tree)
	}
	if err == nil {
		// The dot makes it fail at once if the name has become a pipe.
		f.root, err = f.home.OpenRoot(path.Join(folderName, name) + "/.")
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) close() {
	for _, root := range []*os.Root{f.root, f.home, f.tree} {
		if root != nil {
			_ = root.Close()
		}
	}
}

func (f *folder) write(name string, data []byte) {
	f.err = cmp.Or(f.err, replaceFile(f.root, name, data, 0o600))
}

// writeScript joins shell hooks into a script, with the variables $probe, which is this folder, $owners and $tree.
func (f *folder) writeScript(name string, hookNames ...string) {
	// Unlike dash, bash passes on variables whose names it could not use itself. With -p, it reads no start-up file.
	program := "/bin/bash -p"
	if _, err := os.Stat("/bin/bash"); err != nil {
		program = "/bin/sh"
	}
	text := fmt.Appendf(nil, "#!%s\nprobe=%s owners=%s tree=%s\n",
		program, shell.Quote(f.seen(f.name)), shell.Quote(f.seen(ownersFolder)), shell.Quote(f.SeenTree))
	text = append(text, hook("next.sh")...)
	for _, hookName := range hookNames {
		text = append(text, hook(hookName)...)
	}
	f.err = cmp.Or(f.err, replaceFile(f.root, name, text, 0o700))
}

// take removes a file that marks an event, and reports whether it was there.
func (f *folder) take(name string) bool { return f.root.Remove(name) == nil }

func replaceFile(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.RemoveAll(name)); err != nil {
		return err
	}
	return root.WriteFile(name, data, mode)
}

// openRegular opens an ordinary file, and never waits for a pipe.
func openRegular(root *os.Root, name string, flag int) (*os.File, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fs.ErrInvalid
	}
	file, err := root.OpenFile(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() || opened.Size() > maxFileBytes {
		_ = file.Close()
		return nil, fs.ErrInvalid
	}
	return file, nil
}

// read returns nil unless the name is an ordinary file of a reasonable size.
func read(root *os.Root, name string) []byte {
	file, err := openRegular(root, name, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err != nil {
		return nil
	}
	return data
}

// list returns nothing unless the name is a folder.
func list(root *os.Root, name string) []fs.DirEntry {
	dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(maxEntries)
	return entries
}
