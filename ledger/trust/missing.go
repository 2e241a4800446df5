package trust

import (
	"fmt"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

func (s Standing) missing(now time.Time) string {
	gap := s.Next
	if gap == nil {
		return "HIGH is the highest level."
	}
	var needs []string
	if gap.Span == 0 {
		needs = append(needs, "a window of at least 1")
	}
	if gap.Samples > 0 {
		progress := fmt.Sprintf("%d of %d so far", gap.Span-gap.Samples, gap.Span)
		if s.Settling > 0 {
			progress += fmt.Sprintf(", %d still settling", s.Settling)
		}
		needs = append(needs, fmt.Sprintf("%s (%s)", decide.Count(gap.Samples, "more sample"), progress))
	}
	if gap.ExcessBad > 0 {
		needs = append(needs, fmt.Sprintf("%s among the latest %d", decide.Count(gap.ExcessBad, "fewer bad sample"), gap.Span))
	}
	if gap.ExcessDisagreements > 0 {
		needs = append(needs, fmt.Sprintf("%s among the latest %d", decide.Count(gap.ExcessDisagreements, "fewer disagreement"), gap.Span))
	}
	if s.Decay > 0 && s.Earned-decide.Level(s.Decay) < gap.Level {
		needs = append(needs, "a new sample to end the decay")
	}
	// Caps lift side by side, so only the longest wait is worth a word.
	var longest Cap
	for _, c := range s.Caps {
		if c.Level < gap.Level {
			longest.GoodSamples = max(longest.GoodSamples, c.GoodSamples)
			if c.Until.After(longest.Until) {
				longest.Until = c.Until
			}
		}
	}
	if longest.GoodSamples > 0 {
		needs = append(needs, decide.Count(longest.GoodSamples, "more good sample")+" since the incident")
	}
	if now.Before(longest.Until) {
		needs = append(needs, "the incident's 24 hours to end at "+longest.Until.UTC().Format("2006-01-02 15:04 MST"))
	}
	return fmt.Sprintf("%s needs %s.", gap.Level, strings.Join(needs, " and "))
}
