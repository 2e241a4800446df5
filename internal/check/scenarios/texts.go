package scenarios

import (
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func bySide(m check.Measures) [2]*check.Measure {
	return [2]*check.Measure{wire.PR: m.PR, wire.Baseline: m.Baseline}
}

// soughtIn lists the texts to look for in each side's replies.
func soughtIn(measures check.Measures) (texts [2][]string) {
	for side, m := range bySide(measures) {
		if m != nil {
			texts[side] = slices.Sorted(maps.Keys(m.Texts))
		}
	}
	return texts
}

// noteFound marks the texts that the visible scenarios' replies had.
func noteFound(measures check.Measures, files []wire.FileResult) {
	for side, texts := range soughtIn(measures) {
		for _, file := range files {
			for _, i := range file.Found[side] {
				if m := bySide(measures)[side]; 0 <= i && i < len(texts) && !m.Discounted[file.ID] {
					m.Texts[texts[i]] = true
				}
			}
		}
	}
}
