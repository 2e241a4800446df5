package loop

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAnApprovalResolvesAReview(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	w.SetRole("reader", "pull")
	p := w.Open(w.Harmless().With(world.Files{".github/settings": "x"}))
	p.Review("reader", "APPROVE")
	p.CI().Want("REVIEW governance_files_changed")
	p.WantStatus("failure", "sigil: REVIEW — 2/2 passed; governance files changed")

	p.Review("reviewer", "APPROVE")
	p.CI().Want("REVIEW governance_files_changed")
	p.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
}

func TestATrustedChangeIsMergedThoughItsBaseMoves(t *testing.T) {
	t.Parallel()
	w := world.TrustedWorld(t, world.MergingTables)
	p := w.Open(w.Harmless())
	isPending := func(_, body string) bool { return strings.Contains(body, `"state":"pending"`) }
	w.Once(isPending, func() { w.Land(w.Harmless()) })
	p.WantMerge(report.MergeMerged, "merged as")
	p.WantStatus("success", world.AllowedStatus)
	if !p.Merged() {
		t.Error("the twin has not merged it")
	}
}
