package testfiles

import (
	"context"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// maxSource is the size of the largest file that is read as the project's code. One that is larger is generated.
const maxSource = 1 << 20

// othersCode matches the dependencies that a project has committed.
var othersCode = []config.Glob{"**/{vendor,node_modules}/**"}

// Shipped reads the wanted files among those of the change that are its own and no tests, and returns a test for the latter.
func Shipped(
	ctx context.Context, trees change.Trees, globs []config.Glob, wanted func(path string) bool,
) (sources map[string][]byte, ships func(path string) bool, _ error) {
	files, err := trees.PR.Files(ctx)
	if err != nil {
		return nil, nil, err
	}
	own := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(path string) bool { return config.MatchAny(othersCode, path) })
	tests, err := Among(ctx, trees, globs, own)
	if err != nil {
		return nil, nil, err
	}
	ships = func(path string) bool {
		_, inTree := files[path]
		return inTree && !tests[path] && !config.MatchAny(othersCode, path)
	}
	sources, err = trees.PR.Read(ctx, slices.DeleteFunc(own, func(path string) bool { return !wanted(path) || tests[path] }), maxSource)
	return sources, ships, err
}
