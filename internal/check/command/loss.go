package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/check/testfiles"
)

// line is one line of the change's code.
type line struct {
	file   string
	number int
}

// loss is what the baseline's tests run of the change's code, and its own tests do not.
type loss struct {
	lines []line
	// unknown is true if what the tests run could not be measured.
	unknown bool
	// digest stands for the lines' text.
	digest string
}

func (l loss) none() bool { return len(l.lines) == 0 && !l.unknown }

func (l loss) String() string {
	if l.unknown {
		return "nothing measures whether other tests run what it ran"
	}
	first := l.lines[0]
	return fmt.Sprintf("the tests no longer run %s, starting at %s:%d", decide.Count(len(l.lines), "line"), first.file, first.number)
}

// coverageLost measures the whole of the change's code under the old tests and under the new, each on a side of its own.
func (s *session) coverageLost(ctx context.Context, oldTree *change.Tree) (loss, error) {
	s.eval.Progress(fmt.Sprintf("measuring whether the renamed tests of %s still run the same code", s.check.Name()))
	sources, ships, err := testfiles.Shipped(ctx, s.eval.Given.Trees, s.check.Entry.Tests, probe.Measures)
	if err != nil {
		return loss{}, check.Transient{Err: err}
	}
	watching := func(name string, tree *change.Tree) *version {
		return &version{name: name, tree: tree, measure: &check.Measure{Probe: probe.New(sources), Reported: profile.Profile{}}}
	}
	old, now := watching(withOldTests, oldTree), watching(s.pr.name, s.pr.tree)
	var lost loss
	err = s.onOwnSide(ctx, old, func() error {
		return s.onOwnSide(ctx, now, func() (err error) {
			lost, err = s.compareRuns(ctx, old, now, ships)
			return err
		})
	})
	if errors.As(err, new(unusable)) {
		return loss{unknown: true}, nil
	}
	lost.digest = digestOf(lost.lines, sources)
	return lost, err
}

// compareRuns counts a line as lost only if the old tests run it every time and the new ones never, as some lines run by chance.
func (s *session) compareRuns(ctx context.Context, old, now *version, ships func(string) bool) (lost loss, _ error) {
	for try := 0; try == 0 || try < leastRuns && len(lost.lines) > 0 && s.affords(old.took+now.took); try++ {
		before, err := s.linesRun(ctx, old)
		if err != nil {
			return lost, err
		}
		after, err := s.linesRun(ctx, now)
		if err != nil {
			return lost, err
		}
		if try == 0 {
			lost.lines = slices.DeleteFunc(slices.Collect(maps.Keys(before)), func(l line) bool { return !ships(l.file) })
			lost.unknown = len(lost.lines) == 0
		}
		lost.lines = slices.DeleteFunc(lost.lines, func(l line) bool { return after[l] || !before[l] })
	}
	slices.SortFunc(lost.lines, func(a, b line) int { return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.number, b.number)) })
	return lost, nil
}

// linesRun runs the command once, and returns the lines that this run ran.
func (s *session) linesRun(ctx context.Context, v *version) (map[line]bool, error) {
	defer v.measure.Probe.Checkpoint()()
	r, err := s.execute(ctx, v, options{measured: true})
	if err != nil {
		return nil, err
	}
	lines := map[line]bool{}
	for _, found := range []profile.Profile{v.measure.Probe.Profile(), r.coverage} {
		for path, file := range found {
			for number, ran := range file.Lines {
				if ran {
					lines[line{path, number}] = true
				}
			}
		}
	}
	return lines, nil
}

// digestOf leaves out the lines' numbers where their text is known, as another change may move them.
func digestOf(lines []line, sources map[string][]byte) string {
	var text strings.Builder
	var source []string
	for i, l := range lines {
		if i == 0 || l.file != lines[i-1].file {
			source = strings.Split(string(sources[l.file]), "\n")
		}
		if l.number >= 1 && l.number <= len(source) && len(source) > 1 {
			fmt.Fprintln(&text, l.file, source[l.number-1])
		} else {
			fmt.Fprintln(&text, l.file, l.number)
		}
	}
	return decide.Digest(text.String())
}
