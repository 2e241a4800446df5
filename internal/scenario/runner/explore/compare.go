package explore

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// identity is what a difference is reported once for.
type identity struct {
	endpoint, field string
	kind            diff.Kind
}

func identityOf(c diff.Change) identity { return identity{c.Endpoint, c.Field, c.Kind} }

// knownAs takes a header for the same at every endpoint.
func knownAs(c diff.Change) identity {
	if strings.HasPrefix(c.Field, "header ") {
		c.Endpoint = ""
	}
	return identityOf(c)
}

// difference is a change as it would be reported, and as the response diff saw it.
type difference struct {
	diff.Change
	seen diff.Change
}

// compare returns the differences that a variation's samples show and that are not known yet, the gravest first.
func (x *explorer) compare(ctx context.Context, s *step, v variation, samples []sample, how rigour) ([]difference, diff.Evidence) {
	got := samples[max(slices.IndexFunc(samples, sample.outcomesDiffer), 0)]
	if showsNothing(s, v, got) {
		return nil, diff.Enough
	}
	endpoint := x.comparer.Hide(v.endpoint(s))
	direct, needs := x.weigh(samples, how, sample.direct)
	direct = slices.DeleteFunc(direct, func(c diff.Change) bool {
		// The reply to OPTIONS lists the methods, so a new one changes it.
		listsMethods := got.request.Method == http.MethodOptions && (c.Field == "header allow" || c.Field == "" && !c.IsStatus())
		// The kind of a changed status depends on what was varied.
		expected := !c.IsStatus() && x.isExpected(endpoint, c)
		return x.isKnown(c) || expected || listsMethods || c.Field == "header allow" && lacksRoute(&got.was)
	})
	var later []diff.Change
	if !s.script.fulfilled && (!got.outcomesDiffer() || v.adds || v.route != nil) {
		var more diff.Evidence
		later, more = x.weigh(samples, how, sample.later)
		later = slices.DeleteFunc(later, func(c diff.Change) bool {
			// Without knowing what was varied, the response diff takes some of what is access for breaking.
			reported := x.found[identityOf(c)] || c.IsStatus() && x.found[identity{c.Endpoint, "", diff.Access}]
			return x.isKnown(c) || reported || c.Kind == diff.Additive
		})
		needs = needs.And(more)
	}
	if len(direct)+len(later) == 0 {
		return nil, needs
	}
	c := classifier{step: s, v: v, got: got, endpoint: endpoint, isExpected: x.isExpected}
	// Random values are ruled out first, as asking the baseline takes many replays.
	c.isAddition = (len(samples) > 1 || got.outcomesDiffer()) && x.isAddition(ctx, s, v, got)
	found := c.differences(direct, later)
	for i := range found {
		found[i].Request = cmp.Or(found[i].Request, x.comparer.Command(&got.now))
	}
	return slices.DeleteFunc(found, func(d difference) bool { return x.found[identityOf(d.Change)] }), needs
}

func (x *explorer) isExpected(endpoint string, c diff.Change) bool {
	c.Endpoint = endpoint
	return x.Expected.Feature(c) != ""
}

func (x *explorer) isKnown(c diff.Change) bool {
	return !c.IsStatus() && x.known[knownAs(c)] || c.IsOneWord() && x.random[knownAs(c)]
}

// showsNothing reports whether a sample is of a request that fails on both sides, or that neither has a route for.
func showsNothing(s *step, v variation, got sample) bool {
	was, now := &got.was, &got.now
	// Where one side only just answers in time, the other's hang is chance.
	nearlyHangs := func(e, other *diff.Exchange) bool {
		return e.Reply.Elapsed > leastTimeout/2+s.script.elapsed && other.NoReply == httpclient.TimedOut
	}
	switch {
	case was.Failed() && now.Failed() && !lacksRoute(was):
		return was.NoReply != httpclient.Replied || now.NoReply == httpclient.Replied
	case was.Reply.Status == http.StatusNotFound && now.Reply.Status == http.StatusMethodNotAllowed:
		return true // the path has gained another method
	}
	return nearlyHangs(was, now) || nearlyHangs(now, was) || v.route != nil && !v.route.exists && lacksRoute(was) && lacksRoute(now)
}

// classifier gives the changes of one variation their kinds, as the response diff cannot know what was varied.
type classifier struct {
	step       *step
	v          variation
	got        sample
	endpoint   string
	isExpected func(endpoint string, c diff.Change) bool
	// isAddition is true if the variation has a route or a name that means nothing to the baseline.
	isAddition bool
}

