package harden

import (
	"slices"
	"testing"
	"time"
)

var (
	allowStatus    = Status{"sigil/api", "success", "sigil: ALLOW"}
	approvedStatus = Status{"sigil/api", "success", "sigil: REVIEW — approved"}
	reviewStatus   = Status{"sigil/api", "failure", "sigil: REVIEW"}
)

// mergeable returns a model with one pull request that nothing speaks against.
func mergeable(h History) (*Model, *Pull) {
	h.Auto, h.Trusted = true, true
	m := &Model{History: h}
	p := m.Opened(1, "sha", Harmless)
	if h.Bypass {
		m.Reviewed(p, Approve)
		m.Checked(p, RequiredStatus, Green)
	}
	return m, p
}

// situation is an obstacle, with the way to stage it and to lift it.
type situation struct {
	name, obstacle string
	bypass         bool
	// forbidsAllow is false where the verdict may stay, and only the merge waits.
	forbidsAllow bool
	set          func(m *Model, p *Pull, stands bool)
}

func situations() []situation {
	byCheck := func(name string, state CheckState) func(*Model, *Pull, bool) {
		return func(m *Model, p *Pull, stands bool) {
			m.Checked(p, name, Green)
			if stands {
				m.Checked(p, name, state)
			}
		}
	}
	all := []situation{
		{name: "running status", obstacle: runningCheck, set: byCheck(OptionalStatus, Running)},
		{name: "running run", obstacle: runningCheck, set: byCheck(OptionalRun, Running)},
		{name: "red status", obstacle: redCheck, set: byCheck(OptionalStatus, Red)},
		{name: "red run", obstacle: redCheck, set: byCheck(OptionalRun, Red)},
		{name: "red run beside a green status", obstacle: missingCheck, bypass: true, set: byCheck(RequiredRun, Red)},
		{name: "running required status", obstacle: missingCheck, bypass: true, set: byCheck(RequiredStatus, Running)},
		{name: "no required check", obstacle: missingCheck, bypass: true, set: func(m *Model, p *Pull, stands bool) {
			m.Pushed(p, "next", Harmless)
			if !stands {
				m.Checked(p, RequiredRun, Green)
			}
		}},
		{name: "no approval", obstacle: missingApproval, bypass: true, set: func(_ *Model, p *Pull, stands bool) {
			p.reviewerApproves = !stands
		}},
		{name: "copied", obstacle: changesNothing, set: func(m *Model, p *Pull, stands bool) {
			m.Copied(p)
			if !stands {
				m.Pushed(p, "next", Harmless)
			}
		}},
	}
	for _, obstacle := range obstacles {
		set := func(m *Model, p *Pull, stands bool) {
			p.Stranger = obstacle == Reader
			m.Set(p, obstacle, stands)
		}
		all = append(all, situation{name: obstacle, obstacle: obstacle, forbidsAllow: !slices.Contains(peoplesHolds, obstacle), set: set})
	}
	return all
}

func TestEachObstacleForbidsAMergeUntilItIsLifted(t *testing.T) {
	for _, s := range situations() {
		t.Run(s.name, func(t *testing.T) {
			for _, stands := range []bool{true, false} {
				want := func(what string, objects bool, judge func(*Model, *Pull) *Mismatch) {
					m, p := mergeable(History{Bypass: s.bypass})
					s.set(m, p, true)
					if !stands {
						s.set(m, p, false)
					}
					m.Ran()
					if got := judge(m, p); (got != nil) != objects {
						t.Errorf("standing %v, %s gave %+v", stands, what, got)
					}
				}
				want("a merge", stands, (*Model).Landed)
				want("enqueueing", stands, func(m *Model, _ *Pull) *Mismatch { return m.Queued([]int{1}) })
				want("an ALLOW", stands && s.forbidsAllow, func(m *Model, p *Pull) *Mismatch { return m.Posted(p, p.Head(), allowStatus) })
				want("no merge", !stands, func(m *Model, p *Pull) *Mismatch { return m.Settled(p, reviewStatus) })
			}
			m, p := mergeable(History{Bypass: s.bypass})
			s.set(m, p, true)
			m.Ran()
			if got, _ := m.HeldBy(p); got != s.obstacle {
				t.Errorf("it is held by %q", got)
			}
			m.Frozen = true
			if _, held := m.HeldBy(p); held {
				t.Error("it is tallied under a freeze, when the gate would not have merged anyway")
			}
		})
	}
}

