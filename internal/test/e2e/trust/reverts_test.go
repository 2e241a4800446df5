package trust

import (
	"fmt"
	"maps"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

func TestOneRevertMarksEveryChangeThatItUndoes(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	want, undo := map[int]trust.Class{}, world.Files{}
	merged := func(class trust.Class, change world.Files) (number int, commit string) {
		p := w.Open(change)
		p.CI().Want("REVIEW shadow_mode_cap")
		want[p.Number] = class
		return p.Number, p.Merge("squash")
	}
	_, kept := merged(trust.Good, w.Harmless())
	_, a := merged(trust.Bad, w.Harmless())
	_, b := merged(trust.Bad, w.Harmless())
	c, _ := merged(trust.Bad, w.Harmless())
	d, _ := merged(trust.Bad, w.Harmless())
	for range 2 {
		change := w.Harmless()
		merged(trust.Bad, change)
		for path := range change {
			undo[path] = world.Deleted
		}
	}

	w.CommitSaying("main", w.Tip("main"), fmt.Sprintf("Back out\n\nThis reverts commits %s, %s.\nThey clash with %s.", a, b, kept),
		w.Harmless())
	body := fmt.Sprintf(`, "body": "Reverts #%d and acme/api#%d"`, c, d)
	w.OpenBranch("undo", w.Commit("undo", w.Tip("main"), w.Harmless()), "main", body).Merge("rebase")
	w.CommitSaying("main", w.Tip("main"), "Tidy up", undo)
	w.Run("sweep").WantExit(0)
	if got := w.Samples(); !maps.Equal(got, want) {
		t.Errorf("the samples are\n%v, want\n%v", got, want)
	}
}
