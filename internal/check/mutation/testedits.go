package mutation

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// maxFile is the size of the largest file that is read from the baseline.
const maxFile = 8 << 20

// testEdits is what a change does to the team's tests.
type testEdits struct {
	globs []config.Glob
	// touched lists the files that it adds, edits or removes.
	touched []string
	// old holds them as the baseline has them, or nil for one that it lacks. lost are their lines that no longer run as they did.
	old  map[string][]byte
	lost []testLine
}

// testLine is what one statement of a test has on one line.
type testLine struct {
	path   string
	number int
	unit   *source.Unit
	tokens []source.Token
	// key is the same for the same text in the same test and the same branch.
	key string
}

func (c Check) readTestEdits(ctx context.Context, e *check.Eval) (t testEdits, _ error) {
	given := e.Given
	t.globs = c.Tests
	includes := c.Scope.Includes()
	edited := slices.Sorted(maps.Keys(given.Edited))
	if !slices.ContainsFunc(edited, probe.Measures) {
		return t, nil
	}
	files, err := e.ChangedTests(ctx, t.globs)
	if err != nil {
		return t, err
	}
	for _, file := range edited {
		if (config.MatchAny(t.globs, file) || files[file] && probe.Measures(file)) && includes(file) {
			t.touched = append(t.touched, file)
		}
	}
	// The modules that old settings name may not have been fetched.
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(file string) bool {
		return !includes(file) || path.Base(file) == "go.mod" || path.Base(file) == "go.sum"
	})
	if t.old, err = given.Trees.Baseline.Read(ctx, paths, maxFile); err != nil {
		return t, err
	}
	now, err := given.Trees.PR.Read(ctx, paths, maxFile)
	t.lost = lostLines(t.old, now)
	for file := range now {
		if _, existed := t.old[file]; !existed {
			t.old[file] = nil
		}
	}
	return t, err
}

// lostLines returns the lines of the old files that the new ones lack, or have in another test or branch, or after a new way out.
func lostLines(old, now map[string][]byte) (lost []testLine) {
	left := map[string]int{}
	for _, line := range linesOf(now) {
		left[line.key]++
	}
	for _, line := range linesOf(old) {
		if left[line.key]--; left[line.key] < 0 {
			lost = append(lost, line)
		}
	}
	return lost
}

func linesOf(files map[string][]byte) (lines []testLine) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if probe.Measures(file) {
			lines = appendLines(lines, file, source.Parse(file, files[file]).Root, "")
		}
	}
	return lines
}

// appendLines adds those of the units inside another. place stands for all that decides whether they run.
func appendLines(lines []testLine, file string, parent *source.Unit, place string) []testLine {
	for _, u := range parent.Children {
		head := ""
		for tokens := u.Tokens; len(tokens) > 0 && !u.IsImport(); {
			number := tokens[0].Line
			end := slices.IndexFunc(tokens, func(t source.Token) bool { return t.Line != number })
			if end < 0 {
				end = len(tokens)
			}
			words := slices.DeleteFunc(slices.Clone(tokens[:end]), source.Token.IsPunctuation)
			line := testLine{path: file, number: number, unit: u, tokens: words}
			if tokens = tokens[end:]; len(line.tokens) == 0 {
				continue
			}
			text := source.Part(line.tokens).Text()
			line.key, head = place+text, cmp.Or(head, text)
			lines = append(lines, line)
		}
		lines = appendLines(lines, file, u, place+head+"\n")
		if leaves(u) {
			place += head + "\n"
		}
	}
	return lines
}

// leaves reports whether a statement may end its test without failing it.
func leaves(u *source.Unit) bool {
	if word, _, _ := strings.Cut(u.Text, " "); word == "return" || word == "continue" {
		return true
	}
	return u.Kind != source.Function && u.Kind != source.Container && slices.ContainsFunc(u.Children, leaves)
}

// test returns the name of the function that a line is in, if that is a Go or a Python test.
func (l testLine) test() string {
	for u := l.unit; u != nil; u = u.Parent {
		isGo := strings.HasSuffix(l.path, "_test.go") && strings.HasPrefix(u.Name, "Test") && u.Name != "TestMain"
		isFixture := slices.ContainsFunc(u.Decorators(), func(p source.Part) bool { return strings.HasSuffix(p.Name(), "fixture") })
		isPython := l.runner() == probe.Pytest && strings.HasPrefix(u.Name, "test") && !isFixture
		if u.Kind == source.Function && (isGo || isPython) {
			return u.Name
		}
	}
	return ""
}

// runner is the one whose tests are in the line's language.
func (l testLine) runner() probe.Runner {
	switch path.Ext(l.path) {
	case ".go":
		return probe.GoTest
	case ".py":
		return probe.Pytest
	}
	return probe.NodeTest
}

// mayBeIn is false if a line is surely no part of a test.
func (l testLine) mayBeIn(t probe.Test) bool {
	name := l.test()
	switch {
	case t.Path == "":
		return true
	case t.Runner != l.runner():
		return false
	case name == "" && t.Runner != probe.NodeTest:
		return true
	case t.Runner == probe.NodeTest:
		return t.Path == l.path || !strings.Contains(path.Base(l.path), "test") && !strings.Contains(path.Base(l.path), "spec")
	}
	return (t.Path == l.path || t.Path == path.Dir(l.path)) && (t.Name == "" || t.Name == name || strings.HasSuffix(t.Name, "::"+name))
}
