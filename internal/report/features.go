package report

import (
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// featuresLine says what the change makes of the features that are awaited, those that it has begun first.
func featuresLine(r result.Result) string {
	var parts, untouched, replaced []string
	for _, f := range r.Facts(0).Features() {
		total := decide.Count(len(f.Fulfilled)+len(f.Awaiting), "visible scenario")
		if f.Built() || f.Incomplete {
			parts = append(parts, fmt.Sprintf("%s has %d of %s fulfilled", f.Name, len(f.Fulfilled), total))
		} else {
			untouched = append(untouched, f.Name)
		}
	}
	for _, s := range r.Scenarios {
		if s.Outcome == decide.Replaced {
			replaced = append(replaced, s.ID)
		}
	}
	if len(replaced) > 0 {
		parts = append(parts, "replaced, and so failing at no cost: "+strings.Join(replaced, ", "))
	}
	if len(untouched) > 0 {
		parts = append(parts, "still awaited: "+strings.Join(untouched, ", "))
	}
	return strings.Join(parts, "; ")
}

// addedLine counts the scenarios that the change adds with no need for a person. A warning tells of each other.
func addedLine(r result.Result) string {
	admitted := 0
	for _, s := range r.Added {
		if s.Admitted {
			admitted++
		}
	}
	if admitted == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d need no person", admitted, len(r.Added))
}
