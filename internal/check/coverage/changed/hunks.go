package changed

import (
	"maps"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// fileOf gathers the changed lines of a file into hunks.
func (c *comparison) fileOf(f *codeFile, onBaseline bool) File {
	file := File{Path: f.Path, OnBaseline: onBaseline, Content: f.edit.new.content, Source: f.File, Drops: f.drops}
	file.Edits = map[*source.Unit][]Replacement{}
	if onBaseline {
		file.Content = f.edit.old.content
	}
	// Each line of code has an entry, which is nil unless it changed.
	lines := map[int]*Line{}
	for u := range f.Root.Inside() {
		// Taking from an error branch counts if what is left of the branch is no longer one.
		breaksBranch := onBaseline && !c.kept[u] && u.Parent.PassesError && c.kept[u.Parent] && !c.passing[u.Parent]
		if u.Exempt && !breaksBranch {
			continue
		}
		for _, number := range u.Lines() {
			if _, listed := lines[number]; !listed {
				lines[number] = nil
			}
		}
		c.note(lines, f, u, onBaseline)
		if edits := c.replaced[u]; edits != nil {
			file.Edits[u] = edits
		}
	}
	numbers := slices.Sorted(maps.Keys(lines))
	if !onBaseline && len(numbers) > 0 && lines[numbers[0]] == nil && f.origin() != "" {
		lines[numbers[0]] = &Line{Number: numbers[0], Digest: decide.Digest("renamed from " + f.origin())}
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

// origin returns the path that a file, or some of its code, had before, if it has to load to show that it is still found. Else it is "".
func (f *codeFile) origin() string {
	if f.other != nil && f.other.Path != f.Path && f.Language.LoadsFiles() &&
		(f.Language.IsScripted() || isFoundByName(f.Path) || isFoundByName(f.other.Path) || inServedFolder(f.Path)) {
		return f.other.Path
	}
	return f.receivedFrom
}
