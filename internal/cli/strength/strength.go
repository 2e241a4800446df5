// Package strength measures what a suite of scenarios would notice. It runs them
// through a proxy that spoils one reply at a time, and counts the faults that some
// scenario catches. Start at [Measure].
package strength

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// maxSingles is how many of a scenario's replies from one endpoint are spoiled one by one.
const maxSingles = 5

// Options bound a measurement.
type Options struct {
	// No fault is begun after Budget, or beyond MaxFaults if that is above 0.
	Budget    time.Duration
	MaxFaults int
	Progress  func(done, total int, next string)
}

// stable is a scenario that passes, again and again, when nothing is spoiled.
type stable struct {
	file     scenario.File
	declared []string
	chances  map[Fault]int
}

type measurement struct {
	job   wire.Job
	proxy *proxy
	runs  int
}

// Measure takes a job with one target. The job's seed settles the order of the faults.
func Measure(ctx context.Context, job wire.Job, o Options) (Report, error) {
	deadline := time.Now().Add(o.Budget)
	r := Report{SchemaVersion: report.SchemaVersion, Service: job.Exec.Service, Seed: job.Seed, Survivors: []Fault{}, LeftOut: []string{}}
	p, err := startProxy(job.Targets[0])
	if err != nil {
		return r, err
	}
	defer p.server.Close()
	m := &measurement{job: through(job, p), proxy: p}
	suite, faults, err := m.learn(ctx, &r, o)
	if err != nil {
		return r, err
	}
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(job.Seed))))
	random.Shuffle(len(faults), func(a, b int) { faults[a], faults[b] = faults[b], faults[a] })
	r.Faults = len(faults)
	if o.MaxFaults > 0 {
		faults = faults[:min(len(faults), o.MaxFaults)]
	}
	for i, fault := range faults {
		if time.Now().After(deadline) {
			break
		}
		o.Progress(i, len(faults), fault.Endpoint+" "+fault.Field)
		switch outcome, err := m.try(ctx, suite, fault); {
		case err != nil:
			return r, err
		case outcome == caught:
			r.Caught++
		case outcome == survived:
			r.Survivors = append(r.Survivors, fault)
		}
	}
	slices.SortFunc(r.Survivors, inOrder)
	if r.Tried = r.Caught + len(r.Survivors); r.Tried > 0 {
		r.Score = float64(r.Caught) / float64(r.Tried)
	}
	return r, nil
}

func inOrder(a, b Fault) int {
	return cmp.Or(cmp.Compare(a.Endpoint, b.Endpoint), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Kind, b.Kind))
}

func through(job wire.Job, p *proxy) wire.Job {
	job.Targets = []wire.Target{{Origin: p.address, Stubs: job.Targets[0].Stubs}}
	job.Concurrency, job.Resets = 1, slices.Clone(job.Resets)
	for i, hook := range job.Resets {
		if hook.Service == "" {
			job.Resets[i].Headers = map[string]string{resetHeader: "1"}
			maps.Copy(job.Resets[i].Headers, hook.Headers)
		}
	}
	return job
}

// learn runs each scenario twice unspoiled, and returns those that pass with the faults that they could meet.
func (m *measurement) learn(ctx context.Context, r *Report, o Options) (suite []stable, _ []Fault, _ error) {
	faults := map[Fault]int{}
	for i, file := range m.job.Scenarios {
		o.Progress(i, len(m.job.Scenarios), "trying "+file.ID)
		s := stable{file: file}
		first, _, err := m.run(ctx, s, Fault{}, 0)
		if err != nil {
			return nil, nil, err
		}
		s.declared = first.Meta.Endpoints
		second, chances, err := m.run(ctx, s, Fault{}, 0)
		if err != nil {
			return nil, nil, err
		}
		s.chances = chances
		if first.Failure() != nil || second.Failure() != nil {
			r.LeftOut = append(r.LeftOut, file.ID)
			continue
		}
		suite = append(suite, s)
		maps.Copy(faults, chances)
	}
	if len(faults) == 0 {
		return nil, nil, hint.With(errors.New("no scenario both sends a request and passes twice in a row"),
			"see what sigil-ci scenario run says; one that passes only once needs a reset hook or generated data")
	}
	return suite, slices.SortedFunc(maps.Keys(faults), inOrder), nil
}

func (m *measurement) run(ctx context.Context, s stable, fault Fault, nth int) (result wire.FileResult, chances map[Fault]int, err error) {
	job := m.job
	m.runs++
	job.Scenarios, job.Seed = []scenario.File{s.file}, fmt.Sprint(job.Seed, "/", m.runs)
	chances = m.proxy.during(plan{s.declared, fault, nth}, func() {
		var results []wire.FileResult
		if results, err = scenarios.RunJob(ctx, job, nil, nil); err == nil {
			result = results[0]
		}
	})
	return result, chances, err
}

type outcome int

const (
	// unclear: the fault could not be applied again, or a scenario also failed without it.
	unclear outcome = iota
	survived
	caught
)

// try gives every scenario that meets a fault its chance to catch it.
func (m *measurement) try(ctx context.Context, suite []stable, fault Fault) (outcome, error) {
	applied, flaky := false, false
	for _, s := range suite {
		var turns []int
		for nth := range min(s.chances[fault], maxSingles) {
			turns = append(turns, nth)
		}
		// A real fault spoils every reply. Asking again gets past a single one.
		for i := 0; i < len(turns); i++ {
			result, chances, err := m.run(ctx, s, fault, turns[i])
			if err != nil {
				return unclear, err
			}
			if result.Failure() == nil {
				applied = applied || chances[fault] > max(turns[i], 0)
				if chances[fault] > 1 && !slices.Contains(turns, everyReply) {
					turns = append(turns, everyReply)
				}
				continue
			}
			clean, _, err := m.run(ctx, s, Fault{}, 0)
			if err != nil || clean.Failure() == nil && chances[fault] > max(turns[i], 0) {
				return caught, err
			}
			flaky = true
		}
	}
	if applied && !flaky {
		return survived, nil
	}
	return unclear, nil
}
