package engine

import (
	"context"
	"errors"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/outbound"
)

// Call is a request that a replayed scenario wants to send to the side's own service.
type Call struct {
	// Step counts the requests before it. Each try of sigil.eventually starts from the same count.
	Step int
	// Exchange has no reply yet.
	diff.Exchange
	NoRedirects bool
	// Jar has a session's cookies. Those for the request's own path are also in its header.
	Jar httpclient.Jar
	// Timeout is 0 unless the scenario sets one.
	Timeout time.Duration
	// Recorder has the calls to the side's stubs, for the Sender to take. It may be nil.
	Recorder *outbound.Recorder
}

// A Sender answers a replay's calls, with whatever requests it likes.
type Sender func(context.Context, Call) (*httpclient.Reply, error)

// ErrStop is what a Sender returns to end the replay.
var ErrStop = errors.New("the replay was stopped")

// replayAllowance is added to a scenario's budget, for what its Sender adds.
const replayAllowance = time.Minute

// Replay runs the scenario with send in the place of the client, which only says where the side is. A failed expectation does
// not end it, so that its later requests are still made. A request to any other origin does, and is not sent.
func (s *Scenario) Replay(ctx context.Context, client *httpclient.Client, seed [32]byte, send Sender) (passed bool) {
	outcome, _ := newRun(s, client, seed).performWithStubs(ctx, s.budget+replayAllowance, func(r *run, state *lua.LState) {
		r.sender = send
		r.drive(state)
	})
	return outcome.Passed
}

// do sends a request, or hands it to the replay's sender.
func (r *run) do(ctx context.Context, state *lua.LState, req request) (*httpclient.Reply, error) {
	if r.sender == nil {
		diff.AddCalls(r.exchanges, r.recorder.Take()) // those since the last reply
		reply, err := r.client.Do(ctx, req.Request)
		r.note(state, req, reply, err)
		diff.AddCalls(r.exchanges, r.recorder.Take())
		return reply, err
	}
	e, own := r.exchangeOf(state, req)
	if !own {
		return nil, ErrStop
	}
	call := Call{
		Step: len(r.exchanges), Exchange: e, NoRedirects: req.NoRedirects, Jar: req.Jar, Timeout: req.timeout, Recorder: r.recorder,
	}
	r.exchanges = append(r.exchanges, e)
	return r.sender(r.ctx, call)
}
