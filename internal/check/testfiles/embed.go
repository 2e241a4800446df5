package testfiles

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

// shipsEmbedded reports whether a Go package that ships embeds a file. Only one in a folder above the file can.
func (s *source) shipsEmbedded(ctx context.Context, file string) (bool, error) {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		patterns, err := s.embedsOf(ctx, dir)
		if err != nil {
			return false, err
		}
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return embeds(pattern, strings.TrimPrefix(file, dir+"/")) }) {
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

// embeds reports whether a pattern names a file, or a folder that holds it.
func embeds(pattern, file string) bool {
	for ; file != "."; file = path.Dir(file) {
		if matched, _ := path.Match(strings.TrimPrefix(pattern, "all:"), file); matched {
			return true
		}
	}
	return false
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
	directive, word := regexp.MustCompile(`//go:embed\s(.*)`), regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\S+")
	for _, content := range contents {
		for _, line := range directive.FindAllSubmatch(content, -1) {
			for _, pattern := range word.FindAllString(string(line[1]), -1) {
				patterns = append(patterns, strings.Trim(pattern, "\"`"))
			}
		}
	}
	s.embeds[dir] = patterns
	return patterns, nil
}
