package explore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/outbound"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	// leastTimeout is how long a request may take before it counts as a hang, unless its scenario is slow anyway.
	leastTimeout = 2 * time.Second
	// lateBy is how much longer than usual a reply may take and its batch go on, and overtime the same for the rest of a scenario.
	lateBy, overtime = 100 * time.Millisecond, 300 * time.Millisecond
)

// order is the sides that a replay is made on, one after the other. together is for both at once.
type order []int

var (
	together     order
	baselineOnly = order{wire.Baseline}
)

// inTurn lets each side go first every other time, so that their times can be compared.
func inTurn(number int) order { return order{number % 2, 1 - number%2} }

// pass is one replay on one side.
type pass struct {
	side    int
	client  *httpclient.Client
	script  *script
	timeout time.Duration
	// step is nil if nothing is varied. With no batch, the replay stops there.
	step  *step
	batch []variation
	// donated has the request that each donor was about to send.
	donated map[*step]diff.Request
	// fallback answers the calls that the scenario does not plan, once it is varied. A variation may reach a feature's new call, and
	// a 501 for that would make a crash of it.
	fallback []outbound.Plan
	// recorder is the run's, from its first request on.
	recorder *outbound.Recorder

	// requests and own are the scenario's, by step.
	requests []diff.Request
	own      []diff.Exchange
	// varied has the exchanges of the first variations, and sent their whole requests. Both are empty if the step was not reached.
	varied []diff.Exchange
	sent   []diff.Request
	// deadline is set once they are sent, as the scenario may then poll for what never comes.
	deadline time.Time
	passed   bool
}

// replay runs a script with the same seed on each side, and sends a batch of variations at a step.
func (x *explorer) replay(ctx context.Context, s *script, at *step, batch []variation, sides order) (both [2]*pass) {
	x.replays, x.used = x.replays+1, true
	seed := func(run int) [32]byte {
		return sha256.Sum256(fmt.Appendf(nil, "%q explore %d %d", x.seed, x.replays, run))
	}
	on := func(side int) {
		run := func(p *pass, number int) *pass {
			p.side, p.client, p.timeout = side, x.sides.Client(side), leastTimeout+2*p.script.elapsed
			if p.fallback = x.featurePlans; p.script.steps == nil {
				p.timeout = x.Search
			}
			p.passed = p.script.WithStubs(x.sides.Stubs(side)).Replay(ctx, p.client, seed(number), p.send)
			return p
		}
		if both[side] = (&pass{script: s, step: at, batch: batch, donated: map[*step]diff.Request{}}); !x.sides.Reset(ctx, side) {
			return
		}
		for i, v := range batch {
			donor := v.donor
			if _, asked := both[side].donated[donor]; donor != nil && !asked {
				// It stops before the step, so that its session is still open.
				both[side].donated[donor] = diff.Request{}
				if requests := run(&pass{script: donor.script, step: donor}, i+1).requests; len(requests) > donor.index {
					both[side].donated[donor] = requests[donor.index]
				}
			}
		}
		run(both[side], 0)
	}
	if sides == nil {
		var running sync.WaitGroup
		running.Go(func() { on(wire.PR) })
		on(wire.Baseline)
		running.Wait()
	}
	for _, side := range sides {
		on(side)
	}
	return both
}

// send is the replay's [engine.Sender].
func (p *pass) send(ctx context.Context, call engine.Call) (*httpclient.Reply, error) {
	if ctx.Err() != nil || call.Step > len(p.own) || !p.deadline.IsZero() && time.Now().After(p.deadline) {
		return nil, engine.ErrStop
	}
	p.requests, p.own, p.recorder = append(p.requests[:call.Step], call.Request), p.own[:call.Step], call.Recorder
	if steps := p.script.steps; call.Step < len(steps) && steps[call.Step].Site == call.Site {
		call.Endpoint = steps[call.Step].Endpoint
	}
	switch {
	case p.step == nil || call.Step != p.step.index:
	case p.batch == nil:
		return nil, engine.ErrStop
	case call.Site == p.step.Site && p.answeredAsUsual():
		return p.sendBatch(ctx, call)
	}
	return p.sendOwn(ctx, call)
}

