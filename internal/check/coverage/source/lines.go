package source

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var (
	piece = lazyregexp.New(`\w+|\s+|.`)
	// magicComment matches those that Ruby reads.
	magicComment = lazyregexp.New(`^#!|coding\s*[:=]|frozen_string_literal`)
	onlyCloses   = lazyregexp.New(`^(end\b|[\s(){}\[\],;])*$`)
)

// ParseLines reads each line as a unit. It leaves out comments and indentation only where no string can span lines.
func ParseLines(path string, content []byte) *File {
	f, text := &File{Path: path, Language: LanguageOf(path), Root: &Unit{Kind: Statement}, ByLine: true}, clean(content)
	if text == "" {
		return f
	}
	lines, l := strings.Split(strings.TrimSuffix(text, "\n"), "\n"), f.Language
	isComment := func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), l.comment) && !magicComment.MatchString(line)
	}
	opensString := func(line string) bool {
		return !isComment(line) && (strings.Count(line, `"`)%2 == 1 || strings.Count(line, "'")%2 == 1 || strings.HasSuffix(line, `\`))
	}
	sure := l.family == byLine && l.comment != "" && !l.unsureOf(text) && !slices.ContainsFunc(lines, opensString)
	continued := false
	for i, line := range lines {
		trimmed := strings.TrimSpace(line)
		if sure && (trimmed == "" || isComment(line)) {
			continue
		}
		u := f.Root.add(Statement)
		if u.Text = line; sure {
			u.Text = trimmed
		}
		column := strings.Index(line, u.Text)
		for _, text := range piece.FindAllString(u.Text, -1) {
			u.Tokens, column = append(u.Tokens, Token{Text: text, Line: i + 1, Column: column}), column+len(text)
		}
		if line == "" {
			u.Tokens = []Token{{Line: i + 1}}
		}
		if trimmed == "else" {
			u.Kind = Label
		}
		u.Continues = u.Previous != nil && (continued || strings.HasPrefix(trimmed, ".") || onlyCloses.MatchString(trimmed))
		continued = trimmed != "" && strings.ContainsAny(trimmed[len(trimmed)-1:], `([,\`)
	}
	return f
}
