package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func awaiting(id, feature, pr, baseline string, replaces ...string) wire.FileResult {
	file := named(id, ran(pr, baseline))
	file.Unbuilt = feature != ""
	file.Meta = wire.Meta{Awaiting: feature, Replaces: replaces, Tags: []string{"billing"}}
	return file
}

func plain(id, pr, baseline string) wire.FileResult { return awaiting(id, "", pr, baseline) }

func outcomes(all Comparison) string {
	var words []string
	for _, s := range all.Scenarios {
		word := fmt.Sprint(s.ID, " ", s.Outcome)
		if s.Owed {
			word += " owed"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

func TestWhatAChangeMakesOfAFeature(t *testing.T) {
	type files = []wire.FileResult
	usedUp := awaiting("a", "f", "...", "xxx")
	usedUp.Unbuilt = false
	for name, c := range map[string]struct {
		files       files
		quarantined []string
		want        string
		built       bool
	}{
		"not begun": {files: files{awaiting("a", "f", "xxx", "xxx")}, want: "a awaiting"},
		"built":     {files: files{awaiting("a", "f", "...", "xxx")}, want: "a fulfilled", built: true},
		"half built": {
			files: files{awaiting("a", "f", "...", "xxx"), awaiting("b", "f", "xxx", "xxx"), awaiting("c", "g", "xxx", "xxx")},
			want:  "a fulfilled, b awaiting owed, c awaiting",
		},
		"begun by one passing run": {files: files{awaiting("a", "f", "x.x", "xxx")}, want: "a awaiting owed"},
		"one that always passed begins nothing": {
			files: files{awaiting("a", "f", "...", "..."), awaiting("b", "f", "xxx", "xxx")}, want: "a passed, b awaiting",
		},
		"ordinary once it passes on the baseline": {files: files{awaiting("a", "f", "xxx", "...")}, want: "a regression"},
		"it passed on a fresh baseline":           {files: files{usedUp}, want: "a passed"},
		"a quarantined one is not owed": {
			files: files{awaiting("a", "f", "...", "xxx"), awaiting("b", "f", "xxx", "xxx")}, quarantined: []string{"b"},
			want: "a fulfilled, b awaiting", built: true,
		},
		"replaced by one that is fulfilled": {
			files: files{plain("old", "xxx", "..."), plain("kept", "...", "..."), awaiting("a", "f", "...", "xxx", "old", "kept")},
			want:  "old replaced, kept passed, a fulfilled", built: true,
		},
		"not by one that is awaiting": {
			files: files{plain("old", "xxx", "..."), awaiting("a", "f", "xxx", "xxx", "old")}, want: "old regression, a awaiting",
		},
		"nor by one in quarantine": {
			files: files{plain("old", "xxx", "..."), awaiting("a", "f", "...", "xxx", "old")}, quarantined: []string{"a"},
			want: "old regression, a fulfilled",
		},
		"later, only what the feature left failing may fail": {
			files: files{plain("old", "xxx", "xxx"), plain("kept", "xxx", "..."), awaiting("a", "f", "...", "...", "old", "kept")},
			want:  "old replaced, kept regression, a passed",
		},
		"a replaced one goes on replacing": {
			files: files{plain("v0", "xxx", "xxx"), awaiting("v1", "e", "xxx", "xxx", "v0"), awaiting("v2", "f", "...", "...", "v1")},
			want:  "v0 replaced, v1 replaced, v2 passed",
		},
	} {
		all := Check{Quarantined: c.quarantined}.Compare(phaseOf(c.files...), check.Given{})
		if got := outcomes(all); got != c.want || slices.Contains(all.Features.Built, "f") != c.built {
			t.Errorf("%s: got %s, and built %v", name, got, all.Features.Built)
		}
	}
}

func TestOnlyTheChangeThatReplacesAScenarioGetsItsTags(t *testing.T) {
	for baseline, tags := range map[string]int{"xxx": 1, "...": 0} {
		old := plain("old", "xxx", map[string]string{"xxx": "...", "...": "xxx"}[baseline])
		all := Check{}.Compare(phaseOf(old, awaiting("a", "f", "...", baseline, "old")), check.Given{})
		if got := all.Scenarios[0]; len(got.Tags) != tags || got.ReplacedBy != "a" {
			t.Errorf("with %s on the baseline, got %+v", baseline, got)
		}
	}
}

func TestAHoldoutTellsNothingForFree(t *testing.T) {
	features := check.Features{
		Built:    []string{"built"},
		Replaced: map[string]check.Replacement{"now": {Now: true}, "earlier": {}},
	}
	for pr, want := range map[string]string{
		"...": "a awaiting, b awaiting, c fulfilled, now replaced, earlier replaced",
		".x.": "a awaiting, b awaiting, c new_flake, now replaced, earlier replaced",
		"xxx": "a awaiting, b awaiting, c regression, now replaced, earlier replaced",
	} {
		phase := phaseOf(awaiting("a", "unknown", pr, "xxx"), awaiting("b", "half", pr, "xxx"), awaiting("c", "built", pr, "xxx"),
			plain("now", pr, "..."), plain("earlier", pr, "xxx"))
		phase.Hidden, phase.Features = true, features
		if got := outcomes(Check{}.Compare(phase, check.Given{})); got != want {
			t.Errorf("with %s, got %s", pr, got)
		}
	}
}

func TestTheFixOfACrashCanBeAwaited(t *testing.T) {
	restartable := Check{Restartable: true}
	crash, other := awaiting("a", "f", "eee", "eee"), awaiting("b", "g", "xxx", "xxx")
	phase := phaseOf(plain("fine", "...", "..."), crash, other)
	if err := restartable.CheckBaseline(phase); err != nil || len(restartable.Compare(phase, check.Given{}).Crashes) > 0 {
		t.Errorf("got %v", err)
	}
	// Any other exit may be why the awaiting one fails there.
	if restartable.CheckBaseline(phaseOf(plain("fine", "...", ".e."), other)) == nil {
		t.Error("a baseline that exited by itself still shows a feature to be unbuilt")
	}
	if crashes := restartable.Compare(phaseOf(awaiting("a", "f", "eee", "xxx")), check.Given{}).Crashes; len(crashes) != 1 {
		t.Errorf("an exit on the change alone gives %v", crashes)
	}
}
