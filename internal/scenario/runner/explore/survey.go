package explore

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// maxSteps bounds the requests of one scenario that are varied.
const maxSteps = 100

// script is a scenario that passes on both sides, and what it asks when nothing is varied.
type script struct {
	*engine.Scenario
	path    string
	far     bool
	elapsed time.Duration
	steps   []*step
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
}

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
		if s := (&script{Scenario: loaded, path: file.Path, far: x.Far[file.ID]}); x.learn(ctx, s) {
			scripts = append(scripts, s)
		}
	}
	return scripts
}

// learn finds a script's steps: the requests that two runs on each side make and get answered alike.
func (x *explorer) learn(ctx context.Context, s *script) (replayable bool) {
	var runs [][2]*pass
	for range 2 {
		began := time.Now()
		both := x.replay(ctx, s, nil, nil, together)
		if s.elapsed = time.Since(began); !both[wire.PR].passed || !both[wire.Baseline].passed {
			x.restartIfEnded(both)
			break
		}
		runs = append(runs, both)
	}
	if len(runs) == 0 {
		return false
	}
	first, last := runs[0][wire.Baseline], runs[len(runs)-1][wire.Baseline]
	for i, e := range first.own[:min(len(first.own), maxSteps)] {
		differs := func(p *pass) bool {
			return i >= len(p.own) || p.own[i].Site != e.Site || p.own[i].Outcome() != e.Outcome()
		}
		if slices.ContainsFunc(runs, func(both [2]*pass) bool { return slices.ContainsFunc(both[:], differs) }) {
			break
		}
		e.Endpoint = withIDs(e.Endpoint, last.own[i].Endpoint)
		st := &step{Exchange: e, script: s, index: i, request: first.requests[i], user: userOf(first, last, i)}
		if s.steps = append(s.steps, st); x.endpoints[e.Endpoint] == nil || !x.endpoints[e.Endpoint].Succeeded() {
			x.endpoints[e.Endpoint] = st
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

// withIDs takes for ids the segments in which two runs' endpoints differ.
func withIDs(endpoint, other string) string {
	segments := strings.Split(endpoint, "/")
	for i, segment := range strings.Split(other, "/") {
		if i < len(segments) && segments[i] != segment {
			segments[i] = anID
		}
	}
	return strings.Join(segments, "/")
}

func credentialsOf(r diff.Request) http.Header {
	credentials := http.Header{}
	for name, values := range r.Header {
		if vary.IsCredential(name) {
			credentials[name] = values
		}
	}
	return credentials
}

// userOf names who sends a step, given two runs: by the credentials if they are fixed, and else by the request that got them.
// Users that each run makes up are all one, since any other run has another.
func userOf(first, last *pass, index int) string {
	credentials := credentialsOf(first.requests[index])
	if len(credentials) == 0 {
		return ""
	}
	if fixed := fmt.Sprint(credentials); fixed == fmt.Sprint(credentialsOf(last.requests[index])) {
		return fixed
	}
	for i, e := range first.own[:index] {
		if login, again := first.requests[i], last.requests[i]; issued(&e, credentials) {
			if login.Target != again.Target || string(login.Body) != string(again.Body) {
				break
			}
			return fmt.Sprint(login.Target, login.Header, string(login.Body))
		}
	}
	return "made up"
}

// issued reports whether a reply holds the token of some credentials.
func issued(e *diff.Exchange, credentials http.Header) bool {
	const shortestToken = 8
	reply := fmt.Sprint(e.Reply.Header, e.Reply.Redirects, string(e.Reply.Body))
	for _, values := range credentials {
		for token := range strings.FieldsFuncSeq(values[0], func(r rune) bool { return strings.ContainsRune(" ;=", r) }) {
			if len(token) >= shortestToken && strings.Contains(reply, token) {
				return true
			}
		}
	}
	return false
}
