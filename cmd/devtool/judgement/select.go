package judgement

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// A Selection picks the cases that match some glob of each list that is not empty.
type Selection struct {
	Cases, Kinds, Services []string
	// Sample is how many of those to draw with Seed, or 0 for all.
	Sample int
	Seed   uint64
}

// From keeps the order of cases. A glob that matches nothing is an error, as it is probably mistyped.
func (s Selection) From(cases []Case) ([]Case, error) {
	chosen := slices.Clone(cases)
	for _, filter := range []struct {
		globs []string
		field func(Case) string
	}{
		{s.Cases, func(c Case) string { return c.ID }},
		{s.Kinds, func(c Case) string { return c.Kind }},
		{s.Services, func(c Case) string { return c.Service.Name }},
	} {
		matched := map[string]bool{}
		for _, glob := range filter.globs {
			found := false
			for _, c := range cases {
				if doublestar.MatchUnvalidated(glob, filter.field(c)) {
					found, matched[c.ID] = true, true
				}
			}
			if !found {
				return nil, fmt.Errorf("%q matches nothing; a case is named as in %s, and --list shows them all", glob, cases[0].ID)
			}
		}
		chosen = slices.DeleteFunc(chosen, func(c Case) bool { return len(filter.globs) > 0 && !matched[c.ID] })
	}
	if s.Sample > 0 {
		return s.draw(chosen), nil
	}
	return chosen, nil
}

// draw takes turns among each service's bad and harmless cases. A case's rank depends only on its id and the seed.
func (s Selection) draw(cases []Case) []Case {
	rank := func(c Case) []byte {
		sum := sha256.Sum256(fmt.Append(nil, s.Seed, " ", c.ID))
		return sum[:]
	}
	ranked := slices.SortedFunc(slices.Values(cases), func(a, b Case) int { return bytes.Compare(rank(a), rank(b)) })
	turns, taken := map[string]int{}, map[string]int{}
	for _, c := range ranked {
		group := fmt.Sprint(c.Service.Name, c.Bad)
		turns[c.ID] = taken[group]
		taken[group]++
	}
	slices.SortStableFunc(ranked, func(a, b Case) int { return turns[a.ID] - turns[b.ID] })
	drawn := ranked[:min(s.Sample, len(ranked))]
	return slices.DeleteFunc(cases, func(c Case) bool {
		return !slices.ContainsFunc(drawn, func(d Case) bool { return d.ID == c.ID })
	})
}
