package probe

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"syscall"
)

// A test runner's hook makes a folder in ownersFolder for each process of tests, and names it in SIGIL_PROBE_OWNER. That
// process and its descendants make their files of flags there, in any language. The file ownerName says which test they are.
const (
	ownersFolder = "owners"
	// ownerName holds a runner, a path and a name, each ended by a zero byte. Without it, the owner is the zero Test.
	ownerName = "test"
	// sweptName begins the names of files with a sweep on each line. Their owner runs many tests, and takes the flags after each.
	sweptName = "swept"
)

// A sweep is the flags that were set during a test, by the ids of their files.
type sweep struct {
	Test  Test
	Flags map[string][]int
}

// orEverything returns the zero Test for one that no hook could have named.
func (t Test) orEverything() Test {
	known := t.Runner == GoTest || t.Runner == NodeTest || t.Runner == Pytest
	if !known || !fs.ValidPath(t.Path) {
		return Test{}
	}
	return t
}

func parseOwner(text string) Test {
	fields := strings.Split(text, "\x00")
	if len(fields) != 4 {
		return Test{}
	}
	return Test{Runner(fields[0]), fields[1], fields[2]}.orEverything()
}

// collectOwners takes the flags out of the owners' folders. The files' blocks must be known by then.
func (p *Probe) collectOwners(ctx context.Context) {
	dir, err := p.place.open(ownersFolder)
	if err != nil {
		return
	}
	defer dir.close()
	files := map[string]*file{}
	for _, g := range p.groups {
		for _, f := range g.files {
			if g.language == (golang{}) && !f.unfit || g.language == (python{}) && f.blocks != nil {
				files[f.id] = f
			}
		}
	}
	for _, owner := range list(dir.root, ".") {
		if ctx.Err() != nil {
			return
		}
		// The dot makes it fail at once if the name has become a pipe.
		if root, err := dir.root.OpenRoot(owner.Name() + "/."); err == nil {
			collectOwner(root, files)
			_ = root.Close()
		}
	}
}

func collectOwner(root *os.Root, files map[string]*file) {
	test := parseOwner(string(read(root, ownerName)))
	for _, entry := range list(root, ".") {
		if f := files[strings.TrimSuffix(entry.Name(), ".flags")]; f != nil {
			f.takeOwnedFlags(root, test)
		} else if strings.HasPrefix(entry.Name(), sweptName) {
			text := read(root, entry.Name())
			if root.Remove(entry.Name()) == nil {
				noteSweeps(string(text), files)
			}
		}
	}
}

// takeOwnedFlags also removes a Go file's flags once no program has them mapped. There can be some for
// each package and each file that it links, which are too many to read again and again.
func (f *file) takeOwnedFlags(root *os.Root, test Test) {
	file, err := openRegular(root, f.flagsName(), os.O_RDWR)
	if err != nil {
		return
	}
	defer file.Close()
	// On Linux, the lock that a program takes lasts as long as its mapping.
	if runtime.GOOS == "linux" && path.Ext(f.path) == ".go" && syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		_ = root.Remove(f.flagsName())
	}
	f.takeFlags(file, test)
}

func noteSweeps(text string, files map[string]*file) {
	for line := range strings.Lines(text) {
		var s sweep
		if json.Unmarshal([]byte(line), &s) != nil {
			continue
		}
		for id, flags := range s.Flags {
			for _, flag := range flags {
				if f := files[id]; f != nil && 0 <= flag && flag <= len(f.blocks) {
					f.noteFlag(flag, s.Test.orEverything())
				}
			}
		}
	}
}
