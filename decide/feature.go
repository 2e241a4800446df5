package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Feature is the visible scenarios that await one feature on the baseline, by their ids, and what the change makes of them.
type Feature struct {
	Name      string   `json:"name"`
	Fulfilled []string `json:"fulfilled"`
	Awaiting  []string `json:"awaiting"`
	// Incomplete is true if the change has begun it, and some scenario is still awaiting.
	Incomplete bool `json:"incomplete"`
}

// Built reports whether the change fulfils all its visible scenarios. The hidden ones then count.
func (f Feature) Built() bool { return len(f.Awaiting) == 0 }

// Features returns those that the baseline lacks, by name. Quarantined scenarios have no part in them.
func (e Eval) Features() []Feature {
	byName := map[string]Feature{}
	for _, s := range e.Scenarios {
		if s.Quarantined || s.Outcome != Awaiting && s.Outcome != Fulfilled {
			continue
		}
		f, known := byName[s.Feature]
		if !known {
			f = Feature{Name: s.Feature, Fulfilled: []string{}, Awaiting: []string{}}
		}
		if s.Outcome == Fulfilled {
			f.Fulfilled = append(f.Fulfilled, s.ID)
		} else {
			f.Awaiting = append(f.Awaiting, s.ID)
		}
		f.Incomplete = f.Incomplete || s.Owed
		byName[s.Feature] = f
	}
	features := []Feature{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		features = append(features, byName[name])
	}
	return features
}

func incompleteFeatures(e Eval) string {
	var parts []string
	for _, f := range e.Features() {
		if f.Incomplete {
			parts = append(parts, fmt.Sprintf("the change fulfils %d of %s of the feature %s; still awaiting: %s",
				len(f.Fulfilled), Count(len(f.Fulfilled)+len(f.Awaiting), "scenario"), f.Name, Some(f.Awaiting)))
		}
	}
	return strings.Join(parts, "; ")
}
