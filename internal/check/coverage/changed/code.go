package changed

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// codeFile is a file of code on one side.
type codeFile struct {
	*source.File
	edit edit
	// other is the same file on the other side, perhaps by another name, or nil.
	other *codeFile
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
	// kept holds the baseline's units that are still there, perhaps edited.
	kept map[*source.Unit]bool
	// passing holds those of them that are now an error branch.
	passing map[*source.Unit]bool
	// edited gives the changed lines, if any, of each unit that was there before. Any other is new.
	edited map[*source.Unit][]int
	// gone and added hold the functions that only one side has, by the name that calls them.
	gone, added map[string][]*source.Unit
	// spliceRoom bounds how many of their units are compared in their callers' places.
	spliceRoom int
}

func compareCode(edits []edit) (files []File) {
	c := &comparison{
		oldOf: map[*source.Unit]*source.Unit{}, kept: map[*source.Unit]bool{}, passing: map[*source.Unit]bool{},
		edited: map[*source.Unit][]int{}, spliceRoom: 200_000,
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
	reported := map[string]bool{}
	for i, f := range slices.Concat(c.after, c.before) {
		if file := c.fileOf(f, i >= len(c.after)); len(file.Hunks) > 0 {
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

// fileOf gathers the changed lines of a file into hunks.
func (c *comparison) fileOf(f *codeFile, onBaseline bool) File {
	file := File{Path: f.Path, OnBaseline: onBaseline, Content: f.edit.new.content, Source: f.File}
	if onBaseline {
		file.Content = f.edit.old.content
	}
	// Each line of code has an entry, which is nil unless it changed.
	lines := map[int]*Line{}
	for u := range f.Root.Inside() {
		if u.Exempt && (!onBaseline || c.kept[u] || !c.kept[u.Parent] || !u.Parent.PassesError || c.passing[u.Parent]) {
			continue
		}
		for _, number := range u.Lines() {
			if _, listed := lines[number]; !listed {
				lines[number] = nil
			}
		}
		c.note(lines, f, u, onBaseline)
	}
	numbers := slices.Sorted(maps.Keys(lines))
	if !onBaseline && len(numbers) > 0 && lines[numbers[0]] == nil && f.mustLoadAnew() {
		lines[numbers[0]] = &Line{Number: numbers[0], Digest: decide.Digest("renamed from " + f.other.Path)}
	}
	for i, number := range numbers {
		if lines[number] == nil {
			continue
		}
		if i == 0 || lines[numbers[i-1]] == nil {
			file.Hunks = append(file.Hunks, Hunk{})
		}
		last := &file.Hunks[len(file.Hunks)-1]
		last.Lines = append(last.Lines, *lines[number])
	}
	if f.Language.Name == "JavaScript" && inServedFolder(f.Path) {
		addServedTexts(&file)
	}
	return file
}

// note adds the changed lines of one unit.
func (c *comparison) note(lines map[int]*Line, f *codeFile, u *source.Unit, onBaseline bool) {
	numbers, wasThere := c.edited[u]
	// A new file's package clause says nothing that its other lines do not.
	isClause := f.Language.IsGo() && !f.ByLine && u == f.Root.Children[0] && len(u.Tokens) == 2 && f.other == nil
	if onBaseline && c.kept[u] || isClause || wasThere && len(numbers) == 0 {
		return
	}
	if !wasThere {
		numbers = u.Lines()
	}
	whole, tokens := decide.Digest(placeOf(u)+"\n"+u.Text), u.Tokens
	for _, number := range numbers {
		if lines[number] == nil {
			lines[number] = &Line{Number: number}
		}
		line := lines[number]
		for len(tokens) > 0 && tokens[0].Line < number {
			tokens = tokens[1:]
		}
		text := []string{line.Digest, whole}
		for ; len(tokens) > 0 && tokens[0].Line == number; tokens = tokens[1:] {
			text = append(text, tokens[0].Text)
		}
		line.Units, line.Digest = append(line.Units, u), decide.Digest(strings.Join(text, " "))
	}
}

// placeOf names the declarations around a unit, and the start of each other unit around it.
func placeOf(u *source.Unit) (place string) {
	for u = u.Parent; u != nil; u = u.Parent {
		if u.Name != "" {
			place += u.Name + "\n"
		} else {
			place += u.Text[:min(len(u.Text), 200)] + "\n"
		}
	}
	return place
}

// mustLoadAnew reports whether a file was renamed, and something may have loaded it by its old name or will by its new.
func (f *codeFile) mustLoadAnew() bool {
	return f.other != nil && f.other.Path != f.Path && f.Language.LoadsFiles() &&
		(isFoundByName(f.Path) || isFoundByName(f.other.Path) || inServedFolder(f.Path))
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
