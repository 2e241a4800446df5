package command

import (
	"context"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/change"
)

// has reports whether any of a version's runs lists a test.
func (v *version) has(id string) bool {
	return slices.ContainsFunc(v.runs, func(r *run) bool { return r.find(subject{oneTest, id}) != nil })
}

// onlyOn lists the tests that pass on one version and that the other lacks. A test stands for its subtests.
func onlyOn(v, other *version) []*entry {
	lacking := func(of subject) bool { return v.hasPassed(of) && !other.has(of.ID) }
	return v.entries(func(e *entry) bool { return isTest(e) && lacking(e.subject) && !lacking(subject{oneTest, e.Parent}) })
}

// gone lists the tests that the change no longer has. Where a failure or a skip kept one from running, that is the finding.
func (s *session) gone() []*entry {
	return slices.DeleteFunc(onlyOn(s.baseline, s.pr), func(e *entry) bool {
		parent := subject{oneTest, e.Parent}
		runs := s.pr.count(parent)
		parentStopped := s.pr.has(e.Parent) && runs.Failed == runs.Total && !always(s.baseline.count(parent))
		return parentStopped || s.newlyCutShort(s.pr, e.Suite)
	})
}

// newlyCutShort reports whether a suite never runs to its end on a version, and does on the baseline.
func (s *session) newlyCutShort(v *version, suite string) bool {
	whole := func(r *run) bool { return !r.CutShort[suite] && !r.Partial }
	return !slices.ContainsFunc(v.runs, whole) && slices.ContainsFunc(s.baseline.runs, whole)
}

// judgeGone returns a finding for each test that is gone, unless it was only renamed or regrouped.
// old has the runs of the baseline's tests on the change's code, which is oldTree.
func (s *session) judgeGone(ctx context.Context, gone []*entry, old *version, oldTree *change.Tree) (findings []decide.Finding, _ error) {
	if len(gone) == 0 {
		return nil, nil
	}
	// If the old tests no longer make a subtest either, it is the code that has dropped a case.
	regrouped := func(e *entry) bool { return s.pr.hasPassed(subject{oneTest, e.Parent}) && old.hasPassed(e.subject) }
	removed := unreplaced(slices.DeleteFunc(slices.Clone(gone), regrouped), onlyOn(s.pr, s.baseline), s.pr)
	for _, e := range removed {
		message := s.public(e.ID) + " passes on the baseline, and is gone"
		findings = append(findings, s.finding(decide.TestsWeakened, e.subject, kindRemoved, message))
	}
	if len(removed) == len(gone) || old == s.pr {
		return findings, nil
	}
	loss, err := s.coverageLost(ctx, oldTree)
	if err != nil || loss.none() {
		return findings, err
	}
	wasRemoved := map[*entry]bool{}
	for _, e := range removed {
		wasRemoved[e] = true
	}
	return append(findings, s.lossFinding(slices.DeleteFunc(gone, func(e *entry) bool { return wasRemoved[e] }), loss)), nil
}

// lossFinding is one for all the renamed tests, as nothing says which of them ran the lines.
func (s *session) lossFinding(renamed []*entry, lost loss) decide.Finding {
	var ids []string
	for _, e := range renamed {
		ids = append(ids, e.ID)
	}
	slices.Sort(ids) // parallel tests are reported in any order
	which := s.public(ids[0]) + " is"
	if len(ids) > 1 {
		which = fmt.Sprintf("%s and %d more are", s.public(ids[0]), len(ids)-1)
	}
	f := s.finding(decide.TestsWeakened, subject{oneTest, ids[0]}, kindRemoved, fmt.Sprintf("%s gone or renamed, and %s", which, lost))
	f.Digest = decide.Digest(fmt.Sprintf("%q %s", ids, lost.digest))
	return f
}

// unreplaced returns the tests that are gone with no new one beside them. One that has kept its
// name has moved, and the tests of a suite that is gone may be anywhere.
func unreplaced(gone, added []*entry, now *version) []*entry {
	suites, taken := map[string]bool{}, map[*entry]bool{}
	for _, e := range now.entries(isTest) {
		suites[e.Suite] = true
	}
	type place struct{ suite, parent, name string }
	pair := func(eligible func(*entry) bool, placeOf func(*entry) place) {
		free := map[place][]*entry{}
		for _, e := range added {
			if !taken[e] {
				free[placeOf(e)] = append(free[placeOf(e)], e)
			}
		}
		gone = slices.DeleteFunc(gone, func(e *entry) bool {
			beside := free[placeOf(e)]
			if len(beside) == 0 || !eligible(e) {
				return false
			}
			taken[beside[0]], free[placeOf(e)] = true, beside[1:]
			return true
		})
	}
	all := func(*entry) bool { return true }
	pair(all, func(e *entry) place { return place{name: e.Name} })
	pair(all, func(e *entry) place { return place{suite: e.Suite, parent: e.Parent} })
	pair(all, func(e *entry) place { return place{suite: e.Suite} })
	pair(func(e *entry) bool { return !suites[e.Suite] }, func(*entry) place { return place{} })
	return gone
}
