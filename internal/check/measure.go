package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
)

// Measure gathers what the checks run of one side. The coverage check sets it up in its Prepare, and reads it in its turn.
type Measure struct {
	// Files are those that changed on the side.
	Files []changed.File
	// Probe is nil if it could watch none of the files.
	Probe *probe.Probe
	// Reported is what the commands' own coverage reports say.
	Reported profile.Profile
	// Lines are the shell lines that ran with the probe: the commands, and a process backend's service.
	Lines []string
	// Scenarios says what the service reached during each visible scenario, by its id; under "", while it started.
	// It is empty unless the probe watched the service.
	Scenarios map[string]probe.Reached
	// Discounted holds the ids of the scenarios that count for nothing on this side, and Own those that the change adds.
	Discounted, Own map[string]bool
	// BeforeScenarios is what had run when the first scenario began.
	BeforeScenarios profile.Profile
	// Unrun holds, by path, the changed lines that never ran. The coverage check sets it in its turn.
	Unrun map[string]map[int]bool
	// Texts are looked for in the replies to the visible scenarios. Each is true once it has been found.
	Texts map[string]bool
}

// Measures holds nil for a side of which no line has to have run.
type Measures struct{ PR, Baseline *Measure }

// Probed returns what the probe has seen run, without the lines that only discounted scenarios reached.
func (m *Measure) Probed() profile.Profile {
	ran, counted := m.Probe.Profile(), m.ReachedBy(func(id string) bool { return !m.Discounted[id] })
	for path, lines := range m.ReachedBy(func(id string) bool { return m.Discounted[id] }) {
		for line := range lines {
			if ran[path].Lines[line] && !counted[path][line] && !m.BeforeScenarios[path].Lines[line] {
				ran[path].Lines[line] = false
			}
		}
	}
	return ran
}

// CountAsOwn notes a scenario that the change adds, and whether what it ran counts. m may be nil.
func (m *Measure) CountAsOwn(id string, counts bool) {
	if m != nil {
		m.Own[id], m.Discounted[id] = true, !counts
	}
}

// ReachedBy returns what the service reached during the scenarios whose ids match.
func (m *Measure) ReachedBy(matches func(id string) bool) probe.Reached {
	all := probe.Reached{}
	for id, reached := range m.Scenarios {
		if matches(id) {
			all.Add(reached)
		}
	}
	return all
}

// TakeLateLines lays on every scenario the lines that the service has reached only when none was running, as after a last reply.
func (m *Measure) TakeLateLines() {
	late := m.Probe.TakeTrace().All()
	for _, reached := range m.Scenarios {
		for path, lines := range reached {
			maps.DeleteFunc(late[path], func(line int, _ bool) bool { return lines[line] })
		}
	}
	late.Add(m.Scenarios[""])
	m.Scenarios[""] = late
}

// Unmeasured does work whose lines do not count as run. It ends a measured side's service, which would report them later.
func (e *Eval) Unmeasured(ctx context.Context, work func() error) (err error) {
	for side, m := range map[*Side]*Measure{&e.PR: e.Measures.PR, &e.Baseline: e.Measures.Baseline} {
		if m == nil || m.Probe == nil {
			continue
		}
		if err := m.Probe.Collect(ctx); err != nil {
			return fmt.Errorf("read the service's coverage: %w", err)
		}
		defer m.Probe.Checkpoint()()
		defer func() { err = cmp.Or(err, side.Reset(ctx)) }()
	}
	return work()
}