// answeredAsUsual reports whether the requests so far were answered as usual. If not, something has been used up or left behind.
func (p *pass) answeredAsUsual() bool {
	return slices.EqualFunc(p.own, p.script.steps[:len(p.own)], func(e diff.Exchange, s *step) bool {
		return e.Outcome() == s.outcomeOn(p.side)
	})
}

func (p *pass) sendOwn(ctx context.Context, call engine.Call) (reply *httpclient.Reply, err error) {
	p.own, reply, err = p.exchange(ctx, p.own, call)
	return reply, err
}

func (p *pass) exchange(ctx context.Context, to []diff.Exchange, call engine.Call) ([]diff.Exchange, *httpclient.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, min(p.timeout, cmp.Or(call.Timeout, p.timeout)))
	defer cancel()
	r := call.Request
	call.Recorder.Take() // those since the last reply are not this request's
	reply, err := p.client.Do(ctx, httpclient.Request{
		Method: r.Method, Path: r.Target, Header: r.Header, Body: r.Body, Jar: call.Jar, NoRedirects: call.NoRedirects, WithinReach: true,
	})
	to = append(to, diff.Append(nil, call.Answered(reply, err))...)
	diff.AddCalls(to, call.Recorder.Take())
	return to, reply, err
}

// sendBatch sends variations until one may have changed something, and returns the reply that the scenario goes on with.
func (p *pass) sendBatch(ctx context.Context, call engine.Call) (reply *httpclient.Reply, err error) {
	p.varied, p.sent = nil, nil
	first := p.batch[0]
	if first.after {
		if reply, err = p.sendOwn(ctx, call); !p.answeredAsUsual() {
			return reply, err
		}
	}
	call.Recorder.FallBackOn(p.fallback)
	for _, v := range p.batch {
		varied := call
		varied.Timeout = 0
		varied.Request, varied.Endpoint = v.request(p.step, p.requests, p.donated[v.donor]), v.endpoint(p.step)
		// The jar would put back what was varied, or add to it after a redirect.
		sameCookies := slices.Equal(varied.Request.Header["Cookie"], call.Request.Header["Cookie"])
		if !sameCookies || v.anonymous || v.donor != nil || v.route != nil {
			varied.Jar = nil
		}
		exchanges, got, failure := p.exchange(ctx, p.varied, varied)
		if p.varied, p.sent = exchanges, append(p.sent, varied.Request); !first.after {
			reply, err = got, failure
		}
		e := &p.varied[len(p.varied)-1]
		if failure != nil || p.step.isCostly(e) || writes(varied.Request.Method) && e.Succeeded() {
			break
		}
	}
	diff.AddCalls(p.varied, call.Recorder.TakeLate())
	p.deadline = time.Now().Add(2*p.script.elapsed + overtime)
	switch {
	case first.replaces(p.step):
		p.own = append(p.own, p.varied[len(p.varied)-1])
	case !first.after:
		return p.sendOwn(ctx, call)
	}
	return reply, err
}

// later returns the scenario's exchanges after the varied ones.
func (p *pass) later() []diff.Exchange {
	from := p.step.index
	if p.batch[0].after || p.batch[0].replaces(p.step) {
		from++
	}
	return p.own[min(from, len(p.own)):]
}

// lackedReply reports whether any request went without a reply in some way.
func (p *pass) lackedReply(how httpclient.NoReply) bool {
	return slices.ContainsFunc(slices.Concat(p.varied, p.own), func(e diff.Exchange) bool { return e.NoReply == how })
}

// restartIfEnded starts the sides afresh if a replay has ended or hung either, and says which have ended.
func (x *explorer) restartIfEnded(both [2]*pass) (ended [2]bool) {
	hung := false
	for _, p := range both {
		hung = hung || p != nil && p.lackedReply(httpclient.TimedOut)
	}
	for side, p := range both {
		ended[side] = !hung && p != nil && (p.lackedReply(httpclient.Disconnected) || len(p.own) == 0) && x.sides.Ended(side, 0)
	}
	if hung || ended[wire.PR] || ended[wire.Baseline] {
		x.restart()
	}
	return ended
}
