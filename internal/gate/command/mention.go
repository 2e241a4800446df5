package command

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// mention is a line that starts with /sigil, apart from the marks of code, emphasis or a list.
type mention struct {
	// words follow /sigil, up to the next mention.
	words []string
	// first is true if no other text comes before it; plain, if GitHub shows it as an ordinary line.
	first, plain bool
}

var mentionLine = lazyregexp.New(`(?im)^([\t\p{Zs}\x{FEFF}\x{200B}]*)((?:[-+*_\x60]|\d+[.)]|<\w+>|[\t ])*)(/sigil)(?:[\s\p{Zs}]|$)`)

func mentionsIn(body string) (mentions []mention) {
	matches := mentionLine.FindAllStringSubmatchIndex(body, -1)
	if len(matches) == 0 {
		return nil
	}
	plain := plainText([]byte(body))
	for i, m := range matches {
		lineStart, marks, start, end := m[0], body[m[4]:m[5]], m[6], m[7]
		next := len(body)
		if i+1 < len(matches) {
			next = matches[i+1][0]
		}
		mentions = append(mentions, mention{
			words: strings.Fields(body[end:next]),
			first: strings.TrimSpace(body[:lineStart]) == "",
			plain: marks == "" && slices.ContainsFunc(plain, func(s text.Segment) bool { return s.Start <= start && start < s.Stop }),
		})
	}
	return mentions
}

// plainText returns where the Markdown has text that is in no code, link, quotation, list or HTML block.
func plainText(source []byte) (segments []text.Segment) {
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		// A line of dashes under a paragraph makes it a heading.
		if block.Kind() != ast.KindParagraph && block.Kind() != ast.KindHeading {
			continue
		}
		for inline := block.FirstChild(); inline != nil; inline = inline.NextSibling() {
			if words, ok := inline.(*ast.Text); ok {
				segments = append(segments, words.Segment)
			}
		}
	}
	return segments
}
