package explore

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// maxSteps bounds the requests of one scenario that are varied.
const maxSteps = 100

// script is a scenario that passes on both sides or is fulfilled, and what it asks when nothing is varied.
type script struct {
	*engine.Scenario
	path    string
	far     bool
	elapsed time.Duration
	steps   []*step
	// fulfilled is true if it passes on the change alone. Its requests are varied only to see if access, a crash or the time differs.
	fulfilled bool
}

// step is one of a script's requests, with the baseline's reply.
type step struct {
	diff.Exchange
	script *script
	index  int
	// request is whole, which the exchange's is not.
	request diff.Request
	// user tells one login from another. It is "" without credentials.
	user string
	// onChange is the change's outcome. It differs from the baseline's only in a fulfilled script.
	onChange string
}

func (s *step) outcomeOn(side int) string {
	if side == wire.PR {
		return s.onChange
	}
	return s.Outcome()
}

func (s *step) sidesPart() bool { return s.onChange != s.Outcome() }

func (s *step) writes() bool { return writes(s.request.Method) }

// isCostly reports whether a variation of the step has taken much longer than it does.
func (s *step) isCostly(e *diff.Exchange) bool {
	return e.NoReply == httpclient.TimedOut || e.Reply.Elapsed > s.Reply.Elapsed+lateBy
}

func writes(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

// survey replays the scenarios as they are, within a third of the time for searching.
func (x *explorer) survey(ctx context.Context, e *engine.Engine, files []scenario.File) (scripts []*script) {
	for _, file := range files {
		if ctx.Err() != nil || len(scripts) > 0 && time.Since(x.began) > x.Search/3 || !x.searching(ctx) {
			x.result.OutOfTime = true
			break
		}
		loaded, problem := e.Load(ctx, file)
		if problem != nil {
			continue // it needs a capability that exploration denies
		}
		if s := (&script{Scenario: loaded, path: file.Path, far: x.Far[file.ID], fulfilled: x.Fulfilled[file.ID]}); x.learn(ctx, s) {
			scripts = append(scripts, s)
		}
	}
	return scripts
}

// learn finds a script's steps: the requests that two runs on each side make and get answered alike.
// In a fulfilled script, each side need only agree with itself.
func (x *explorer) learn(ctx context.Context, s *script) (replayable bool) {
	var runs [][2]*pass
	for range 2 {
		began := time.Now()
		both := x.replay(ctx, s, nil, nil, together)
		baseline := both[wire.Baseline]
		failsAsMeant := s.fulfilled && !baseline.lackedReply(httpclient.TimedOut) && !baseline.lackedReply(httpclient.Disconnected)
		if s.elapsed = time.Since(began); !both[wire.PR].passed || !baseline.passed && !failsAsMeant {
			x.restartIfEnded(both)
			break
		}
		runs = append(runs, both)
	}
	if len(runs) == 0 {
		return false
	}
	if s.fulfilled {
		x.featurePlans = append(x.featurePlans, runs[0][wire.PR].recorder.Successes()...)
	}
	first, last := runs[0][wire.Baseline], runs[len(runs)-1][wire.Baseline]
	for i, e := range first.own[:min(len(first.own), maxSteps)] {
		st := &step{Exchange: e, script: s, index: i, request: first.requests[i], onChange: e.Outcome()}
		if onChange := runs[0][wire.PR].own; s.fulfilled && i < len(onChange) {
			st.onChange = onChange[i].Outcome()
		}
		differs := func(p *pass) bool {
			return i >= len(p.own) || p.own[i].Site != e.Site || p.own[i].Outcome() != st.outcomeOn(p.side)
		}
		if slices.ContainsFunc(runs, func(both [2]*pass) bool { return slices.ContainsFunc(both[:], differs) }) {
			break
		}
		st.Endpoint, st.user = diff.WithIDs(e.Endpoint, last.own[i].Endpoint), userOf(first, last, i)
		if s.steps = append(s.steps, st); s.fulfilled {
			continue
		}
		if known := x.endpoints[st.Endpoint]; known == nil || !known.Succeeded() {
			x.endpoints[st.Endpoint] = st
		}
		x.noteKnown(st, runs)
	}
	return len(s.steps) > 0
}

// noteKnown remembers how a step's replies differ as it is. That is for the scenario itself to report, if it is no noise.
func (x *explorer) noteKnown(s *step, runs [][2]*pass) {
	var samples []sample
	for _, both := range runs {
		samples = append(samples, sample{was: both[wire.Baseline].own[s.index], now: both[wire.PR].own[s.index]})
	}
	changes, _ := x.weigh(samples, roughly, sample.direct)
	for _, c := range changes {
		c.Endpoint = s.Endpoint
		x.known[knownAs(c)] = true
	}
	for one := range slices.Chunk(samples, 1) {
		changes, _ = x.weigh(one, roughly, sample.direct)
		for _, c := range changes {
			c.Endpoint = s.Endpoint
			x.random[knownAs(c)] = x.random[knownAs(c)] || c.IsOneWord()
		}
	}
}