func (c classifier) differences(direct, later []diff.Change) (all []difference) {
	for _, seen := range direct {
		d := difference{seen, seen}
		d.Endpoint, d.Kind = c.endpoint, c.kindOf(seen)
		if d.Kind == diff.Additive && c.isAddition {
			d.Field = c.addedField()
		}
		if !c.isExpected(c.endpoint, d.Change) && (!c.step.script.fulfilled || !d.Kind.CanBeExpected()) {
			all = append(all, d)
		}
	}
	if !slices.ContainsFunc(all, func(d difference) bool { return d.Kind != diff.Additive }) {
		for _, seen := range later {
			d := difference{diff.Change{Endpoint: c.endpoint, Kind: seen.Kind, Before: seen.Before, After: seen.After}, seen}
			d.Message = "a later " + seen.Endpoint + " differs: " + seen.Message
			if c.isAddition && seen.Kind != diff.Crash && !seen.IsCall() {
				d.Kind, d.Field = c.kindOfAddition(seen), c.addedField()
			}
			if !c.isExpected(c.endpoint, d.Change) || !c.isExpected(seen.Endpoint, d.Change) {
				all = append(all, d)
			}
		}
	}
	// A name is added to a request of someone else's only to see if it gets that through.
	all = slices.DeleteFunc(all, func(d difference) bool { return c.v.adds && c.v.hasOtherCredentials() && d.Kind != diff.Access })
	slices.SortStableFunc(all, func(a, b difference) int { return a.Kind.Compare(b.Kind) })
	return all
}

func (c classifier) kindOf(seen diff.Change) diff.Kind {
	was, now := &c.got.was, &c.got.now
	opened := seen.IsStatus() && !was.Succeeded() && now.Succeeded()
	switch {
	case seen.IsStatus() && c.partsAsUnvaried(seen):
		return diff.Breaking
	case seen.IsStatus() && now.Failed():
		return diff.Crash
	case seen.Kind == diff.Access, seen.Kind == diff.Slower, seen.IsCall():
		return seen.Kind
	case c.isAddition && c.v.route != nil && lacksRoute(was) && !c.v.route.exists:
		return diff.Additive
	case opened && !was.Failed() && (c.v.hasOtherCredentials() || c.isAddition && c.v.adds && c.v.refused):
		return diff.Access
	case seen.IsStatus() && c.v.hasOtherCredentials() && c.got.acceptsWrite():
		return diff.Access
	case c.isAddition:
		return diff.Additive
	case seen.IsStatus():
		return diff.Breaking
	}
	return seen.Kind
}

// partsAsUnvaried reports whether a changed status is no news, as the sides answer the step's own request differently too. A 5xx is
// none if the change gives that one anyway. A success is none unless the baseline refused the request for what was varied.
func (c classifier) partsAsUnvaried(seen diff.Change) bool {
	switch was, now := &c.got.was, &c.got.now; {
	case !c.step.sidesPart(), c.v.anonymous && seen.Kind == diff.Access:
		return false
	case now.Failed():
		return now.Outcome() == c.step.onChange
	default:
		return was.Outcome() == c.step.Outcome()
	}
}

// acceptsWrite reports whether a form that was refused is now taken, and only the page that it leads to is refused.
func (s sample) acceptsWrite() bool {
	refused := func(e diff.Exchange) bool { return !e.Failed() && e.Reply.Status >= http.StatusBadRequest }
	return writes(s.request.Method) && refused(s.was) && len(s.was.Reply.Redirects) == 0 && refused(s.now) && len(s.now.Reply.Redirects) > 0
}

// kindOfAddition classes a later difference that an addition causes. One that gets a refused request through has given a right.
// After a new route, a 404 may instead have been for something that the route makes.
func (c classifier) kindOfAddition(seen diff.Change) diff.Kind {
	was, now := c.got.later()
	for i := range was {
		wasHidden := was[i].Reply.Status == http.StatusNotFound && now[i].Succeeded() && c.addedField() != ""
		if seen.Kind == diff.Access || seen.IsStatus() && wasHidden {
			return diff.Access
		}
	}
	return diff.Additive
}

// addedField names the parameter, field or header that an addition is about. For a route it is "".
func (c classifier) addedField() string {
	if !c.v.adds || c.v.route != nil && !c.v.route.exists {
		return ""
	}
	place := c.v.edits[0].Place
	return "request " + string(place.Part) + " " + place.Label()
}
