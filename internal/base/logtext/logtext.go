// Package logtext shortens what a program printed. It knows the stack traces of Go, Python, Node and Java.
package logtext

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

const (
	cutMark      = "…"
	repeatsStart = "sigil-ci: repeats of the next stack trace left out: "
)

var (
	address = lazyregexp.New(`0x[0-9a-f]+\??`)
	// numbered is a word with a digit, such as a time, a port or an id.
	numbered = lazyregexp.New(`[\w-]*\d[\w-]*`)
	place    = lazyregexp.New(`^\s+(at |File "|\S+\.go:\d)`)
	folders  = lazyregexp.New(`[^\s"'(]*/`)
	digits   = lazyregexp.New(`\d+`)
)

// Fold keeps only the last of the stack traces that differ in no more than their times, ports, ids and addresses, under
// a line that counts the others. Keeping the last means that no number of repeats can push it out of a tail.
// A folded text can be added to and folded again.
func Fold(text string) string {
	lines := splitLines(text)
	type occurrence struct{ start, end, repeats int }
	latest := map[string]occurrence{}
	for _, t := range findTraces(lines) {
		key := sameness(lines[t.start:t.end])
		this := occurrence{start: t.start, end: t.end, repeats: repeatsIn(at(lines, t.start-1))}
		if this.repeats > 0 {
			lines[t.start-1] = ""
		}
		if earlier, repeated := latest[key]; repeated {
			this.repeats += earlier.repeats + 1
			clear(lines[earlier.start:earlier.end])
		}
		latest[key] = this
	}
	for _, kept := range latest {
		if kept.repeats > 0 {
			lines[kept.start] = fmt.Sprintf("%s%d\n%s", repeatsStart, kept.repeats, lines[kept.start])
		}
	}
	return strings.Join(lines, "")
}

// repeatsIn returns the count in a line that Fold wrote, or 0.
func repeatsIn(line string) int {
	count, found := strings.CutPrefix(line, repeatsStart)
	if !found {
		return 0
	}
	n, _ := strconv.ParseUint(strings.TrimSpace(count), 10, 31)
	return int(n)
}

// sameness is equal for repeats of a trace. It keeps line numbers, which tell two errors in one function apart.
func sameness(lines []string) string {
	var key strings.Builder
	for _, line := range lines {
		if line = address.ReplaceAllString(line, ""); !place.MatchString(line) {
			line = numbered.ReplaceAllString(line, "#")
		}
		key.WriteString(strings.TrimSpace(line) + "\n")
	}
	return key.String()
}

// Fingerprints returns a short digest for each distinct error that left a stack trace. It is made from the error's
// message and the function in which it arose, without numbers or folders, so two builds of a program agree on it.
func Fingerprints(text string) (prints []string) {
	for _, t := range findTraces(splitLines(text)) {
		message := numbered.ReplaceAllString(folders.ReplaceAllString(t.message, ""), "#")
		frame := digits.ReplaceAllString(folders.ReplaceAllString(t.frame, ""), "")
		digest := fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.TrimSpace(message)+"\n"+strings.TrimSpace(frame))))
		if !t.harmless && !slices.Contains(prints, digest) {
			prints = append(prints, digest)
		}
	}
	return prints
}

// Tail returns the end of text in at most limit bytes, after a line of "…" if it was cut. It starts at a line, unless the
// last line alone is too long. A stack trace that is cut keeps its opening lines, which say what went wrong.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	lines := splitLines(text)
	first := firstThatFits(lines, limit-len(cutLine))
	if blank(strings.Join(lines[first:], "")) {
		start := min(len(text), len(text)-limit+len(cutMark))
		for start < len(text) && !utf8.RuneStart(text[start]) {
			start++
		}
		return cutMark + text[start:]
	}
	for _, t := range findTraces(lines) {
		if repeatsIn(at(lines, t.start-1)) > 0 {
			t.start--
		}
		if t.start < first && first < t.end {
			opening := openingOf(lines[t.start:t.end], limit/2)
			rest := firstThatFits(lines, limit-len(opening)-2*len(cutLine))
			if opening == "" || rest == len(lines) {
				break
			}
			if t.start > 0 {
				opening = cutLine + opening
			}
			return opening + cutLine + strings.Join(lines[rest:], "")
		}
	}
	return cutLine + strings.Join(lines[first:], "")
}

// firstThatFits returns the index from which the remaining lines take at most room bytes.
func firstThatFits(lines []string, room int) int {
	for i, line := range slices.Backward(lines) {
		if room -= len(line); room < 0 {
			return i + 1
		}
	}
	return 0
}

// openingOf returns as many of the first lines as take at most room bytes.
func openingOf(lines []string, room int) string {
	var opening strings.Builder
	for _, line := range lines {
		if opening.Len()+len(line) > room {
			break
		}
		opening.WriteString(line)
	}
	return opening.String()
}
