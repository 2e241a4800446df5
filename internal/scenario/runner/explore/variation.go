package explore

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// variation is a request that is made from a step's, in the same way on each side. The zero value is the step's own.
type variation struct {
	// after is true if it follows the step's own request. again, if set, is the step whose request it then repeats.
	after bool
	again *step
	route *route
	// anonymous drops the credentials, and donor replaces them with those that a step has in another run.
	anonymous bool
	donor     *step
	edits     []vary.Edit
	// adds is true if its edits add places from the dictionary. refused is true if the baseline refuses the request without them.
	adds, refused bool
	// dropped are places that shrinking found needless.
	dropped []vary.Edit
}

// route is another method or path for a step's headers.
type route struct {
	method string
	// path has {id} for each id. If it is "", the step's own is kept.
	path string
	// body, if set, is another step's request, whose body it takes.
	body *diff.Request
	// exists is true if the baseline is known to serve it, so that a 404 there is about the thing asked for.
	exists bool
	// isNew is true if only the change's code has it, or if all that is varied is the method.
	isNew bool
}

func (v variation) with(edits ...vary.Edit) variation {
	v.edits = edits
	return v
}

// replaces reports whether the scenario gets its reply in the place of the step's, so that the later requests show what it did.
func (v variation) replaces(s *step) bool { return s.writes() && !v.after && v.route == nil }

func (v variation) method(s *step) string {
	if v.route != nil {
		return v.route.method
	}
	return cmp.Or(v.again, s).request.Method
}

// hasOtherCredentials reports whether it is sent as someone who may have no right to it.
func (v variation) hasOtherCredentials() bool {
	return v.anonymous || v.donor != nil || !v.adds && len(v.edits) > 0 && v.edits[0].Place.IsCredential()
}

// isDenied reports whether the baseline's reply turns away other credentials where it takes the step's own, even as a 404.
func (v variation) isDenied(s *step, was *diff.Exchange) bool {
	return v.hasOtherCredentials() && v.route == nil && s.Succeeded() && !was.Succeeded() && !was.Failed()
}

func (v variation) endpoint(s *step) string {
	if v.route == nil {
		return cmp.Or(v.again, s).Endpoint
	}
	return v.route.method + " " + cmp.Or(v.route.path, pathOf(s.Endpoint))
}

func pathOf(endpoint string) string {
	_, path, _ := strings.Cut(endpoint, " ")
	return path
}

// request makes the varied request from a run's, which end with the step's own.
func (v variation) request(s *step, run []diff.Request, donated diff.Request) diff.Request {
	r := run[cmp.Or(v.again, s).index]
	if r.Header = r.Header.Clone(); v.route != nil {
		r = v.route.from(r, s, run)
	}
	if v.anonymous || v.donor != nil {
		maps.DeleteFunc(r.Header, func(name string, _ []string) bool { return vary.IsCredential(name) })
		maps.Copy(r.Header, credentialsOf(donated))
		r = vary.WithFormTokenOf(r, donated)
	}
	for _, edit := range slices.Concat(v.edits, v.dropped) {
		r = edit.Apply(r)
	}
	return r
}

func (to *route) from(r diff.Request, s *step, run []diff.Request) diff.Request {
	if r.Method = to.method; to.path != "" {
		r.Target = to.filled(s, run)
	}
	switch {
	case to.body != nil:
		r.Body, r.Header["Content-Type"] = to.body.Body, to.body.Header["Content-Type"]
	case !writes(r.Method) || r.Method == http.MethodDelete:
		r.Body = nil
	case len(r.Body) == 0:
		r.Body, r.Header["Content-Type"] = []byte("{}"), []string{"application/json"}
	}
	if len(r.Body) == 0 || r.Header["Content-Type"] == nil {
		r.Header.Del("Content-Type")
	}
	return r
}

// filled gives the path the ids of the run's latest request that starts like it, and 1 for any other.
func (to *route) filled(s *step, run []diff.Request) string {
	segments := vary.Segments(to.path)
	for _, earlier := range slices.Backward(s.script.steps[:s.index+1]) {
		sent := vary.Segments(run[earlier.index].Target)
		for i := range min(sharedStart(to.path, pathOf(earlier.Endpoint)), len(sent)) {
			if diff.IsID(segments[i]) {
				segments[i] = sent[i]
			}
		}
	}
	for i, segment := range segments {
		if diff.IsID(segment) {
			segments[i] = "1"
		}
	}
	return "/" + strings.Join(segments, "/")
}

// sharedStart counts the segments with which a path starts as a route does. An id in the route stands for any.
func sharedStart(route, path string) (count int) {
	a, b := vary.Segments(route), vary.Segments(path)
	for count < min(len(a), len(b)) && (a[count] == b[count] || diff.IsID(a[count]) && (count > 0 || diff.IsID(b[count]))) {
		count++
	}
	return count
}

// describe says how the request differs from an ordinary one, as in "without credentials". It is "" if only the route does.
func (v variation) describe(s *step) string {
	var parts []string
	switch {
	case v.again == s:
		parts = append(parts, "sent twice")
	case v.after:
		parts = append(parts, "sent after "+s.Endpoint)
	}
	switch {
	case v.anonymous:
		parts = append(parts, "without credentials")
	case v.donor != nil:
		parts = append(parts, "with the credentials of another session")
	}
	for _, edit := range v.edits {
		parts = append(parts, edit.String())
	}
	return strings.Join(parts, " and ")
}
