package explore

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// tier orders the kinds of variation, the likeliest to matter first.
type tier int

const (
	ofCredentials tier = iota
	ofDictionary
	ofRoutes
	ofOddValues
	ofAdditions
	ofOrder
	ofMethods
)

// group is variations of one step that can share a replay.
type group struct {
	step       *step
	tier       tier
	variations []variation
}

// needsManyReplays is true if many of its variations are writes that may succeed, each of which takes a replay of its own.
func (g group) needsManyReplays() bool {
	return g.step.writes() && (g.tier == ofDictionary || g.tier == ofAdditions || g.tier == ofOddValues) || g.tier == ofMethods
}

// planner lists variations, each once however many scenarios make the same request.
type planner struct {
	*explorer
	planned map[string]bool
	groups  []group
}

// plan returns all that there is to try, in the order in which to try it. It draws nothing at random.
func (x *explorer) plan(scripts []*script) []group {
	var steps []*step
	for _, s := range scripts {
		steps = append(steps, s.steps...)
	}
	rank := map[bool]int{true: 1}
	// A request that several scenarios make is varied in one that shows every kind of difference, if there is one.
	slices.SortStableFunc(steps, func(a, b *step) int { return rank[a.script.fulfilled] - rank[b.script.fulfilled] })
	x.donors = donorsAmong(steps)
	p := planner{explorer: x, planned: map[string]bool{}}
	for _, s := range steps {
		if s.sidesPart() {
			p.addEdits(s, variation{}, s.request, s.Outcome()+" and "+s.onChange)
		} else {
			p.addEdits(s, variation{refused: !s.Succeeded()}, s.request, s.Outcome())
		}
		if !s.script.fulfilled {
			p.addRoutes(s)
			p.addRepeats(s)
		}
	}
	place, named := map[*script]int{}, map[*step]bool{}
	for _, s := range steps {
		place[s.script], named[s] = slices.Index(scripts, s.script), x.isNamed(s)
	}
	slices.SortStableFunc(p.groups, func(g, h group) int {
		a, b := g.step, h.step
		// Reads and later steps go first, so that a difference is laid on its own endpoint and not on a write that leads to it.
		return cmp.Or(rank[a.script.far]-rank[b.script.far], rank[g.needsManyReplays()]-rank[h.needsManyReplays()],
			cmp.Compare(g.tier, h.tier), rank[a.writes()]-rank[b.writes()], rank[named[b]]-rank[named[a]],
			place[a.script]-place[b.script], b.index-a.index)
	})
	return p.groups
}

// isNamed reports whether the code near the change names a step's route, or a place in its request.
func (x *explorer) isNamed(s *step) bool {
	return slices.ContainsFunc(x.Dictionary.Routes, func(r vary.Route) bool { return fits(r.Path, pathOf(s.Endpoint)) }) ||
		slices.ContainsFunc(vary.Slots(s.request, x.comparer.Hide), func(slot vary.Slot) bool {
			return slices.Contains(x.Dictionary.Names, slot.Label())
		})
}

func fits(route, path string) bool {
	return sharedStart(route, path) == len(vary.Segments(route)) && len(vary.Segments(route)) == len(vary.Segments(path))
}

// add plans the variations, unless some have been under the same key.
func (p *planner) add(s *step, t tier, key string, variations ...variation) {
	if key = fmt.Sprint(t, " ", key); p.planned[key] || len(variations) == 0 {
		return
	}
	p.planned[key] = true
	i := slices.IndexFunc(p.groups, func(g group) bool {
		return g.step == s && g.tier == t && g.variations[0].after == variations[0].after
	})
	if i < 0 {
		i, p.groups = len(p.groups), append(p.groups, group{step: s, tier: t})
	}
	p.groups[i].variations = append(p.groups[i].variations, variations...)
}

// addEdits plans the variations of the request that base makes. Requests are alike if they have the same places and outcome.
func (p *planner) addEdits(s *step, base variation, r diff.Request, outcome string) {
	slots, endpoint := vary.Slots(r, p.comparer.Hide), base.endpoint(s)
	shape := endpoint + " " + outcome
	for _, slot := range slots {
		shape += " " + slot.Name
	}
	edited := func(slot vary.Slot, values []vary.Value) (all []variation) {
		for _, value := range values {
			all = append(all, base.with(vary.Edit{Place: slot.Place, Value: value}))
		}
		return all
	}
	others := p.asOthers(s, base)
	p.add(s, ofCredentials, shape+s.user, others...)
	for _, slot := range slots {
		key := fmt.Sprint(endpoint, outcome, slot.Place)
		switch {
		case slot.Part == vary.Segment && !isVariable(pathOf(endpoint), slot):
			continue
		case slot.IsCredential():
			p.add(s, ofCredentials, key, edited(slot, slot.Forged(p.comparer.Hide))...)
		case !base.refused || base.route != nil:
			p.add(s, ofOddValues, key, edited(slot, slot.Odd(p.comparer.Hide))...)
		}
		if !s.script.far {
			p.add(s, ofDictionary, fmt.Sprint(shape, slot.Place), edited(slot, p.Dictionary.For(slot))...)
		}
	}
	if places := p.Dictionary.Additions(r); len(places) > 0 && !s.script.far {
		p.add(s, ofAdditions, endpoint+outcome, adding(base, places, p.Dictionary.ForNew())...)
		for i, other := range others {
			other.refused = true
			p.add(s, ofAdditions, fmt.Sprint(endpoint, outcome, i), adding(other, places, p.Dictionary.Switches())...)
		}
	}
}

// isVariable reports whether a segment is an id, or a last one that could be a name.
func isVariable(path string, slot vary.Slot) bool {
	segments := vary.Segments(path)
	number, _ := strconv.Atoi(slot.Name)
	return number <= len(segments) && diff.IsID(segments[number-1]) ||
		number > 1 && number == len(segments) && !diff.IsID(segments[number-2])
}

// asOthers returns base as nobody, as the same user in another run, and as each other user.
func (p *planner) asOthers(s *step, base variation) (all []variation) {
	as := func(donor *step) {
		v := base
		if v.anonymous = donor == nil; donor != nil {
			v.donor = donor.lendingTo(s)
		}
		all = append(all, v)
	}
	if s.user == "" {
		return nil
	}
	as(nil)
	as(s.script.steps[slices.IndexFunc(s.script.steps, func(first *step) bool { return first.user == s.user })])
	for _, donor := range p.donors {
		if donor.user != s.user {
			as(donor)
		}
	}
	return all
}

// adding puts each value in all the places at once, as most endpoints read none of them. The search splits a variation that has an effect.
func adding(base variation, places []vary.Place, values []vary.Value) (all []variation) {
	base.adds = true
	for _, value := range values {
		var edits []vary.Edit
		for _, place := range places {
			edits = append(edits, vary.Edit{Place: place, Value: value})
		}
		all = append(all, base.with(edits...))
	}
	return all
}

// addRepeats plans a write's second sending, and that of each earlier request after it, as when a session is used after its logout.
func (p *planner) addRepeats(s *step) {
	for _, earlier := range s.script.steps[:s.index+1] {
		if s.writes() && s.Succeeded() && (earlier == s || earlier.user != "" || strings.ContainsAny(earlier.Endpoint, "{:")) {
			p.add(s, ofOrder, s.Endpoint+earlier.Endpoint+earlier.Outcome(), variation{after: true, again: earlier})
		}
	}
}

var otherMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}
