package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// NumberRepeats gives each finding a key of its own, as accepting some lines must not cover a second lot that reads the same.
func NumberRepeats(findings []decide.Finding) {
	seen := map[decide.Key]int{}
	for i, f := range findings {
		if seen[f.Key]++; seen[f.Key] > 1 {
			findings[i].Digest = decide.Digest(fmt.Sprint(f.Digest, seen[f.Key]))
		}
	}
}

// Bounded keeps the first findings of a list that has one code, and lets one more stand for the rest, so that a result stays small.
// That one gets the subject and kind of key, a digest that holds for exactly the rest, and a message such as "3 more " + what.
func Bounded(findings []decide.Finding, most int, key decide.Key, what string) []decide.Finding {
	if len(findings) <= most+1 {
		return findings
	}
	rest := findings[most:]
	keys := make([]string, len(rest))
	for i, f := range rest {
		keys[i] = fmt.Sprintf("%q", f.Key)
	}
	slices.Sort(keys)
	key.Code, key.Digest = rest[0].Code, decide.Digest(strings.Join(keys, "\n"))
	more := decide.Finding{Key: key, Message: fmt.Sprintf("%d more %s", len(rest), what), Count: len(rest), Next: rest[0].Next}
	return append(findings[:most:most], more)
}
