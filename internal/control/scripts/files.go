package scripts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// maxScript is the largest file that is read.
	maxScript = 1 << 20
	// maxLinks is how many links Linux follows in one path.
	maxLinks = 40
)

// files asks a Tree for each thing once. After an error it asks no more, and finds nothing.
type files struct {
	tree   Tree
	listed map[string]map[string]File
	read   map[string]string
	err    error
}

// target is where a path leads.
type target struct {
	File
	// named is the absolute path as it was written.
	named string
	// path is "" if a link leads out of the repository, or in a circle.
	path   string
	links  []string
	exists bool
}

// near lists the files that share a path's first part.
func (f *files) near(name string) map[string]File {
	top, _, _ := strings.Cut(name, "/")
	if _, asked := f.listed[top]; !asked && f.err == nil {
		f.listed[top], f.err = f.tree.List(top)
	}
	return f.listed[top]
}

func (f *files) content(file target) string {
	if _, asked := f.read[file.path]; !asked && f.err == nil && file.Size <= maxScript {
		var content []byte
		content, f.err = f.tree.Read(file.path)
		f.read[file.path] = string(content)
	}
	return f.read[file.path]
}

// resolve follows the links in a path from the repository's root.
func (f *files) resolve(name string) target {
	t := target{named: root + "/" + name}
	for rest := strings.Split(name, "/"); len(rest) > 0; {
		parent := t.path
		if t.path, rest = path.Join(parent, rest[0]), rest[1:]; t.path == ".." || len(t.links) > maxLinks {
			return target{named: t.named, links: t.links}
		}
		if t.File, t.exists = f.near(t.path)[t.path]; !t.Link {
			continue
		}
		to := f.content(t)
		t.links, t.path = append(t.links, t.path), parent
		if inside, ok := strings.CutPrefix(to, root+"/"); ok {
			to, t.path = inside, ""
		} else if path.IsAbs(to) {
			return target{named: t.named, links: t.links}
		}
		rest = append(strings.Split(to, "/"), rest...)
	}
	return t
}

func (f *files) realPath(name string) string {
	if inside, ok := strings.CutPrefix(name, root+"/"); ok {
		return path.Join(root, f.resolve(inside).path)
	}
	return name
}

// match returns the files that a glob names.
func (f *files) match(glob string) (matched []target) {
	folder, _ := doublestar.SplitPattern(glob)
	for _, name := range slices.Sorted(maps.Keys(f.near(folder))) {
		if doublestar.MatchUnvalidated(glob, name) {
			matched = append(matched, f.resolve(name))
		}
	}
	return matched
}
