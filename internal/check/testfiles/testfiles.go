// Package testfiles tells the files that only tests use from those that ship. Start at [Changed]. A file that might ship does.
package testfiles

import (
	"context"
	"path"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Changed returns the set of changed paths that are test files: those that match globs, the files of a Go package that
// only tests import, and go.mod and go.sum if the modules that ship are the same. With no globs, there are none.
// A file that shipped Go, Python or JavaScript imports, or that Go embeds, is no test file, whatever it matches.
func Changed(ctx context.Context, trees change.Trees, globs []config.Glob) (map[string]bool, error) {
	if len(globs) == 0 {
		return map[string]bool{}, nil
	}
	paths, err := trees.Changed(ctx)
	if err != nil {
		return nil, err
	}
	return Among(ctx, trees, globs, paths)
}

// Among is [Changed] for any paths, changed or not.
func Among(ctx context.Context, trees change.Trees, globs []config.Glob, paths []string) (_ map[string]bool, err error) {
	found := map[string]bool{}
	pr, baseline := newSource(trees.PR, globs), newSource(trees.Baseline, globs)
	for _, file := range paths {
		var isTest bool
		switch name := path.Base(file); {
		case strings.HasSuffix(name, "_test.go") && config.MatchAny(globs, file):
			isTest = true
		case name == "go.mod" || name == "go.sum":
			isTest, err = isTestModuleFile(ctx, pr, baseline, file)
		default:
			if isTest, err = pr.onlyTestsUse(ctx, file); isTest && err == nil {
				isTest, err = baseline.onlyTestsUse(ctx, file)
			}
		}
		if err != nil {
			return nil, err
		}
		if isTest {
			found[file] = true
		}
	}
	return found, nil
}

// source is one side's files. Its Go code is read when a path first needs that.
type source struct {
	tree  *change.Tree
	globs []config.Glob
	code  *goCode
	// embeds holds, by folder, the patterns that its Go files embed. goFiles lists those files.
	embeds, goFiles map[string][]string
	// imported holds the scripts that match a glob and yet ship. It is nil until a path needs it.
	imported map[string]bool
}

func newSource(tree *change.Tree, globs []config.Glob) *source {
	return &source{tree: tree, globs: globs, embeds: map[string][]string{}}
}

// onlyTestsUse reports whether nothing that ships on this side uses a file, which holds too if the side lacks it.
func (s *source) onlyTestsUse(ctx context.Context, file string) (bool, error) {
	files, err := s.tree.Files(ctx)
	if _, exists := files[file]; err != nil || !exists {
		return true, err
	}
	matches := config.MatchAny(s.globs, file)
	if !strings.HasSuffix(file, ".go") {
		if !matches {
			return false, nil
		}
		if isScript(file) {
			if imported, err := s.shipsImported(ctx, file); imported || err != nil {
				return false, err
			}
		}
		embedded, err := s.shipsEmbedded(ctx, file)
		return !embedded, err
	}
	code, err := s.goCode(ctx)
	if err != nil {
		return false, err
	}
	dir := path.Dir(file)
	switch p := code.packages[dir]; {
	case p == nil: // vendored
		return false, nil
	case p.module == nil: // with no import paths to follow, the globs are all that is known
		return matches, nil
	default:
		return !code.shipped[p] && (matches || p.hasCode), nil
	}
}
