// Package dictionary finds the code in and near a change's lines, on both sides, and the values, names and routes that it holds.
// Start at [Read].
package dictionary

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// Bounds on what is read of one side. Files that have not changed are read only for what they declare and use.
const (
	maxFile, maxBytes = 1 << 20, 8 << 20
	maxChangedUnits   = 2000
)

// How far a unit is from the change. One in the same function as another is as much farther as there are lines between them.
const (
	isChanged = 0
	// oneStep leads to the statements around a unit, to a declaration that it names, and from a constant to its uses.
	oneStep = 1
	// toCaller leads from a function to what names it, such as its route.
	toCaller = 8
	// nearLines is how far the same function is read in each direction.
	nearLines = 15
)

// Lines holds, by path, how far the lines near a change are from it. A changed one has 0.
type Lines map[string]map[int]int

// Read returns the dictionary of some changed files, and the lines near them on the change's side. includes says which other files ship.
func Read(ctx context.Context, trees change.Trees, files []changed.File, includes func(path string) bool) (vary.Dictionary, Lines, error) {
	pr, err := contents(ctx, trees.PR, files, includes)
	if err != nil {
		return vary.Dictionary{}, nil, err
	}
	baseline, err := contents(ctx, trees.Baseline, files, includes)
	d, lines := of(files, baseline, pr)
	return d, lines, err
}

// contents reads the changed files, and then as many others in their languages as fit.
func contents(ctx context.Context, tree *change.Tree, files []changed.File, includes func(string) bool) (map[string][]byte, error) {
	entries, err := tree.Files(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	languages := map[string]bool{}
	for _, f := range files {
		paths, languages[source.LanguageOf(f.Path).Name] = append(paths, f.Path), true
	}
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		if l := source.LanguageOf(path); l.IsCode() && languages[l.Name] && includes(path) && !isVendored(path) {
			paths = append(paths, path)
		}
	}
	room := int64(maxBytes)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		if size := entries[path].Size; size <= min(maxFile, room) {
			room -= size
			return false
		}
		return true
	})
	return tree.Read(ctx, paths, maxFile)
}

// side is the code of one side.
type side struct {
	contents map[string][]byte
	parsed   map[string][]located
	// near holds each unit's least distance.
	near map[located]int
	// mentions holds the longer names in each file that has not been parsed, and bodies each function's units by their lines.
	mentions map[string]map[string]bool
	bodies   map[*source.Unit][]located
}

func newSide(contents map[string][]byte) *side {
	return &side{
		contents: contents, parsed: map[string][]located{}, near: map[located]int{},
		mentions: map[string]map[string]bool{}, bodies: map[*source.Unit][]located{},
	}
}

type located struct {
	*source.Unit
	path string
}

func (u located) line() int { return u.Tokens[0].Line }

func (s *side) units(path string) []located {
	if all, known := s.parsed[path]; known || !source.IsText(s.contents[path]) {
		return all
	}
	all := []located{}
	for u := range source.Parse(path, s.contents[path]).Root.Inside() {
		for _, part := range ungrouped(u) {
			all = append(all, located{part, path})
		}
	}
	s.parsed[path] = all
	return all
}

// ungrouped gives each line of one of Go's groups of constants or variables a unit of its own.
func ungrouped(u *source.Unit) (parts []*source.Unit) {
	if !u.Outer() || len(u.Children) > 0 || !strings.HasPrefix(u.Text, "const ( ") && !strings.HasPrefix(u.Text, "var ( ") {
		return []*source.Unit{u}
	}
	for i, t := range u.Tokens[2:] {
		if i == 0 || t.Line != u.Tokens[i+1].Line {
			parts = append(parts, &source.Unit{Kind: u.Kind, Name: t.Text, Parent: u.Parent})
		}
		last := parts[len(parts)-1]
		last.Tokens, last.Text = append(last.Tokens, t), strings.TrimSpace(last.Text+" "+t.Text)
	}
	return parts
}

func of(files []changed.File, baseline, pr map[string][]byte) (vary.Dictionary, Lines) {
	was, now := newSide(baseline), newSide(pr)
	for _, f := range files {
		if f.OnBaseline {
			was.markLines(f)
		} else {
			now.markLines(f)
		}
		// The hunks leave out the baseline's version of an edited line.
		was.markMissing(f.Path, now)
		now.markMissing(f.Path, was)
	}
	was.spread()
	now.spread()
	lines := Lines{}
	for u, distance := range now.near {
		if lines[u.path] == nil {
			lines[u.path] = map[int]int{}
		}
		for _, line := range u.Lines() {
			if other, known := lines[u.path][line]; !known || distance < other {
				lines[u.path][line] = distance
			}
		}
	}
	return gather(was, now), lines
}

func (s *side) mark(u located, distance int) {
	if other, known := s.near[u]; (!known || distance < other) && (distance > isChanged || len(s.near) < maxChangedUnits) {
		s.near[u] = distance
	}
}

