// Package shell writes text into a command line, so that it stays text.
package shell

import (
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var plainWord = lazyregexp.New(`^[\w@%+=:,./-]+$`)

// Quote makes text one word of any POSIX shell. It uses single quotes: inside double ones, an interactive shell still expands "!".
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Word is [Quote] for a command that a person will read, so it leaves a plain word as it is.
func Word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return Quote(text)
}
