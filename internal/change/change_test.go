package change

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestWhatIsComparedWithWhat(t *testing.T) {
	w := world.NewWorld(t, world.Files{"shared": "0"})
	ctx, fork := t.Context(), w.Tip("main")
	head, clashing := w.Draft("author", fork, "", world.Files{"own": "1"}), w.Draft("author", fork, "", world.Files{"shared": "2"})
	tip := w.Draft("author", fork, "", world.Files{"shared": "1"})
	repo := world.Must(gitrepo.Open(ctx, w.Desk))

	plain := world.Must(Compare(ctx, repo, "main", tip, head, false))
	if plain.Baseline != fork || plain.SubjectTree != plain.HeadTree || !slices.Equal(plain.Paths, []string{"own"}) {
		t.Errorf("the head alone gave %+v", plain)
	}
	merged := world.Must(Compare(ctx, repo, "main", tip, head, true))
	if merged.Baseline != tip || merged.SubjectTree == merged.HeadTree || !maps.Equal(merged.Edited, map[string]bool{"own": true}) {
		t.Errorf("the merge result gave %+v", merged)
	}
	if _, err := Compare(ctx, repo, "main", tip, clashing, false); err != nil {
		t.Errorf("a conflict kept the head from being judged: %v", err)
	}
	if c, err := Compare(ctx, repo, "main", tip, clashing, true); !errors.Is(err, gitrepo.ErrConflict) || len(c.Paths) != 1 {
		t.Errorf("a conflict gave %+v, %v", c, err)
	}
	for commit, want := range map[string]bool{head: false, clashing: false, fork: true} {
		if empty, err := IsEmpty(ctx, repo, tip, commit); err != nil || empty != want {
			t.Errorf("want empty to be %v, got %v, %v", want, empty, err)
		}
	}
}

func TestOnlyCommitsMadeHereAreOwnWork(t *testing.T) {
	own := committedHere("e commit (amend): x\nd commit: x\nc commit (amend): x\nb cherry-pick: x\na checkout: moving")
	if !own["d"] || !own["e"] || own["a"] || own["b"] || own["c"] {
		t.Errorf("got %v", own)
	}
}
