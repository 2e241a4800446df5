// Package hold says what keeps an allowed pull request from merging for now: its
// title, its labels and the checks of other tools. Its functions are pure.
package hold

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var (
	// Both match words as [plainWords] gives them.
	doNotMerge = lazyregexp.New(`\b(do ?not|don ?t|not to be|not ready (to|for)) ?(auto ?)?merg(e|ed|ing)\b|\bdnm\b`)
	unfinished = lazyregexp.New(`^(wip|w i p|work in progress)\b`)
	// "Draft" and "hold" also open ordinary sentences, so they need their brackets or colon.
	markedTitle = lazyregexp.New(`(?i)^\W*(draft|(on[ -])?hold)\s*[\]):]|` +
		`(^|[^\w])[\[(]\s*(wip|work in progress|draft|(on[ -])?hold)\s*[\])]`)

	holdingLabels = []string{
		"wip", "work in progress", "draft", "hold", "on hold", "hold merge", "merge hold", "blocked", "merge blocked",
		"no merge", "no automerge", "no auto merge",
	}
)

// plainWords lowers the case, and leaves one space wherever there was punctuation or an emoji.
func plainWords(text string) string {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), separates), " ")
}

// shortcode is an emoji as people type it, such as :construction:.
var shortcode = lazyregexp.New(`(^|\s):[a-z0-9_+-]+:`)

// ByTitle reports whether a title says that the work is unfinished, or must not be merged.
func ByTitle(title string) bool {
	title = shortcode.ReplaceAllString(title, " ")
	words := plainWords(title)
	return unfinished.MatchString(words) || doNotMerge.MatchString(words) || markedTitle.MatchString(title)
}

// ByLabel returns the first label that asks for no merge. A scoped one, such as "status: on hold", counts by any part.
func ByLabel(labels []string) (string, bool) {
	for _, label := range labels {
		parts := strings.FieldsFunc(label, func(r rune) bool { return r == '/' || r == ':' })
		holds := func(part string) bool { return slices.Contains(holdingLabels, plainWords(part)) }
		if doNotMerge.MatchString(plainWords(label)) || slices.ContainsFunc(parts, holds) {
			return label, true
		}
	}
	return "", false
}
