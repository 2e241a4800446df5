package testfiles

import (
	"context"
	"path"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/goembed"
)

// shipsEmbedded reports whether a Go package that ships embeds a file. Only one in a folder above the file can.
func (s *source) shipsEmbedded(ctx context.Context, file string) (bool, error) {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		patterns, err := s.embedsOf(ctx, dir)
		if err != nil {
			return false, err
		}
		if !goembed.Match(patterns, strings.TrimPrefix(file, dir+"/")) {
			continue
		}
		code, err := s.goCode(ctx)
		if err != nil {
			return false, err
		}
		if p := code.packages[dir]; p == nil || code.shipped[p] {
			return true, nil
		}
	}
	return false, nil
}

func (s *source) embedsOf(ctx context.Context, dir string) ([]string, error) {
	if s.goFiles == nil {
		files, err := s.tree.Files(ctx)
		if err != nil {
			return nil, err
		}
		s.goFiles = map[string][]string{}
		for file := range files {
			if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
				s.goFiles[path.Dir(file)] = append(s.goFiles[path.Dir(file)], file)
			}
		}
	}
	if patterns, known := s.embeds[dir]; known || len(s.goFiles[dir]) == 0 {
		return patterns, nil
	}
	contents, err := s.tree.Read(ctx, s.goFiles[dir], maxGoFile)
	if err != nil {
		return nil, err
	}
	var patterns []string
	if len(contents) < len(s.goFiles[dir]) {
		patterns = []string{"*"} // a file that was not read may embed anything
	}
	for _, content := range contents {
		patterns = append(patterns, goembed.Patterns(content)...)
	}
	s.embeds[dir] = patterns
	return patterns, nil
}
