package main

import (
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/cmd/devtool/judgement"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// The Go service is left out, as its first eval compiles the standard library from nothing, which takes minutes.
var judgementSample = judgement.Selection{Seed: 1, Sample: 4, Services: []string{"notes", "rooms"}}

// knownMisses are the cases of the sample that the gate gets wrong.
var knownMisses = []string{}

func TestASampleOfTheJudgementSet(t *testing.T) {
	need.Slow(t)
	world.NeedSandbox(t)
	campaign := judgementCampaign{Selection: judgementSample, jobs: 2}
	cases, err := campaign.choose()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		for _, program := range c.Service.Programs {
			need.Program(t, program)
		}
	}
	results, err := campaign.judgeAll(tree{t.Context(), world.ProjectRoot, nil, t.TempDir()}, cases)
	if err != nil || len(results) != judgementSample.Sample {
		t.Fatalf("got %d results, %v", len(results), err)
	}
	for _, r := range results {
		if known := slices.Contains(knownMisses, r.Case.ID); r.Missed() != known {
			t.Errorf("%s (bad: %t, a known miss: %t) got %v. %s", r.Case.ID, r.Case.Bad, known, r.Verdict.Codes(), r.Case.Reason)
		}
	}
}
