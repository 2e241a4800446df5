package diff

import (
	"cmp"
	"fmt"
	"maps"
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
		for _, c := range append(s.callContent(t, calls), s.callCount(t, calls)) {
			c.Field = strings.TrimSpace(callOpening + r.stub + " " + name + " " + c.Field)
			c.Kind, c.Message = Breaking, fmt.Sprintf("the call `%s` to the stub %s%s", name, r.stub, c.Message)
			found = append(found, c)
		}
	}
	return found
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
				to := call.callee
				r := route{to.stub, to.method, Endpoint(to.method, s.Hide(call.Reply.Header[pathField][0]), nil)}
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
func (s *scenario) callCount(t turn, calls *routed) (found candidate) {
	exceeds := func(a, b [][]*Exchange) tally { return count(t, func(i int) bool { return len(a[i]) > len(b[i]) }) }
	more, fewer := calls.now, calls.was
	n, other := exceeds(more, fewer), exceeds(fewer, more)
	dropped := other.departed > n.departed
	if dropped {
		more, fewer, n, other = fewer, more, other, n
	}
	n.against = other.departed
	if found.standing = s.weigh(n, ofStructure); !found.holds {
		return found
	}
	// extra has the first call of each run that the other side lacks.
	var extra turn
	example, counts := 0, map[[2]int]bool{}
	for i := range slices.Backward(t) {
		if len(more[i]) > len(fewer[i]) {
			call := more[i][len(fewer[i])]
			example, extra = i, append(extra, pair{was: call, now: call})
			counts[[2]int{len(calls.was[i]), len(calls.now[i])}] = true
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
	if !dropped {
		parts = append(parts, s.steadyParts(extra)...)
	}
	found.Digest = digest(parts...)
	return found
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}

// steadyParts lists the fields that are the same in all of some calls, with their values. Whoever accepts a new call accepts only those.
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

// callContent compares the nth calls of the two sides, in the runs in which they made as many.
func (s *scenario) callContent(t turn, calls *routed) (found []candidate) {
	var nths []turn
	during := map[*Exchange]*Exchange{}
	for i, p := range t {
		if len(calls.was[i]) != len(calls.now[i]) {
			continue
		}
		for n, now := range calls.now[i] {
			if n == len(nths) {
				nths = append(nths, nil)
			}
			nths[n], during[now] = append(nths[n], pair{start: p.start, number: p.number, was: calls.was[i][n], now: now}), p.now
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
	var lines []string
	for _, call := range calls[:min(len(calls), maxExcerptLines)] {
		fields := func(opening string) string {
			var all []string
			for _, key := range slices.Sorted(maps.Keys(call.Reply.Header)) {
				if name, found := strings.CutPrefix(key, opening); found {
					all = append(all, name+"="+strings.Join(call.Reply.Header[key], ","))
				}
			}
			return strings.Join(all, "&")
		}
		target := strings.TrimSuffix(call.Reply.Header[pathField][0]+"?"+fields(parameterField), "?")
		line := c.Hide(call.callee.method + " " + target + " " + cmp.Or(fields(formField), c.bodyLine(call)))
		lines = append(lines, strings.Join(strings.Fields(call.withoutHost(line)), " "))
	}
	return c.excerpt(strings.Join(lines, "\n"))
}
