package check

import (
	"fmt"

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
