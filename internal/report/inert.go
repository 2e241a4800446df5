package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// workflowCommand matches what GitHub's runner obeys in a log: "::" at the start
// of a line, and "##[" anywhere.
var workflowCommand = lazyregexp.New(`(?m)^[\s\p{Z}]*::|##\[`)

// Inert makes text safe for a terminal and an Actions log. Control characters
// other than newline and tab are spelled out, and workflow commands are broken.
func Inert(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return workflowCommand.ReplaceAllStringFunc(b.String(), func(command string) string {
		last := len(command) - 1
		return command[:last] + `\` + command[last:]
	})
}

// InertLine is Inert for text that must stay on one line.
func InertLine(text string) string {
	return Inert(strings.Join(strings.Fields(text), " "))
}

var backticks = lazyregexp.New("`+")

// shortenBackticks keeps a fence short, as GitHub gives up on code whose delimiter is very long.
func shortenBackticks(text string) string {
	return backticks.ReplaceAllStringFunc(text, func(run string) string { return run[:min(len(run), 8)] })
}

// fenceFor returns a run of backticks, at least shortest long, that text does not contain.
func fenceFor(text string, shortest int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return strings.Repeat("`", shortest)
}

// Code returns text as a Markdown code span, where GitHub makes no mention, link or HTML.
func Code(text string) string {
	text = shortenBackticks(InertLine(text))
	if text == "" {
		return ""
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// plainWords has a colon only before a space, where it starts no link and no emoji.
var plainWords = lazyregexp.New(`^(?:[\p{L}\p{N} ,;%'"/=()_-]|: )*$`)

// Prose returns text as it is if Markdown and GitHub can make nothing of it, and
// as a code span otherwise.
func Prose(text string) string {
	text = InertLine(text)
	if plainWords.MatchString(text) && !strings.Contains(strings.ToUpper(text), "GH-") {
		return strings.ReplaceAll(text, "_", `\_`)
	}
	return Code(text)
}

// codeBlock returns text as a fenced block. It must start a line, outside any list.
func codeBlock(language, text string) string {
	text = shortenBackticks(Inert(text))
	fence := fenceFor(text, 3)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}
