package explore

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// addRoutes plans the requests for other endpoints that take a step's session and ids.
func (p *planner) addRoutes(s *step) {
	if !s.Succeeded() {
		return
	}
	path := pathOf(s.Endpoint)
	for _, method := range otherMethods {
		if !p.isCalled(method, path) {
			p.add(s, ofMethods, method+path, variation{route: &route{method: method, isNew: true}})
		}
	}
	for _, named := range p.Dictionary.Routes {
		p.addRoute(s, named)
		// A router may be mounted under a path that its own code does not name.
		if start := vary.Segments(path)[0]; start != "" && !diff.IsID(start) && diff.IsID(vary.Segments(named.Path)[0]) {
			p.addRoute(s, vary.Route{Method: named.Method, Path: "/" + start + named.Path, New: named.New})
		} else if thing := thingOf(path); thing != "" && named.New && len(vary.Segments(named.Path)) == 1 {
			p.addRoute(s, vary.Route{Method: named.Method, Path: thing + named.Path, New: true})
		}
	}
	// What other scenarios do to the same kind of thing is tried in each state that this one takes it through.
	for _, endpoint := range slices.Sorted(maps.Keys(p.endpoints)) {
		other := p.endpoints[endpoint]
		if thing := thingOf(path); thing != "" && thing == thingOf(pathOf(endpoint)) && s.writes() && endpoint != s.Endpoint {
			to := &route{method: other.request.Method, path: pathOf(endpoint), body: &other.request, exists: true}
			// What a later user may do to it is a question of access, whatever its maker may.
			t, isOthers := ofOrder, func(e *step) bool { return e.user != "" && e.user != s.user }
			if s.user != "" && slices.ContainsFunc(s.script.steps[:s.index], isOthers) {
				t = ofCredentials
			}
			p.add(s, t, "before "+s.Endpoint+endpoint, variation{route: to})
			p.add(s, t, s.Endpoint+endpoint+other.Outcome(), variation{route: to, after: true})
		}
	}
}

func (p *planner) addRoute(s *step, named vary.Route) {
	path, methods := pathOf(s.Endpoint), []string{named.Method}
	if named.Method == "" {
		methods = []string{http.MethodGet, http.MethodPost}
	}
	// A route with an id gets one from a step that has it, if there is such a step.
	thing := thingOf(named.Path)
	hasID := func(other *step) bool {
		return thing != "" && other.Succeeded() && sharedStart(thing, pathOf(other.Endpoint)) == len(vary.Segments(thing))
	}
	if !hasID(s) && slices.ContainsFunc(slices.Collect(maps.Values(p.endpoints)), hasID) {
		return
	}
	for _, method := range methods {
		if p.isCalled(method, named.Path) {
			continue
		}
		to := &route{method: method, path: named.Path, isNew: named.New, exists: !named.New && named.Method != ""}
		key := fmt.Sprint(method, named.Path, s.user)
		if p.add(s, ofRoutes, key, variation{route: to}); hasID(s) && s.writes() {
			p.add(s, ofRoutes, key+s.request.Method+path, variation{route: to, after: true})
		}
	}
}

// isCalled reports whether a scenario calls an endpoint with success.
func (p *planner) isCalled(method, path string) bool {
	for _, s := range p.endpoints {
		if s.Succeeded() && s.request.Method == method && fits(path, pathOf(s.Endpoint)) {
			return true
		}
	}
	return false
}

// thingOf returns a path up to its last id, or "" if it has none.
func thingOf(path string) string {
	segments := vary.Segments(path)
	for len(segments) > 0 && !diff.IsID(segments[len(segments)-1]) {
		segments = segments[:len(segments)-1]
	}
	if len(segments) == 0 {
		return ""
	}
	return "/" + strings.Join(segments, "/")
}

// lacksRoute reports whether a reply could be that to an unknown route or method.
func lacksRoute(e *diff.Exchange) bool {
	return slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, e.Reply.Status)
}

// expand plans the variations of an endpoint that no scenario calls, once a variation has found that a side serves it.
func (x *explorer) expand(s *step, v variation, got sample) []group {
	endpoint := v.endpoint(s)
	key := fmt.Sprint(endpoint, got.was.Outcome(), got.now.Outcome())
	if v.route == nil || v.hasOtherCredentials() || len(v.edits) > 0 || x.expanded[key] || x.endpoints[endpoint] != nil ||
		lacksRoute(&got.was) && lacksRoute(&got.now) || v.route.method == http.MethodHead || v.route.method == http.MethodOptions {
		return nil
	}
	// Some services answer every method alike.
	if v.route.path == "" && !s.writes() && got.now.Outcome() == s.Outcome() && string(got.was.Reply.Body) == string(s.Reply.Body) {
		return nil
	}
	x.expanded[key] = true
	to := *v.route
	to.exists = to.exists || got.was.Succeeded() && got.was.Outcome() == got.now.Outcome()
	v.route, v.refused = &to, !got.was.Succeeded()
	p := planner{explorer: x, planned: map[string]bool{}}
	p.addEdits(s, v, got.request, got.was.Outcome())
	slices.SortStableFunc(p.groups, func(a, b group) int { return int(a.tier - b.tier) })
	return p.groups
}
