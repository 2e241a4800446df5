package diff

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// callOpening starts the field of a change in the calls to stubs.
const callOpening = "call "

// IsCall reports whether it is about a call to a stub, and not about the reply.
func (c Change) IsCall() bool { return strings.HasPrefix(c.Field, callOpening) }

// route is what the calls that are compared with each other have in common.
type route struct {
	stub, method string
	// endpoint is as in "POST /charges/{id}", or "" for the calls whose paths differ from run to run.
	endpoint string
}

// routed is the calls of one route in a turn, by the index of their pair.
type routed struct {
	was, now [][]*Exchange
	// name is the endpoint that all the calls have, if they have one.
	name string
}

// outbound returns the differences in the calls that the sides made to their stubs during a turn.
func (s *scenario) outbound(t turn) (found []candidate) {
	routes := s.routesOf(t)
	inOrder := func(a, b route) int {
		return cmp.Or(cmp.Compare(a.stub, b.stub), cmp.Compare(a.method, b.method), cmp.Compare(a.endpoint, b.endpoint))
	}
	for _, r := range slices.SortedFunc(maps.Keys(routes), inOrder) {
		calls := routes[r]
		name := s.show(calls.name)
		kind := calls.kind(t)
		changes := s.callContent(t, calls)
		for i := range changes {
			changes[i].Kind = kind
		}
		for _, c := range append(changes, s.callCount(t, calls, kind)) {
			c.Field = strings.TrimSpace(callOpening + r.stub + " " + name + " " + c.Field)
			c.Message = fmt.Sprintf("the call `%s` to the stub %s%s", name, r.stub, c.Message)
			if c.Kind == Access {
				c.Message += ", in a request that the baseline refuses"
			}
			found = append(found, c)
		}
	}
	return found
}

// kind is that of a new or changed call on the route. What is done for a request that the baseline refuses is done without the
// right to it, whatever the reply says.
func (calls *routed) kind(t turn) Kind {
	for i, p := range t {
		if len(calls.now[i]) > 0 && (p.was.refused() || p.was.Denied) {
			return Access
		}
	}
	return Breaking
}

// routesOf groups a turn's calls. A path that only one run has is taken to hold an id, whatever it looks like.
func (s *scenario) routesOf(t turn) map[route]*routed {
	type seen struct {
		route
		pair   int
		isNow  bool
		called *Exchange
	}
	var all []seen
	firstNumber, repeated := map[route]int{}, map[route]bool{}
	for i, p := range t {
		for _, e := range []*Exchange{p.was, p.now} {
			for j := range e.calls {
				call := &e.calls[j]
				to := call.call
				r := route{to.stub, to.method, Endpoint(to.method, s.Hide(to.path), nil)}
				if number, known := firstNumber[r]; known {
					repeated[r] = repeated[r] || number != p.number
				} else {
					firstNumber[r] = p.number
				}
				all = append(all, seen{r, i, e == p.now, call})
			}
		}
	}
	routes := map[route]*routed{}
	for _, call := range all {
		key := call.route
		if !repeated[key] {
			key.endpoint = ""
		}
		calls := routes[key]
		if calls == nil {
			calls = &routed{was: make([][]*Exchange, len(t)), now: make([][]*Exchange, len(t)), name: call.endpoint}
			routes[key] = calls
		}
		if calls.name != call.endpoint {
			calls.name = key.method + " …"
		}
		if call.isNow {
			calls.now[call.pair] = append(calls.now[call.pair], call.called)
		} else {
			calls.was[call.pair] = append(calls.was[call.pair], call.called)
		}
	}
	return routes
}

