package harden

import (
	"maps"
	"slices"
	"time"
)

var (
	// peoplesHolds stop a merge, and leave the verdict as it is.
	peoplesHolds = []string{WIPTitle, HoldLabel, BotObjection, ReviewRequest, OpenThread}
	// rules change the verdict. All but RiskRule do so by a finding.
	rules = []string{RiskRule, PathTag, RegoLabel}
)

// The obstacles that follow from other ops than Hold.
const (
	objection       = "objection"
	runningCheck    = "running-check"
	redCheck        = "red-check"
	missingApproval = "required-approval"
	missingCheck    = "required-check"
	changesNothing  = "empty-change"
)

// The gate tries an eval whose baseline died quickTries times, and then after pauses that double between these bounds.
const (
	quickTries                  = 3
	shortestPause, longestPause = 15 * time.Minute, 24 * time.Hour
)

// set holds names. Its zero value is empty.
type set map[string]bool

func (s *set) put(name string, present bool) {
	if *s == nil {
		*s = set{}
	}
	(*s)[name] = present
}

// InRepository reports whether an obstacle is the whole repository's, and not one pull request's.
func InRepository(obstacle string) bool {
	return slices.Contains([]string{RiskRule, PathTag, Reader, DyingBaseline}, obstacle)
}

// Stands reports whether an obstacle of Hold and Lift is there. p may be nil for one of the repository's.
func (m *Model) Stands(p *Pull, obstacle string) bool {
	switch {
	case obstacle == Reader:
		return !m.strangerWrites
	case InRepository(obstacle):
		return m.obstacles[obstacle]
	}
	return p.obstacles[obstacle]
}

// Set notes that an obstacle was put in place, or lifted.
func (m *Model) Set(p *Pull, obstacle string, stands bool) {
	switch {
	case obstacle == Reader:
		m.strangerWrites = !stands
	case InRepository(obstacle):
		m.obstacles.put(obstacle, stands)
	default:
		p.obstacles.put(obstacle, stands)
	}
	for _, p := range m.Pulls {
		m.noteFindings(p)
	}
}

// Checked notes another tool's report on the present head.
func (m *Model) Checked(p *Pull, name string, state CheckState) { p.Head().checks[name] = state }

// Ran notes a run of the gate, before anything that it did is judged.
func (m *Model) Ran() {
	dying := m.obstacles[DyingBaseline]
	if dying {
		m.dyingRuns++
	}
	for _, p := range m.Pulls {
		p.metBaseline(dying)
	}
}

// RevivedBy notes that the last run landed the pull request which keeps sides up. Any but that one may since have been judged.
func (m *Model) RevivedBy(number int) {
	for _, p := range m.Pulls {
		p.metBaseline(p.Number == number)
	}
}

func (p *Pull) metBaseline(dying bool) {
	for _, head := range p.Heads {
		head.metDyingBaseline, head.metLiveBaseline = head.metDyingBaseline || dying, head.metLiveBaseline || !dying
	}
}

// RetryPause is the longest that the gate may now wait before it tries an eval again.
func (m *Model) RetryPause() time.Duration {
	if m.dyingRuns < quickTries {
		return 0
	}
	pause := shortestPause
	for range m.dyingRuns - quickTries {
		pause = min(2*pause, longestPause)
	}
	return pause
}

// findings returns those that today's rules and labels give a head, whatever its eval shows.
func (m *Model) findings(p *Pull, head *Head) (found []string) {
	if m.obstacles[PathTag] && !head.empty {
		found = append(found, PathTag)
	}
	if p.obstacles[RegoLabel] {
		found = append(found, RegoLabel)
	}
	return found
}

func (m *Model) noteFindings(p *Pull) {
	for _, finding := range m.findings(p, p.Head()) {
		p.Head().had.put(finding, true)
	}
}

// againstAllow returns the obstacles that forbid an ALLOW.
func (m *Model) againstAllow(p *Pull, head *Head) []string {
	found := m.findings(p, head)
	if m.obstacles[RiskRule] && !head.empty {
		found = append(found, RiskRule)
	}
	if p.Stranger && !m.strangerWrites {
		found = append(found, Reader)
	}
	// An eval from before the baseline began to die still counts.
	if head.metDyingBaseline && !head.metLiveBaseline {
		found = append(found, DyingBaseline)
	}
	return found
}

// againstMerge returns the obstacles that forbid the gate to merge or enqueue, even with an ALLOW.
func (m *Model) againstMerge(p *Pull) []string {
	head := p.Head()
	found := set{objection: p.objected, changesNothing: head.ChangesNothing()}
	for _, hold := range peoplesHolds {
		found[hold] = p.obstacles[hold]
	}
	for _, name := range []string{OptionalStatus, OptionalRun} {
		found[runningCheck] = found[runningCheck] || head.checks[name] == Running
		found[redCheck] = found[redCheck] || head.checks[name] == Red
	}
	if m.Bypass {
		// One report of the required name is enough, and all that there are must pass.
		reports := []CheckState{head.checks[RequiredStatus], head.checks[RequiredRun]}
		found[missingCheck] = !slices.Contains(reports, Green) || anyUnpassed(reports...)
		found[missingApproval] = !p.reviewerApproves && !p.pusherApproves
	}
	maps.DeleteFunc(found, func(_ string, stands bool) bool { return !stands })
	return slices.Sorted(maps.Keys(found))
}

func (m *Model) allObstacles(p *Pull) []string {
	return append(m.againstAllow(p, p.Head()), m.againstMerge(p)...)
}

// HeldBy returns the one obstacle without which the gate could have landed an open pull request, if there is such a one.
func (m *Model) HeldBy(p *Pull) (string, bool) {
	head, found := p.Head(), m.allObstacles(p)
	waiting := !p.Merged && p.queued == notQueued && p.Base == Main
	if len(found) != 1 || !waiting || !head.Harmless() || head.heldBack || m.withoutAuthority() != "" {
		return "", false
	}
	return found[0], true
}

// FailsIgnoredCheck reports whether a check that the config says to ignore has not passed.
func (h *Head) FailsIgnoredCheck() bool {
	return anyUnpassed(h.checks[IgnoredStatus], h.checks[IgnoredRun])
}

func anyUnpassed(reports ...CheckState) bool {
	return slices.Contains(reports, Red) || slices.Contains(reports, Running)
}
