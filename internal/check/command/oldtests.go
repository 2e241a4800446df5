package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// The kinds of a tests_weakened finding.
const (
	kindSkipped   = "skipped"
	kindRemoved   = "removed"
	kindRewritten = "rewritten"
)

const withOldTests = "the change with the baseline's tests"

// judgeOldTests returns a finding for each test that passes on the baseline, and no longer guards the change.
func (s *session) judgeOldTests(ctx context.Context) (findings []decide.Finding, err error) {
	trees := s.eval.Given.Trees
	edited, err := s.eval.ChangedTests(ctx, s.check.Entry.Tests)
	oldTree := trees.PR
	if err == nil && len(edited) > 0 {
		// Added files go too: one could set up the others to pass.
		oldTree, err = trees.WithBaseline(ctx, func(path string) bool { return edited[path] })
	}
	if err != nil {
		return nil, check.Transient{Err: fmt.Errorf("find the tests that the change edits: %w", err)}
	}

	// old has the runs of the baseline's tests on the change's code.
	var old *version
	switch oldTree.ID {
	case trees.PR.ID:
		old = s.pr
	case trees.Baseline.ID:
		old = s.baseline
	default:
		if old, findings, err = s.runOldTests(ctx, oldTree); err != nil {
			return nil, err
		}
	}
	// Where the old tests fail or cannot run, that is the finding for all that it covers.
	named := func(e *entry) bool {
		return old == nil || old != s.pr && old != s.baseline && (s.newlyCutShort(old, e.Suite) || always(old.count(e.subject)))
	}
	gone := slices.DeleteFunc(s.gone(), named)
	for _, e := range s.baseline.entries(func(e *entry) bool { return passed(e) || e.Status == failedBelow }) {
		if now := s.pr.runs[0].find(e.subject); now != nil && now.Status == testreport.Skipped && !s.pr.hasPassed(e.subject) && !named(e) {
			message := s.public(e.ID) + " runs on the baseline, and is now skipped"
			findings = append(findings, s.finding(decide.TestsWeakened, e.subject, kindSkipped, message))
		}
	}
	removed, err := s.judgeGone(ctx, gone, old, oldTree)
	return append(findings, removed...), err
}

// runOldTests runs the baseline's tests on the change's code. The version is nil if they could not run at all.
func (s *session) runOldTests(ctx context.Context, tree *change.Tree) (old *version, findings []decide.Finding, err error) {
	s.eval.Progress(fmt.Sprintf("running %s on %s", s.check.Name(), withOldTests))
	add := func(ctx context.Context, v *version, how options) error {
		r, err := s.execute(ctx, v, how)
		if err == nil {
			v.runs = append(v.runs, r)
		}
		return err
	}
	old = &version{name: withOldTests, tree: tree}
	err = s.onOwnSide(ctx, old, func() error {
		if err := add(ctx, old, options{}); err != nil {
			return err
		}
		return s.settle(ctx, old, add)
	})
	if failure, own := errors.AsType[unusable](err); own {
		s.eval.Result.Output = failure.output
		finding := s.finding(decide.TestsWeakened, s.command(), kindRewritten, failure.gap.Cause)
		return nil, []decide.Finding{finding}, nil
	} else if err != nil {
		return nil, nil, err
	}
	entries, counts := s.failures(old)
	for i, e := range entries {
		// One that fails as the change has it too has been judged already.
		if _, against := codes[counts[i].outcome()]; !against || always(s.pr.count(e.subject)) || counts[i].baseline.Total == 0 {
			continue
		}
		findings = append(findings, s.finding(decide.TestsWeakened, e.subject, kindRewritten, s.describeOldFailure(e)))
		s.show(e, counts[i], " (as on the baseline)")
	}
	return old, findings, nil
}

func (s *session) describeOldFailure(e *entry) string {
	switch name := s.public(e.ID); {
	case e.Level == wholeSuite:
		return "the baseline's tests in " + name + " no longer build, load or finish with this change"
	case e.Level == wholeCommand:
		return "the command of " + name + " passes only with the tests as the change rewrote them"
	case s.pr.hasPassed(e.subject):
		return name + " passes only as the change rewrote it"
	case s.pr.runs[0].find(e.subject) != nil:
		return name + " is now skipped, and fails with this change"
	default:
		return name + " is gone, and fails with this change"
	}
}

// onOwnSide builds a version's tree apart from the two sides, as a build may compile the tests, and removes it after use.
func (s *session) onOwnSide(ctx context.Context, v *version, use func() error) error {
	built, discard, err := s.eval.BuildSide(ctx, v.tree.ID, v.measure)
	defer discard()
	if failure, own := errors.AsType[*side.Failure](err); own {
		return unusable{gap: s.gap(failure.Hint(), "cannot run on %s, as %s", v.name, failure.Cause), output: failure.Output}
	} else if err != nil {
		return check.Transient{Err: err}
	}
	v.side = check.Side{Side: built, Endpoint: s.pr.side.Endpoint}
	return use()
}