// callCount looks for a call that one side makes more often. One that is made in the background falls on either of two requests by
// chance, so the runs in which each side has more are weighed against each other.
func (s *scenario) callCount(t turn, calls *routed, ifMore Kind) (found candidate) {
	exceeds := func(a, b [][]*Exchange) tally { return count(t, func(i int) bool { return len(a[i]) > len(b[i]) }) }
	more, fewer := calls.now, calls.was
	n, other := exceeds(more, fewer), exceeds(fewer, more)
	dropped := other.departed > n.departed
	if found.Kind = ifMore; dropped {
		found.Kind, more, fewer, n, other = Breaking, fewer, more, other, n
	}
	n.against = other.departed
	if found.standing = s.weigh(n, ofStructure); !found.holds {
		return found
	}
	// nths has the change's first calls of the runs that differ, then its second ones, and so on.
	var nths []turn
	example, counts := 0, map[[2]int]bool{}
	for i := range slices.Backward(t) {
		if len(more[i]) > len(fewer[i]) {
			example, counts[[2]int{len(calls.was[i]), len(calls.now[i])}] = i, true
			for n, call := range calls.now[i] {
				nths = withNth(nths, n, pair{was: call, now: call})
			}
		}
	}
	was, now := calls.was[example], calls.now[example]
	found.example, found.Before, found.After = t[example].now, s.callsExcerpt(was), s.callsExcerpt(now)
	switch {
	case len(was) == 0:
		found.Message = " is new"
	case len(now) == 0:
		found.Message = " is gone"
	default:
		found.Message = fmt.Sprintf(" was made %s, and is now made %s", times(len(was)), times(len(now)))
	}
	found.Message += howOften(n)
	parts := []string{strconv.FormatBool(dropped)}
	if len(counts) == 1 {
		parts = append(parts, fmt.Sprint(len(was), len(now)))
	}
	for _, nth := range nths {
		parts = append(parts, digest(s.steadyParts(nth)...))
	}
	found.Digest = digest(parts...)
	return found
}

// withNth adds a pair to the nth turn, which is at most one past the last.
func withNth(nths []turn, n int, p pair) []turn {
	if n == len(nths) {
		nths = append(nths, nil)
	}
	nths[n] = append(nths[n], p)
	return nths
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}

// steadyParts lists the fields that are the same in all of some calls, with their values. Whoever accepts the calls accepts only those.
func (s *scenario) steadyParts(calls turn) (parts []string) {
	read := s.reader(calls).read
	steady := read(calls[0].now).fields
	for _, p := range calls[1:] {
		if p.now.sameReply(calls[0].now) {
			continue
		}
		fields := read(p.now).fields
		maps.DeleteFunc(steady, func(name string, f *field) bool {
			return fields[name] == nil || !slices.Equal(f.nodes, fields[name].nodes)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(steady)) {
		parts = append(parts, name, joined(steady[name].nodes, "\x00"))
	}
	return parts
}

// callContent compares the nth calls of the two sides, as far as both have them.
func (s *scenario) callContent(t turn, calls *routed) (found []candidate) {
	var nths []turn
	during := map[*Exchange]*Exchange{}
	for i, p := range t {
		for n, now := range calls.now[i][:min(len(calls.was[i]), len(calls.now[i]))] {
			nths, during[now] = withNth(nths, n, pair{start: p.start, number: p.number, was: calls.was[i][n], now: now}), p.now
		}
	}
	ofCalls := *s
	ofCalls.sparse = true
	for _, nth := range nths {
		if !slices.ContainsFunc(nth, func(p pair) bool { return !p.was.sameReply(p.now) }) {
			continue
		}
		for _, c := range ofCalls.content(nth) {
			c.example, c.Message = during[c.example], " differs: "+c.Message
			found = append(found, c)
		}
	}
	return found
}

// callsExcerpt shows each call's request line, and the start of its body.
func (c Comparer) callsExcerpt(calls []*Exchange) string {
	spelled := func(named url.Values) string {
		var all []string
		for _, name := range slices.Sorted(maps.Keys(named)) {
			all = append(all, name+"="+strings.Join(named[name], ","))
		}
		return strings.Join(all, "&")
	}
	var lines []string
	for _, e := range calls[:min(len(calls), maxExcerptLines)] {
		target := strings.TrimSuffix(e.call.path+"?"+spelled(e.call.parameters), "?")
		line := c.Hide(e.call.method + " " + target + " " + cmp.Or(spelled(e.call.form), c.bodyLine(e)))
		lines = append(lines, strings.Join(strings.Fields(e.withoutHost(line)), " "))
	}
	return c.excerpt(strings.Join(lines, "\n"))
}
