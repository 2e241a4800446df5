package changed

import (
	"path"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// codeFile is a file of code on one side.
type codeFile struct {
	*source.File
	edit edit
	// other is the same file on the other side, perhaps by another name, or nil.
	other *codeFile
	// receivedFrom is a file from which a declaration has moved here, or "".
	receivedFrom string
	// drops are found on the baseline's side.
	drops []Drop
	// names holds what its root and its functions bind, once that is asked.
	names map[*source.Unit]map[string]*source.Unit
}

// build is the same for files between which code can move and mean the same. It is "" if there are none such.
func (f *codeFile) build() string {
	if !f.Language.IsCode() || isMigration(f.Path) {
		return ""
	}
	if inServedFolder(f.Path) {
		return f.Language.Name + f.Constraint + " served"
	}
	return f.Language.Name + f.Constraint
}

// comparison matches the units of all the changed code with those of the baseline.
type comparison struct {
	before, after []*codeFile
	// oldOf gives the baseline's file or declaration for one of the change's.
	oldOf map[*source.Unit]*source.Unit
	// files gives the file for each root.
	files map[*source.Unit]*codeFile
	// versions lists the units that both sides have.
	versions []unitPair
	// kept holds the baseline's units that are still there, perhaps edited.
	kept map[*source.Unit]bool
	// passing holds those of them that are now an error branch.
	passing map[*source.Unit]bool
	// edited gives the changed lines, if any, of each unit that was there before. Any other is new.
	edited map[*source.Unit][]int
	// replaced gives the edits of each unit that is in its old place, with other text.
	replaced map[*source.Unit][]Replacement
	// gone and added hold the functions that only one side has, by the name that calls them.
	gone, added map[string][]*source.Unit
	// spliceRoom bounds how many of their units are compared in their callers' places.
	spliceRoom int
}

type unitPair struct{ was, is *source.Unit }

func compareCode(edits []edit) (files []File) {
	c := &comparison{
		oldOf: map[*source.Unit]*source.Unit{}, kept: map[*source.Unit]bool{}, passing: map[*source.Unit]bool{},
		edited: map[*source.Unit][]int{}, files: map[*source.Unit]*codeFile{}, spliceRoom: 200_000,
		replaced: map[*source.Unit][]Replacement{},
	}
	for _, e := range edits {
		c.parse(e)
	}
	c.findRenames()
	declarations := c.matchDeclarations()
	for _, f := range c.after {
		if f.other != nil {
			c.oldOf[f.Root] = f.other.Root
			c.compareBodies(f.other.Root, f.Root)
		}
	}
	for _, d := range declarations {
		c.compareDeclarations(d.old, d.new)
	}
	c.markReceivers(declarations)
	c.markLostNames()
	c.findDrops()
	reported := map[string]bool{}
	for i, f := range slices.Concat(c.after, c.before) {
		if file := c.fileOf(f, i >= len(c.after)); len(file.Hunks)+len(file.Drops) > 0 {
			file.Digest, reported[f.Path] = f.edit.digest(), true
			files = append(files, file)
		}
	}
	for _, e := range edits {
		// No run on an empty database shows what a migration's going does to one that has had it.
		if !reported[e.path] && !source.LanguageOf(e.path).IsCode() || isMigration(e.path) && !e.new.exists() {
			files = append(files, e.opaque())
		}
	}
	return files
}

func (c *comparison) parse(e edit) {
	before, after := source.Parse(e.path, e.old.content), source.Parse(e.path, e.new.content)
	if e.old.exists() && e.new.exists() && (before.ByLine != after.ByLine) {
		before, after = source.ParseLines(e.path, e.old.content), source.ParseLines(e.path, e.new.content)
	}
	was, is := &codeFile{File: before, edit: e}, &codeFile{File: after, edit: e}
	c.files[before.Root], c.files[after.Root] = was, is
	if e.old.exists() {
		c.before = append(c.before, was)
	}
	if e.new.exists() {
		c.after = append(c.after, is)
	}
	if e.old.exists() && e.new.exists() && before.Excluded == after.Excluded {
		was.other, is.other = is, was
	}
}

// findRenames pairs the files that are gone with new ones: first those that are the same, and then those that are alike.
func (c *comparison) findRenames() {
	unpaired := func(files []*codeFile) []*codeFile {
		return slices.DeleteFunc(slices.Clone(files), func(f *codeFile) bool { return f.other != nil || f.build() == "" })
	}
	same := func(f *codeFile) string { return f.build() + textOf(f.Root) }
	for _, key := range []func(*codeFile) string{func(f *codeFile) string { return path.Base(f.Path) + same(f) }, same} {
		pairByKey(unpaired(c.before), unpaired(c.after), key, func(was, is *codeFile) { was.other, is.other = is, was })
	}
	features := func(f *codeFile) []string { return featuresOf(f, f.Root, path.Base(f.Path)) }
	gone, added := unpaired(c.before), unpaired(c.after)
	for _, p := range pairAlike(mapped(gone, features), mapped(added, features)) {
		gone[p.old].other, added[p.new].other = added[p.new], gone[p.old]
	}
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
