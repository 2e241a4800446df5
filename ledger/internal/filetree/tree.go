// Package filetree reads and edits a git tree of which only a part may be at
// hand. A read asks its source once per level of folders, however many paths it
// covers, so that a source that fetches pays few round trips.
package filetree

import (
	"context"
	"fmt"
)

// Source supplies git objects.
type Source interface {
	// Read returns the contents of the objects, in order. A missing object is an
	// error. The caller does not change what it is given.
	Read(ctx context.Context, ids []string) ([][]byte, error)
}

// Tree is an immutable tree of files.
type Tree struct {
	Source Source
	Root   string
	// Fresh holds, by id, the objects that edits made and Source does not have.
	Fresh map[string]Object
}

func (t Tree) hash() Hash { return HashOf(t.Root) }

// Want says whether a walk reads the file or folder at path. later is the number
// of names that follow it in its folder.
type Want func(path string, later int) bool

// Paths wants the given paths and the folders that lead to them.
func Paths(paths ...string) Want {
	wanted := map[string]bool{}
	for _, path := range paths {
		for ; path != "" && !wanted[path]; path, _ = split(path) {
			wanted[path] = true
		}
	}
	return func(path string, _ int) bool { return wanted[path] }
}

// Part is what a walk read.
type Part struct {
	// Files holds contents by path. They must not be changed.
	Files   map[string][]byte
	folders map[string][]child
}

// Names lists a folder that was read, in git's order. The root is "".
func (p Part) Names(dir string) []string {
	var names []string
	for _, c := range p.folders[dir] {
		names = append(names, c.name)
	}
	return names
}

// Walk reads the root and all that is wanted beneath it.
func (t Tree) Walk(ctx context.Context, want Want) (Part, error) {
	part := Part{Files: map[string][]byte{}, folders: map[string][]child{}}
	// Within a level, a child's name is its whole path.
	for level := []child{{id: t.Root, folder: true}}; len(level) > 0; {
		contents, err := t.read(ctx, level)
		if err != nil {
			return Part{}, err
		}
		var next []child
		for i, node := range level {
			if !node.folder {
				part.Files[node.name] = contents[i]
				continue
			}
			children, err := parseFolder(contents[i], t.hash())
			if err != nil {
				return Part{}, fmt.Errorf("%s: %w", node.id, err)
			}
			part.folders[node.name] = children
			for j, c := range children {
				if c.name = join(node.name, c.name); want(c.name, len(children)-1-j) {
					next = append(next, c)
				}
			}
		}
		level = next
	}
	return part, nil
}

func (t Tree) read(ctx context.Context, nodes []child) ([][]byte, error) {
	contents := make([][]byte, len(nodes))
	var ids []string
	var places []int
	for i, node := range nodes {
		if object, ok := t.Fresh[node.id]; ok {
			contents[i] = object.Data
		} else if node.id != t.hash().Empty() {
			ids, places = append(ids, node.id), append(places, i)
		}
	}
	stored, err := t.Source.Read(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		contents[place] = stored[i]
	}
	return contents, nil
}
