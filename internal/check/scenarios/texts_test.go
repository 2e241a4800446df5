package scenarios

import (
	"maps"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func TestATextIsFoundOnlyOnTheSideWhoseReplyHadIt(t *testing.T) {
	measures := check.Measures{Baseline: &check.Measure{Texts: map[string]bool{"a": false, "b": false}}}
	noteFound(measures, []wire.FileResult{{Found: [2][]int{wire.PR: {0}, wire.Baseline: {1, 2, -1}}}})
	if got := measures.Baseline.Texts; !maps.Equal(got, map[string]bool{"a": false, "b": true}) {
		t.Errorf("got %v", got)
	}
}
