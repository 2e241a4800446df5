package changed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// digest covers each hunk and its distance from the last line that the file has only once, so that it names one edit in one place.
func (e edit) digest() string {
	text := fmt.Appendf(nil, "%s %s\n", e.old.Mode, e.new.Mode)
	if !e.old.read || !e.new.read || max(e.old.Size, e.new.Size) > maxText {
		return decide.Digest(fmt.Sprintf("%s%s %s", text, e.old.ID, e.new.ID))
	}
	before, after := slices.Collect(strings.Lines(string(e.old.content))), slices.Collect(strings.Lines(string(e.new.content)))
	counts := map[string]int{}
	for _, line := range before {
		counts[line]++
	}
	from, landmark, landmarkAt := pair{}, "", -1
	for _, to := range append(equalPairs(before, after), pair{len(before), len(after)}) {
		if from != to {
			text = fmt.Appendf(text, "%q %d %q %q\n", landmark, from.old-landmarkAt, before[from.old:to.old], after[from.new:to.new])
			landmark = ""
		}
		if from = (pair{to.old + 1, to.new + 1}); to.old < len(before) && counts[before[to.old]] == 1 {
			landmark, landmarkAt = before[to.old], to.old
		}
	}
	return decide.Digest(string(text))
}