func (s *side) markLines(f changed.File) {
	lines := map[int]bool{}
	for _, h := range f.Hunks {
		for _, line := range h.Lines {
			lines[line.Number] = true
		}
	}
	for _, u := range s.units(f.Path) {
		if slices.ContainsFunc(u.Lines(), func(line int) bool { return lines[line] }) {
			s.mark(u, isChanged)
		}
	}
}

// markMissing marks the units that the other side's file has fewer of, and the places of those that it has more of.
func (s *side) markMissing(path string, other *side) {
	surplus := map[string]int{}
	for _, u := range other.units(path) {
		surplus[placed(u.Unit)]--
	}
	own := s.units(path)
	for _, u := range own {
		surplus[placed(u.Unit)]++
	}
	lostFrom := map[string]bool{}
	for _, u := range other.units(path) {
		if surplus[placed(u.Unit)] < 0 && u.Previous != nil {
			lostFrom[placed(u.Previous)] = true
		}
	}
	for _, u := range own {
		if surplus[placed(u.Unit)] > 0 {
			s.mark(u, isChanged)
		} else if lostFrom[placed(u.Unit)] && !u.Outer() {
			s.mark(u, oneStep)
		}
	}
}

// placed tells a unit from one of the same text in another function.
func placed(u *source.Unit) string { return functionOf(u).Name + "\n" + u.Text }

// functionOf returns the outermost function or statement that a unit is, or is in.
func functionOf(u *source.Unit) *source.Unit {
	for !u.Outer() {
		u = u.Parent
	}
	return u
}

// spread marks what is near the changed units.
func (s *side) spread() {
	declared := map[string]int{}
	for u := range s.near {
		if f := functionOf(u.Unit); len(f.Children) == 0 || !holdsCode(f) {
			declared[nameOf(f)] = oneStep
		} else {
			declared[nameOf(f)] = toCaller
		}
	}
	s.markNaming(declared, func(u located) []string {
		own := nameOf(u.Unit)
		return slices.DeleteFunc(identifiers(u.Unit), func(name string) bool { return name == own })
	})
	for u, distance := range maps.Clone(s.near) {
		s.markAround(u, distance)
	}
	// Twice, as one constant may be made from another.
	for range 2 {
		named := map[string]int{}
		for u, distance := range s.near {
			for _, name := range identifiers(u.Unit) {
				if other, known := named[name]; !known || distance+oneStep < other {
					named[name] = distance + oneStep
				}
			}
		}
		s.markNaming(named, func(u located) []string {
			if f := functionOf(u.Unit); !holdsCode(f) {
				return []string{nameOf(f)}
			}
			return nil
		})
	}
}

func holdsCode(u *source.Unit) bool { return u.Kind == source.Function || len(u.Children) > 0 }

// markNaming marks the units for which names returns one of the wanted names, at that name's distance.
func (s *side) markNaming(wanted map[string]int, names func(located) []string) {
	delete(wanted, "")
	for path := range s.contents {
		if s.parsed[path] == nil && !s.mentionsAny(path, wanted) {
			continue
		}
		for _, u := range s.units(path) {
			for _, name := range names(u) {
				if distance, found := wanted[name]; found {
					s.mark(u, distance)
				}
			}
		}
	}
}

// mentionsAny passes over short names in lower case, which most files have.
func (s *side) mentionsAny(path string, wanted map[string]int) bool {
	if s.mentions[path] == nil {
		s.mentions[path] = map[string]bool{}
		endsName := func(r rune) bool { return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		for name := range strings.FieldsFuncSeq(string(s.contents[path]), endsName) {
			if len(name) > 3 || name == strings.ToUpper(name) {
				s.mentions[path][name] = true
			}
		}
	}
	for name := range s.mentions[path] {
		if _, found := wanted[name]; found {
			return true
		}
	}
	return false
}

func (s *side) bodyAround(u located) []located {
	function := functionOf(u.Unit)
	if _, known := s.bodies[function]; !known {
		var body []located
		for inner := range function.Inside() {
			body = append(body, located{inner, u.path})
		}
		slices.SortFunc(body, func(a, b located) int { return a.line() - b.line() })
		s.bodies[function] = body
	}
	return s.bodies[function]
}

func (s *side) markAround(u located, distance int) {
	for parent := u.Parent; parent.Parent != nil; parent = parent.Parent {
		s.mark(located{parent, u.path}, distance+oneStep)
	}
	body := s.bodyAround(u)
	first, _ := slices.BinarySearchFunc(body, u.line()-nearLines, func(other located, line int) int { return other.line() - line })
	for _, other := range body[first:] {
		apart := max(other.line()-u.line(), u.line()-other.line())
		if apart > nearLines {
			break
		}
		s.mark(other, distance+oneStep+apart)
	}
}