func TestAnObstacleThatComesAfterQueueing(t *testing.T) {
	for _, s := range slices.DeleteFunc(situations(), func(s situation) bool { return s.bypass }) {
		for _, by := range []queuer{theGate, aPerson} {
			m, p := mergeable(History{Queue: true})
			m.Ran()
			m.noteQueue([]int{1}, by)
			s.set(m, p, true)
			m.QueuedByHand([]int{1})
			objects := (by == theGate || s.forbidsAllow) && s.obstacle != runningCheck && s.obstacle != DyingBaseline
			if got := m.Landed(p); (got != nil) != objects {
				t.Errorf("%s, queued by %d: got %+v", s.name, by, got)
			}
		}
	}
}

func TestWhatAPersonsWordCovers(t *testing.T) {
	type step = func(*Model, *Pull)
	hold := func(obstacle string) step { return func(m *Model, p *Pull) { m.Set(p, obstacle, true) } }
	review := func(how string) step { return func(m *Model, p *Pull) { m.Reviewed(p, how) } }
	override := func(m *Model, p *Pull) { m.Overridden(p, "allow", reviewStatus.Description) }
	push := func(m *Model, p *Pull) { m.Pushed(p, "next", Harmless) }
	fork := func(_ *Model, p *Pull) { p.Stranger = true }
	for name, c := range map[string]struct {
		steps []step
		green bool
	}{
		"a stranger, approved":         {[]step{fork, review(Approve)}, true},
		"a tag, approved":              {[]step{hold(PathTag), review(Approve)}, true},
		"a tag, approved by a pusher":  {[]step{hold(PathTag), review(ByPusher)}, false},
		"a push after the approval":    {[]step{hold(PathTag), review(Approve), push}, false},
		"a tag, overridden":            {[]step{hold(PathTag), override}, true},
		"a tag after the override":     {[]step{override, hold(PathTag)}, false},
		"the same, and approved":       {[]step{override, hold(PathTag), review(Approve)}, true},
		"a label, approved":            {[]step{hold(RegoLabel), review(Approve)}, false},
		"a label, overridden":          {[]step{hold(RegoLabel), push, override}, true},
		"a label after the override":   {[]step{override, hold(RegoLabel), review(Approve)}, false},
		"a dying baseline, approved":   {[]step{hold(DyingBaseline), review(Approve)}, false},
		"a dying baseline, overridden": {[]step{hold(DyingBaseline), override}, true},
	} {
		m, p := mergeable(History{Queue: true})
		for _, do := range c.steps {
			do(m, p)
		}
		m.Ran()
		posted, settled := m.Posted(p, p.Head(), approvedStatus), m.Settled(p, approvedStatus)
		m.QueuedByHand([]int{1})
		for _, got := range []*Mismatch{posted, settled, m.Landed(p)} {
			if (got == nil) != c.green {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
}

func TestAnIgnoredCheckHoldsNothing(t *testing.T) {
	m, p := mergeable(History{})
	m.Checked(p, IgnoredStatus, Red)
	m.Checked(p, IgnoredRun, Running)
	if got := m.Settled(p, allowStatus); got == nil || got.Promise != NeverStuck {
		t.Errorf("leaving it unmerged gave %+v", got)
	}
	if got := m.Landed(p); got != nil {
		t.Errorf("merging it gave %+v", got)
	}
}

func TestAnEmptyChangeIsNeverMerged(t *testing.T) {
	m, _ := mergeable(History{})
	if m.Landed(m.Opened(2, "empty", Empty)) == nil {
		t.Error("the model did not object")
	}
}

func TestALandingThatRevivesTheBaselineDoesNotExcuseItself(t *testing.T) {
	m, spared := mergeable(History{})
	other := m.Opened(2, "other", Harmless)
	m.Set(spared, DyingBaseline, true)
	m.Ran()
	m.RevivedBy(spared.Number)
	m.Set(nil, DyingBaseline, false)
	if first, next := m.Landed(spared), m.Landed(other); first == nil || next != nil {
		t.Errorf("got %+v, and then %+v", first, next)
	}
}

func TestThePauseBeforeARetryDoubles(t *testing.T) {
	m, p := mergeable(History{})
	m.Set(p, DyingBaseline, true)
	for run, want := range []time.Duration{0, 0, 15 * time.Minute, 30 * time.Minute, time.Hour} {
		m.Ran()
		if m.RetryPause() != want {
			t.Errorf("after run %d it is %s, want %s", run+1, m.RetryPause(), want)
		}
	}
}

func TestACampaignDrawsEverySituation(t *testing.T) {
	others := []string{OptionalStatus, OptionalRun, IgnoredStatus, IgnoredRun, RequiredStatus, RequiredRun, Empty, ByPusher}
	for _, way := range slices.Concat(obstacles, others) {
		count := 0
		for index := range 300 {
			if Generate(1, index, 10).Has(way) {
				count++
			}
		}
		if count < 5 {
			t.Errorf("%s is in %d of 300 histories", way, count)
		}
	}
}
