package filetree

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Edit returns the tree with the given files written. Empty content removes a
// file, and a folder goes with its last file.
func (t Tree) Edit(ctx context.Context, files map[string][]byte) (Tree, error) {
	paths := slices.Sorted(maps.Keys(files))
	onTheWay := Paths(paths...)
	old, err := t.Walk(ctx, func(path string, later int) bool {
		_, replaced := files[path]
		return !replaced && onTheWay(path, later)
	})
	if err != nil {
		return Tree{}, err
	}
	e := editor{hash: t.hash(), old: old, files: files, fresh: map[string]Object{}}
	maps.Copy(e.fresh, t.Fresh)
	return Tree{Source: t.Source, Root: e.rewrite("", paths), Fresh: e.fresh}, nil
}

type editor struct {
	hash  Hash
	old   Part
	files map[string][]byte
	fresh map[string]Object
}

// rewrite returns the new id of the folder dir. paths are relative to it.
func (e editor) rewrite(dir string, paths []string) string {
	children := map[string]child{}
	for _, c := range e.old.folders[dir] {
		children[c.name] = c
	}
	beneath := map[string][]string{}
	for _, path := range paths {
		if name, rest, nested := strings.Cut(path, "/"); nested {
			beneath[name] = append(beneath[name], rest)
		} else if content := e.files[join(dir, name)]; len(content) > 0 {
			children[name] = child{name: name, id: e.keep(Object{TypeBlob, content})}
		} else {
			delete(children, name)
		}
	}
	for name, rest := range beneath {
		if id := e.rewrite(join(dir, name), rest); id != e.hash.Empty() {
			children[name] = child{name: name, id: id, folder: true}
		} else {
			delete(children, name)
		}
	}
	return e.keep(encodeFolder(slices.Collect(maps.Values(children))))
}

func (e editor) keep(object Object) string {
	id := e.hash.ID(object)
	e.fresh[id] = object
	return id
}

// Diff lists, in order, the paths of the files that differ between two trees.
func Diff(ctx context.Context, a, b Tree) ([]string, error) {
	paths, err := diffFolders(ctx, [2]Tree{a, b}, "", [2]string{a.Root, b.Root})
	slices.Sort(paths)
	return paths, err
}

func diffFolders(ctx context.Context, trees [2]Tree, dir string, ids [2]string) ([]string, error) {
	if ids[0] == ids[1] {
		return nil, nil
	}
	type key struct {
		name   string
		folder bool
	}
	pairs := map[key][2]string{}
	for side, tree := range trees {
		contents, err := tree.read(ctx, []child{{id: ids[side]}})
		if err != nil {
			return nil, err
		}
		children, err := parseFolder(contents[0], tree.hash())
		if err != nil {
			return nil, err
		}
		for _, c := range children {
			pair, ok := pairs[key{c.name, c.folder}]
			if !ok {
				pair = [2]string{tree.hash().Empty(), tree.hash().Empty()}
			}
			pair[side] = c.id
			pairs[key{c.name, c.folder}] = pair
		}
	}
	var paths []string
	for k, pair := range pairs {
		if k.folder {
			beneath, err := diffFolders(ctx, trees, join(dir, k.name), pair)
			if err != nil {
				return nil, err
			}
			paths = append(paths, beneath...)
		} else if pair[0] != pair[1] {
			paths = append(paths, join(dir, k.name))
		}
	}
	return paths, nil
}
