package command

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// suite runs parts of a command again, once its check is over.
type suite struct {
	*session
	// unreliable are left out, as one that panics would keep others from running.
	unreliable []*entry
	// failed holds what has failed in a rerun, by its id there.
	failed map[string]*entry
	// last is the last rerun that was not for one test.
	last *run
}

// offerSuite leaves the command for later checks, with what its measured runs have reached.
func (s *session) offerSuite() {
	again := &suite{session: s, failed: map[string]*entry{}}
	offered := check.Suite{Entry: s.check.Entry, Took: s.pr.took, Unreliable: map[string]bool{}, Rerun: again.rerun}
	if m := s.pr.measure; m != nil && m.Probe != nil {
		offered.Trace = m.Probe.TakeTrace()
	}
	for _, e := range slices.Concat(s.pr.entries(failed), s.baseline.entries(failed)) {
		// A test that the change fixes has failed on the baseline, and is the best evidence of all.
		if s.pr.count(e.subject).Failed == 0 && always(s.baseline.count(e.subject)) || offered.Unreliable[e.rerunID()] {
			continue
		}
		if offered.Unreliable[e.rerunID()] = true; isTest(e) && len(again.unreliable) < maxSelected {
			again.unreliable = append(again.unreliable, e)
		}
	}
	s.eval.Suites = append(s.eval.Suites, offered)
}

func (e *entry) rerunID() string { return string(e.Level) + ":" + e.ID }

func (s *suite) rerun(ctx context.Context, wanted check.Rerun) (check.RerunResult, error) {
	how := options{rerun: &wanted, leaveOut: s.unreliable}
	if e := s.failed[wanted.Only]; e != nil && isTest(e) {
		wanted.Tests = inSuiteOf(e, wanted.Tests)
		how.leaveOut, how.only = s.besides(e, wanted.Tests), []*entry{outermost(e, s.check.Entry.Format)}
	}
	// A service that never becomes ready must not take the whole of its usual time.
	limited, cancel := context.WithTimeout(ctx, 2*wanted.Timeout+10*time.Second)
	defer cancel()
	r, err := s.execute(limited, &version{name: s.pr.name, side: s.eval.PR, tree: s.pr.tree}, how)
	switch left, isUnusable := errors.AsType[unusable](err); {
	case ctx.Err() != nil:
		return check.RerunResult{}, ctx.Err()
	case limited.Err() != nil, left.stopped:
		return check.RerunResult{Stopped: true}, nil
	case isUnusable:
		whole := entry{subject: s.command()}
		return check.RerunResult{Failed: []check.Failure{{ID: whole.rerunID(), Crashed: true}}}, nil
	case err != nil || wanted.EachTest:
		return check.RerunResult{}, err
	}
	if how.only == nil {
		s.last = r
	}
	result := check.RerunResult{Passed: map[string]bool{}}
	for _, e := range r.Entries {
		if result.Passed[e.rerunID()] = passed(e); failed(e) {
			s.failed[e.rerunID()] = e
			failure := check.Failure{ID: e.rerunID(), OneTest: isTest(e), Crashed: crashed(e, s.check.Entry.Format)}
			result.Failed = append(result.Failed, failure)
		}
	}
	return result, nil
}

// besides lists the tests that ran with one under node --test, which can be told only what to leave out.
func (s *suite) besides(e *entry, selected []probe.Test) []*entry {
	if len(selected) == 0 || selected[0].Runner != probe.NodeTest {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(s.last.Entries), func(other *entry) bool {
		return !isTest(other) || strings.Contains(e.ID, other.Name)
	})
	return others[:min(len(others), maxSelected)]
}

// outermost returns a Go test with all its subtests, which may depend on each other.
func outermost(e *entry, format config.Format) *entry {
	if format != config.FormatGoTest {
		return e
	}
	name, _, _ := strings.Cut(e.Name, "/")
	return &entry{Name: name}
}

// inSuiteOf leaves out the Go packages that a test is surely not in, as each would have to be linked.
func inSuiteOf(e *entry, tests []probe.Test) []probe.Test {
	own := slices.DeleteFunc(slices.Clone(tests), func(t probe.Test) bool { return path.Base(t.Path) != path.Base(e.Suite) })
	if len(own) == 0 || own[0].Runner != probe.GoTest {
		return tests
	}
	return own
}

var asserts = lazyregexp.New(`(?m)AssertionError(:| \[|$)|ERR_ASSERTION|^(E +)?(assert|Failed:) |expect\(received|^ *Expected\b|--- FAIL`)

// crashed tells an error from a failed assertion, by the usual words of the runners. A trace may quote the test, which has such words too.
func crashed(e *entry, format config.Format) bool {
	panicked := strings.Contains(e.message, "panic: ") || strings.Contains(e.message, "fatal error: ")
	return panicked || e.Level == wholeSuite || (format != config.FormatGoTest || !isTest(e)) && !asserts.MatchString(e.message)
}
