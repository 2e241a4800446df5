package mutation

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// editedFile is a changed file with what the baseline has in its place.
type editedFile struct {
	changed.File
	old *source.File
	// before and after count each name in it.
	before, after map[string]int
	// kept holds the numbers of the lines whose text the old file has too.
	kept map[int]bool
}

func newEditedFile(f changed.File, old []byte) editedFile {
	e := editedFile{File: f, old: source.Parse(f.Path, old), kept: keptLines(string(old), string(f.Content))}
	e.before, e.after = countNames(e.old), countNames(f.Source)
	return e
}

func keptLines(old, now string) map[int]bool {
	had, kept := map[string]bool{}, map[int]bool{}
	for line := range strings.Lines(old) {
		had[strings.TrimSpace(line)] = true
	}
	for i, line := range strings.Split(now, "\n") {
		kept[i+1] = had[strings.TrimSpace(line)]
	}
	return kept
}

func countNames(f *source.File) map[string]int {
	counts := map[string]int{}
	for u := range f.Root.Inside() {
		for _, name := range source.Words(u.Tokens) {
			counts[name]++
		}
	}
	return counts
}

// renaming is a name that gives way to another.
type renaming struct{ old, new string }

// renamingIn returns what a replacement renames, if it is of one name, which the file then lacks, by one that it lacked.
func (f editedFile) renamingIn(u *source.Unit, r changed.Replacement) (_ renaming, found bool) {
	old, now := source.Words(r.Old), source.Words(u.Tokens[r.From:r.To])
	if len(r.Old) != 1 || r.To-r.From != 1 || old == nil || now == nil {
		return renaming{}, false
	}
	return renaming{old[0], now[0]}, f.after[old[0]] == 0 && f.before[now[0]] == 0
}

// renamings lists those that a change makes where the name is declared. Any other could be a switch to something else.
func renamings(files []editedFile) map[renaming]bool {
	found := map[renaming]bool{}
	for _, f := range files {
		for u, edits := range f.Edits {
			for _, r := range edits {
				if renamed, ok := f.renamingIn(u, r); ok && declares(u, r.From) {
					found[renamed] = true
				}
			}
		}
	}
	return found
}

// declares reports whether a token is the name of a function, a variable or a constant, where that is declared.
func declares(u *source.Unit, token int) bool {
	is := func(i int, texts ...string) bool {
		return 0 <= i && i < len(u.Tokens) && slices.Contains(texts, u.Tokens[i].Text)
	}
	isMethod := u.Kind == source.Function && u.Name != "" && is(token+1, "(") && (token == 0 || is(token-1, ")", "async"))
	isFirst := token == 0 || u.Kind == source.Declaration && is(0, "const", "var") && is(token-1, "(", ";")
	return isMethod || is(token-1, "func", "def", "function", "const", "let", "var") || is(token+1, ":=") || isFirst && is(token+1, "=")
}

// onlyRenames reports whether all of a unit's edits follow renamings, so that it does what it did.
func (f editedFile) onlyRenames(u *source.Unit, known map[renaming]bool) bool {
	return len(f.Edits[u]) > 0 && !slices.ContainsFunc(f.Edits[u], func(r changed.Replacement) bool {
		renamed, found := f.renamingIn(u, r)
		return !found || !known[renamed]
	})
}

// onlyMoves reports whether a unit's edits take away names that the file as a whole has as often as before.
func (f editedFile) onlyMoves(u *source.Unit) bool {
	var names []string
	for _, r := range f.Edits[u] {
		names = append(names, source.Words(r.Old)...)
	}
	return names != nil && !slices.ContainsFunc(names, func(name string) bool { return f.before[name] != f.after[name] })
}

// swapsNames reports whether a unit's one edit puts values that the file had in the place of others that it still has.
func (f editedFile) swapsNames(u *source.Unit) bool {
	if len(f.Edits[u]) != 1 {
		return false
	}
	r := f.Edits[u][0]
	added := u.Tokens[r.From:r.To]
	old, now := source.Words(r.Old), source.Words(added)
	return old != nil && now != nil && !slices.ContainsFunc(slices.Concat(r.Old, added), source.Token.IsPunctuation) &&
		!slices.ContainsFunc(old, func(name string) bool { return f.after[name] == 0 || isKeyword(name) }) &&
		!slices.ContainsFunc(now, func(name string) bool { return f.before[name] == 0 || isKeyword(name) })
}

func isKeyword(name string) bool {
	return slices.Contains(strings.Fields("const let var if elif else return for while of in range any"), name)
}
