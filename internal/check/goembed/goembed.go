// Package goembed finds the files that Go code embeds.
package goembed

import (
	"path"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var (
	directive = lazyregexp.New(`//go:embed\s(.*)`)
	argument  = lazyregexp.New("\"[^\"]*\"|`[^`]*`|\\S+")
)

// Patterns lists those of a Go file's directives, and of any text in it that looks like one.
func Patterns(source []byte) (patterns []string) {
	for _, line := range directive.FindAllStringSubmatch(string(source), -1) {
		for _, quoted := range argument.FindAllString(line[1], -1) {
			patterns = append(patterns, strings.TrimPrefix(strings.Trim(quoted, "\"`"), "all:"))
		}
	}
	return patterns
}

// Match reports whether one of a package's patterns names a file, or a folder that holds it. The file's path is from the package's folder.
func Match(patterns []string, file string) bool {
	for ; file != path.Dir(file); file = path.Dir(file) {
		for _, pattern := range patterns {
			if matched, _ := path.Match(pattern, file); matched {
				return true
			}
		}
	}
	return false
}
