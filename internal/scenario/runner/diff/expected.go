package diff

import (
	"slices"
	"strings"
)

// CanBeExpected reports whether a feature's scenarios can stand for a person's word on a change of this kind.
func (k Kind) CanBeExpected() bool { return k == Breaking || k == Additive }

// Expected holds the endpoints that fulfilled scenarios call, each with the name of its feature.
type Expected map[string]string

// Add notes an endpoint.
func (e Expected) Add(endpoint, feature string) { e[withPlainIDs(endpoint)] = feature }

// Feature returns the one that a change is expected for, or "".
func (e Expected) Feature(c Change) string {
	if len(e) == 0 || !c.Kind.CanBeExpected() || strings.HasSuffix(c.Message, moreEnding) {
		return ""
	}
	return e[withPlainIDs(c.Endpoint)]
}

// withPlainIDs spells every id alike, as each scenario may name them in its own way.
func withPlainIDs(endpoint string) string {
	segments := strings.Split(endpoint, "/")
	for i, segment := range segments {
		if IsID(segment) {
			segments[i] = anID
		}
	}
	return strings.Join(segments, "/")
}

// Endpoints lists those that some runs call, as their changes would name them.
func (c Comparer) Endpoints(runs []Run) (all []string) {
	for _, t := range turns(runs, runs) {
		all = append(all, c.show(t.endpoint()))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// UntilParting cuts the baseline's exchanges off where a run that fails there parts from the change's, since the sides' states
// differ from then on. The exchange at which they part is kept, unless the scenario gets a 5xx from the change and means to.
func UntilParting(baseline, change []Exchange) []Exchange {
	for i := range min(len(baseline), len(change)) {
		switch was, now := &baseline[i], &change[i]; {
		case was.Site != now.Site, now.Failed() && i == len(baseline)-1:
			return baseline[:i]
		case was.Outcome() != now.Outcome():
			return baseline[:i+1]
		}
	}
	return baseline
}
