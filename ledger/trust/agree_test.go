package trust_test

import (
	"crypto/ed25519"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// improvise adds new pull requests, and any step at all about any old one.
func (s *story) improvise(random *rand.Rand) {
	steps := []step{
		clean, cleanFirst, doubted, blocked, docsOnly, merged, closed, reverted, changes, opened, dismissed,
		ruled(ledger.RuleBlock, "first"), ruled(ledger.RuleIntended, "final"), judged("final", "other", ledger.Block, false, 2),
	}
	pick := func() step { return steps[random.IntN(len(steps))] }
	for range random.IntN(60) {
		switch roll := random.IntN(10); {
		case roll < 5:
			s.good(1)
		case roll < 7:
			s.pulls(1, pick(), pick(), pick())
		case roll < 9:
			s.tell(s.lastPR+1-random.IntN(s.lastPR+1), pick())
		default:
			s.tell(0, scan)
		}
	}
}

func TestAssessAgreesWithAPlainRecomputation(t *testing.T) {
	t.Run("one short story", func(t *testing.T) { compareStories(t, 1, 6) })
	t.Run("every level, with caps and decay", func(t *testing.T) {
		need.Slow(t)
		if levels, capped, decayed := compareStories(t, 4, 20); len(levels) < 4 || !capped || !decayed {
			t.Errorf("the stories were too tame: levels %v, capped %v, decayed %v", levels, capped, decayed)
		}
	})
}

// compareStories checks Assess against Compute after each round, and returns what the standings showed.
func compareStories(t *testing.T, stories uint64, rounds int) (levels map[decide.Level]bool, capped, decayed bool) {
	levels = map[decide.Level]bool{}
	for seed := range stories {
		ctx, random, s := t.Context(), rand.New(rand.NewPCG(seed, 0)), begin()
		l := must(ledger.Open(ctx, ledger.Options{
			Dir: t.TempDir(), URL: must(gitrepo.InitBare(ctx, t.TempDir())).Dir, Branch: "ledger",
			Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), Now: func() time.Time { return s.now },
		}))
		view := must(l.Sync(ctx))
		for round := range rounds {
			told := len(s.entries)
			s.wait(time.Duration(random.IntN(30)) * time.Hour).improvise(random)
			supposed := view.With(s.entries[told:]...)
			view = must(l.Append(ctx, func(*ledger.View) (ledger.Batch, error) { return ledger.Batch{Entries: s.entries[told:]}, nil }))
			for _, v := range []*ledger.View{view, supposed, view} {
				policy := trust.Policy{
					Window: 1 + random.IntN(4), MaxBadRate: random.Float64() / 2, MaxHumanOverride: random.Float64() / 3,
					DecayDays: random.IntN(4), Settle: time.Duration(random.IntN(30)) * time.Hour,
				}
				now := s.now.Add(time.Duration(random.IntN(72)) * time.Hour)
				want := trust.Compute(s.entries, policy, now)
				if diff := cmp.Diff(want, must(trust.Assess(ctx, v, "api", policy, now))); diff != "" {
					t.Fatalf("seed %d, round %d, %+v (-Compute +Assess):\n%s", seed, round, policy, diff)
				}
				levels[want.Level], capped, decayed = true, capped || len(want.Caps) > 0, decayed || want.Decay > 0
			}
		}
		must(l.Verify(ctx))
	}
	return levels, capped, decayed
}
