package changed

import (
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// declaration is a unit with a name, which may move.
type declaration struct {
	*source.Unit
	file *codeFile
	// home is the same for the declarations of one file on both sides.
	home    string
	matched bool
}

type declarationPair struct{ old, new *declaration }

func declarationsOf(files []*codeFile, home func(*codeFile) string) (all []*declaration) {
	for _, f := range files {
		for u := range f.Root.Inside() {
			if u.Name != "" {
				all = append(all, &declaration{Unit: u, file: f, home: home(f)})
			}
		}
	}
	return all
}

// matchDeclarations pairs those of the two sides: by name in one file, then by text anywhere, then by likeness.
func (c *comparison) matchDeclarations() (pairs []declarationPair) {
	before := declarationsOf(c.before, func(f *codeFile) string { return "old " + f.Path })
	after := declarationsOf(c.after, func(f *codeFile) string {
		if f.other != nil {
			return "old " + f.other.Path
		}
		return "new " + f.Path
	})
	match := func(was, is *declaration) {
		was.matched, is.matched, c.oldOf[is.Unit] = true, true, was.Unit
		pairs = append(pairs, declarationPair{was, is})
	}
	left := func(all []*declaration, elsewhere bool) []*declaration {
		return slices.DeleteFunc(slices.Clone(all), func(d *declaration) bool { return d.matched || elsewhere && d.file.build() == "" })
	}
	named := func(d *declaration) string { return d.home + "\n" + placeOf(d.Unit) + d.Name }
	// Of several with one name, order decides which counts, unless they are overloads and one has come or gone.
	surplus := map[string]int{}
	for _, d := range after {
		surplus[named(d)]++
	}
	for _, d := range before {
		surplus[named(d)]--
	}
	pairByKey(before, after, func(d *declaration) string {
		if surplus[named(d)] != 0 {
			return named(d) + d.Text
		}
		return named(d)
	}, match)
	pairByKey(left(before, false), left(after, false), named, match)
	pairByKey(left(before, true), left(after, true), func(d *declaration) string { return d.file.build() + textOf(d.Unit) }, match)
	features := func(d *declaration) []string { return featuresOf(d.file, d.Unit, d.Name) }
	gone, added := left(before, true), left(after, true)
	for _, p := range pairAlike(mapped(gone, features), mapped(added, features)) {
		match(gone[p.old], added[p.new])
	}
	c.gone, c.added = functionsByCall(left(before, true)), functionsByCall(left(after, true))
	return pairs
}

// pairByKey pairs the items that have the same key, in their order.
func pairByKey[T any](before, after []T, key func(T) string, match func(was, is T)) {
	waiting := map[string][]T{}
	for _, item := range before {
		k := key(item)
		waiting[k] = append(waiting[k], item)
	}
	for _, item := range after {
		if k := key(item); len(waiting[k]) > 0 {
			match(waiting[k][0], item)
			waiting[k] = waiting[k][1:]
		}
	}
}

// textOf stands for a unit and all that is in it.
func textOf(u *source.Unit) string {
	return decide.Digest(u.Text + "\n" + strings.Join(mapped(u.Children, textOf), ""))
}

func featuresOf(f *codeFile, u *source.Unit, name string) []string {
	features := []string{f.build() + " named " + name}
	for inner := range u.Inside() {
		if !inner.Exempt && !inner.PassesError {
			features = append(features, f.build()+"\n"+inner.Text)
		}
	}
	return features
}

func functionsByCall(declarations []*declaration) map[string][]*source.Unit {
	functions := map[string][]*source.Unit{}
	for _, d := range declarations {
		if call := d.Name[strings.LastIndex(d.Name, ".")+1:]; d.Kind == source.Function && !d.file.Excluded {
			functions[call] = append(functions[call], d.Unit)
		}
	}
	return functions
}

func (c *comparison) compareDeclarations(was, is *declaration) {
	atTop := was.Parent == was.file.Root && is.Parent == is.file.Root
	c.keep(was.Unit, is.Unit, !atTop && c.oldOf[is.Parent] != was.Parent || is.Registers && !loadedTogether(was, is))
	c.compareBodies(was.Unit, is.Unit)
}

// loadedTogether reports whether whatever loaded one declaration loads the other.
func loadedTogether(was, is *declaration) bool {
	if is.file.Language.IsGo() {
		return path.Dir(was.file.Path) == path.Dir(is.file.Path)
	}
	return was.home == is.home
}
