package setup

import (
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

var plainWord = lazyregexp.New(`^[\w@%+=:,./-]+$`)

// ShellWord quotes text for a command that a person will paste.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
