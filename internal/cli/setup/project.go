package setup

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/base/textfile"
)

// project is a repository's files, as git lists them.
type project struct {
	files fs.FS
	paths []string
}

// first returns the first of the names that exists, or "".
func (p project) first(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(p.paths, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// matching returns the paths that match a regular expression, apart from other people's code and test data.
func (p project) matching(pattern string) []string {
	wanted, foreign := regexp.MustCompile(pattern), regexp.MustCompile(`(^|/)(vendor|node_modules|testdata|\.?venv)/`)
	return slices.DeleteFunc(slices.Clone(p.paths), func(name string) bool {
		return !wanted.MatchString(name) || foreign.MatchString(name)
	})
}

// read returns "" for what is missing, or too large to be source.
func (p project) read(name string) string {
	if info, err := fs.Stat(p.files, name); err != nil || !info.Mode().IsRegular() || info.Size() > 256<<10 {
		return ""
	}
	text, _ := fs.ReadFile(p.files, name)
	return strings.ReplaceAll(textfile.Decode(text), "\r\n", "\n")
}

var (
	sourceFile = lazyregexp.New(`\.(go|[cm]?[jt]s|py|rb|rs|java|kt)$`)
	notOwnCode = lazyregexp.New(`(^|/)(vendor|node_modules|testdata|tests?|\.?venv|examples?|tools|scripts)/` +
		`|_test\.go$|\.(test|spec)\.`)
)

// sources returns the first few hundred files of the project's own code, the shallowest first.
func (p project) sources() []string {
	own := slices.DeleteFunc(slices.Clone(p.paths), func(name string) bool {
		return !sourceFile.MatchString(name) || notOwnCode.MatchString(name)
	})
	slices.SortStableFunc(own, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return own[:min(len(own), 500)]
}

// code returns the text of the project's own files with any of the extensions.
func (p project) code(extensions ...string) string {
	var code strings.Builder
	for _, name := range p.sources() {
		if len(extensions) == 0 || slices.Contains(extensions, path.Ext(name)) {
			code.WriteString(p.read(name))
		}
	}
	return code.String()
}
