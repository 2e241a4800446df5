// Package outbound answers and records the calls that a side makes to its stubs during one run. Start at [Record].
package outbound

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// Bounds on the calls of one run, to all of its side's stubs.
const (
	maxCalls  = 1000
	maxHeads  = 4 << 20
	maxBodies = 32 << 20
)

// linger is how long after a reply a call is still waited for. One that a service makes in the background would otherwise miss its run.
const linger = 20 * time.Millisecond

// Plan is how a stub answers the calls that fit.
type Plan struct {
	Stub, Method string
	// Path has no query. A segment such as {id} fits any.
	Path string
	// Replies are given in turn, and the last from then on.
	Replies []stub.Reply
}

// Recorder holds one run's plans and calls. A nil one is that of a side with no stubs. It is safe for concurrent use.
type Recorder struct {
	stop func()

	mu    sync.Mutex
	plans []Plan
	// successes has each plan that has a reply below 400, with the first such. fallback is for the calls that no plan fits.
	successes, fallback []Plan
	calls               []stub.Call
	// taken counts the calls that Take has returned, which it last did at takenAt.
	taken   int
	takenAt time.Time
	// heads and bodies are the bytes that the calls hold.
	heads, bodies int
	trouble       Trouble
}

// Trouble is what went wrong with a run's calls. Its text is partly the service's.
type Trouble struct {
	// Excess says which limit the service passed. No call is recorded from then on.
	Excess string
	// Unplanned describes the first call that no plan fitted.
	Unplanned string
}

// Record answers for a side's stubs, with no plans yet, until Stop. It returns nil for a nil address.
func Record(at *stub.Address) (_ *Recorder, err error) {
	if at == nil {
		return nil, nil
	}
	r := new(Recorder)
	if r.stop, err = stub.Answer(at.Socket, r.answer); err != nil {
		return nil, fmt.Errorf("answer for the stubs: %w", err)
	}
	return r, nil
}

// Stop ends the run. Later calls get 501 from the gate, and are recorded nowhere.
func (r *Recorder) Stop() Trouble {
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trouble
}

// Plan adds a plan, which goes before the earlier ones.
func (r *Recorder) Plan(p Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.plans = append(r.plans, p)
	if i := slices.IndexFunc(p.Replies, func(reply stub.Reply) bool { return reply.Status < http.StatusBadRequest }); i >= 0 {
		p.Replies = p.Replies[i : i+1]
		r.successes = append(r.successes, p)
	}
}

// Successes returns the plans so far that have a reply below 400, each with only the first such.
func (r *Recorder) Successes() []Plan {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.successes)
}

// FallBackOn has another run's successes answer the calls that none of this run's plans fits.
func (r *Recorder) FallBackOn(successes []Plan) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fallback = successes
}

// Calls returns all the calls to one stub so far, in order.
func (r *Recorder) Calls(name string) []stub.Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.calls), func(c stub.Call) bool { return c.Stub != name })
}

// Take returns the calls that have come since it last did.
func (r *Recorder) Take() []stub.Call {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.takenAt = time.Now()
	return r.untaken()
}

// TakeLate is Take, once the service has had a moment since the last Take to call in the background.
func (r *Recorder) TakeLate() []stub.Call {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	until := r.takenAt.Add(linger)
	r.mu.Unlock()
	time.Sleep(time.Until(until))
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.untaken()
}

func (r *Recorder) untaken() []stub.Call {
	calls := slices.Clip(r.calls[r.taken:])
	r.taken = len(r.calls)
	return calls
}

func (r *Recorder) answer(call stub.Call) stub.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trouble.Excess == "" {
		r.trouble.Excess = r.keep(call)
	}
	if r.trouble.Excess != "" {
		return stub.Refusal(http.StatusInsufficientStorage, r.trouble.Excess)
	}
	for i, plan := range slices.Backward(r.plans) {
		if plan.fits(call) {
			if len(plan.Replies) > 1 {
				r.plans[i].Replies = plan.Replies[1:]
			}
			return plan.Replies[0]
		}
	}
	if i := slices.IndexFunc(r.fallback, func(plan Plan) bool { return plan.fits(call) }); i >= 0 {
		return r.fallback[i].Replies[0]
	}
	r.calls[len(r.calls)-1].Unplanned = true
	why := fmt.Sprintf("the stub %s has no reply planned for %s %s", call.Stub, call.Method, call.Path())
	if r.trouble.Unplanned == "" {
		r.trouble.Unplanned = why
	}
	return stub.Refusal(http.StatusNotImplemented, why)
}

// keep records a call, with its Content-Encoding undone, or else says which limit it passes.
func (r *Recorder) keep(call stub.Call) (excess string) {
	decoded, err := httpclient.Decode(call.Body, call.Header)
	if err == nil {
		call.Body = decoded
	}
	r.heads += len(call.Method) + len(call.Target) + httpclient.SizeOf(call.Header)
	r.bodies += len(call.Body)
	switch {
	case call.TooLarge || errors.Is(err, httpclient.ErrReplyTooLarge) || len(call.Body) > stub.MaxBody:
		return fmt.Sprintf("the service sent the stub %s a body of more than %d MiB", call.Stub, stub.MaxBody>>20)
	case len(r.calls) == maxCalls:
		return fmt.Sprintf("the service called its stubs more than %d times in one run", maxCalls)
	case r.heads > maxHeads || r.bodies > maxBodies:
		return fmt.Sprintf("the service sent its stubs more than %d MiB of headers or %d MiB of bodies in one run",
			maxHeads>>20, maxBodies>>20)
	}
	r.calls = append(r.calls, call)
	return ""
}

func (p Plan) fits(call stub.Call) bool {
	return p.Stub == call.Stub && p.Method == call.Method &&
		slices.EqualFunc(strings.Split(p.Path, "/"), strings.Split(call.Path(), "/"), segmentFits)
}

func segmentFits(planned, sent string) bool {
	if strings.HasPrefix(planned, "{") && strings.HasSuffix(planned, "}") {
		return sent != ""
	}
	unescaped, err := url.PathUnescape(sent)
	return planned == sent || err == nil && planned == unescaped
}
