package engine

import (
	"fmt"
	"strings"
)

const noBitwise = "use arithmetic instead"

type laterSyntax struct{ token, advice string }

var laterOperators = []laterSyntax{
	{"//", "use math.floor(a / b) to divide, or -- to start a comment"},
	{"<const>", "leave it out"}, {"<close>", "leave it out"},
	{"<<", noBitwise}, {">>", noBitwise}, {"&", noBitwise}, {"|", noBitwise}, {"~", noBitwise},
}

// Lua 5.1 would drop the backslash of these escapes and quietly give other text.
var laterEscapes = []laterSyntax{
	{`\x`, `use a decimal escape such as \255`},
	{`\u{`, "use utf8.char, or the character itself"},
	{`\z`, "join the parts with .."},
}

// findLaterSyntax returns the line of the first construct that came after Lua
// 5.1, and a message; or an empty message.
func findLaterSyntax(text string) (int, string) {
	var quote byte
	for i := 0; i < len(text); i++ {
		rest := text[i:]
		var suspects []laterSyntax
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			suspects = laterEscapes
			i++
		case quote != 0:
			if c == quote || c == '\n' {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case strings.HasPrefix(rest, "--"):
			length := longBracketLength(rest[2:])
			if length == 0 {
				length = lengthThrough(rest[2:], "\n")
			}
			i += 1 + length
		case c == '[':
			i += max(longBracketLength(rest)-1, 0)
		case !strings.HasPrefix(rest, "~=") && strings.IndexByte("/<>&|~", c) >= 0:
			suspects = laterOperators
		}
		for _, later := range suspects {
			if strings.HasPrefix(rest, later.token) {
				line := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
				return line, fmt.Sprintf("'%s' is from a later Lua, and scenarios are Lua 5.1: %s", later.token, later.advice)
			}
		}
	}
	return 0, ""
}

// longBracketLength is the length of the [==[ … ]==] that text starts with, or 0.
func longBracketLength(text string) int {
	rest, opens := strings.CutPrefix(text, "[")
	afterLevel := strings.TrimLeft(rest, "=")
	if !opens || !strings.HasPrefix(afterLevel, "[") {
		return 0
	}
	return lengthThrough(text, "]"+rest[:len(rest)-len(afterLevel)]+"]")
}

// lengthThrough is the length of text up to and including end, or all of it.
func lengthThrough(text, end string) int {
	_, after, _ := strings.Cut(text, end)
	return len(text) - len(after)
}
