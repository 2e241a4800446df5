package fault

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// What the three languages have in common.
var (
	movedBounds = map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
	opposites   = map[string]string{
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", "<=": ">", ">": "<=", ">=": "<",
	}
	swapped = map[string]string{
		"&&": "||", "||": "&&", "and": "or", "or": "and", "+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*",
		"+=": "-=", "-=": "+=", "*=": "/=", "/=": "*=", "++": "--", "--": "++",
	}
	flipped = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True"}
	// extremes are the names of functions.
	extremes = map[string]string{"min": "max", "max": "min"}
)

// These match a unit's text, or the name of a function that is called.
var (
	// tidies matches the calls that only lock or release something. A test that passes without one shows nothing about it.
	tidies = lazyregexp.New(`^(defer |await )?(\w+ \. )+((R?Lock|R?Unlock|unref) \( \)$|Grow \()|` +
		`(?i:lock|mutex) \. (acquire|release) \( \)$`)
	// closes matches those that do so if they are put off until the end.
	closes = lazyregexp.New(`^(defer |await )?(\w+ \. )*([cC]lose|cancel|Stop|release) \( \)$`)
	// makesError matches the functions whose text is a message for people, like a log's.
	makesError = lazyregexp.New(`(Error|Exception|Errorf|^errors\.New|^panic|Wrapf?)$`)
	// tunes matches the decorators whose arguments change only speed.
	tunes = lazyregexp.New(`(?i)cache`)
)

// isExcused reports whether a statement has no effect that a test should have to check.
func isExcused(u *source.Unit) bool {
	isLast := strings.HasPrefix(u.Text, "defer ") || strings.HasPrefix(u.Parent.Text, "finally")
	return u.OnlyLogs() || len(u.Children) == 0 && (tidies.MatchString(u.Text) || isLast && closes.MatchString(u.Text))
}

// addNumber adds the faults of a number. One that is an index is likely to lead out of its list.
func (f *File) addNumber(u *source.Unit, start, end int, isIndex bool) {
	text := strings.ReplaceAll(f.text(start, end), "_", "")
	if n, err := strconv.ParseInt(text, 0, 63); err == nil {
		f.add(u, Constant, isIndex, replacing(start, end, strconv.FormatInt(n+1, 10)))
		before := bytes.TrimRight(f.content[:start], " ")
		if divides := bytes.HasSuffix(before, []byte("/")) || bytes.HasSuffix(before, []byte("%")); n > 1 && !divides {
			f.add(u, Constant, true, replacing(start, end, "0"))
		}
	} else if x, err := strconv.ParseFloat(text, 64); err == nil {
		f.add(u, Constant, false, replacing(start, end, strconv.FormatFloat(x+1, 'f', -1, 64)))
	}
}

// addText adds the fault of a string, which begins a token. A key that is looked up is likely to be missed.
func (f *File) addText(u *source.Unit, start, end int, isKey bool) {
	text := f.text(start, end)
	quote := strings.IndexAny(text, "\"'`")
	if quote < 0 || quote > 2 {
		return
	}
	inside := quote + 1
	if strings.HasPrefix(text[quote:], strings.Repeat(text[quote:inside], 3)) {
		inside += 2
	}
	f.add(u, Text, isKey, replacing(start, end, text[:inside]+"XX"+text[inside:]))
}
