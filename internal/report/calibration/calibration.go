// Package calibration sets the gate's verdicts against what people then did, as
// text, JSON and a self-contained HTML report. Start at [Record].
package calibration

import (
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// Record is all of one service's ledger, with what is needed to read it.
type Record struct {
	Service string
	Mode    decide.Mode
	Policy  trust.Policy
	Entries []ledger.Entry
	// Home is the repository's web page, or "" if it has none.
	Home string
	Now  time.Time
}

// Summary is a service's standing now.
type Summary struct {
	SchemaVersion int          `json:"schema_version"`
	Service       string       `json:"service"`
	Mode          decide.Mode  `json:"policy_mode"`
	Level         decide.Level `json:"trust_level"`
	// Earned is the level before Decay and Caps.
	Earned decide.Level `json:"earned_level"`
	Decay  int          `json:"decay"`
	Caps   []trust.Cap  `json:"caps"`
	// Freeze is nil unless the service is frozen.
	Freeze  *ledger.Freeze `json:"freeze"`
	Next    *trust.Gap     `json:"next"`
	Missing string         `json:"missing"`
	// Counts and BadRateBound are over the latest samples, up to the span of HIGH.
	Counts       trust.Counts `json:"counts"`
	Settling     int          `json:"settling"`
	BadRateBound float64      `json:"bad_rate_bound"`
	MaxBadRate   float64      `json:"max_bad_rate"`
	// Table, Disagreements and Bad are over all of history. The lists are newest first.
	Table         []Row    `json:"table"`
	Disagreements []Sample `json:"disagreements"`
	Bad           []Sample `json:"bad"`
	Unread
}

// Row counts the ended pull requests that got one verdict on their final head.
type Row struct {
	// Verdict is clean, review, block or unjudged.
	Verdict string `json:"verdict"`
	Merged  int    `json:"merged"`
	// Undone were merged, and then reverted or named in an incident.
	Undone   int `json:"undone"`
	Objected int `json:"objected"`
	Closed   int `json:"closed"`
}

// Label names the verdict for people.
func (r Row) Label() string {
	return map[string]string{"clean": "No findings", "review": "REVIEW", "block": "BLOCK", "unjudged": "Not judged"}[r.Verdict]
}

// Sample is a sample with its link.
type Sample struct {
	trust.Sample
	URL string `json:"url,omitempty"`
}

// headline says what happened.
func (s Sample) headline() string { return fmt.Sprintf("#%d %s", s.PR, s.story()) }

func (s Sample) story() string {
	switch {
	case s.People == trust.Reverted:
		return "had no findings, and was reverted"
	case s.People == trust.NamedInIncident:
		return "had no findings, and was named in an incident"
	case s.People == trust.Objected:
		return "had no findings, and a person objected"
	case s.Class == trust.Disagreement:
		return "was blocked, and a person merged it"
	}
	return "had no findings, and stayed merged"
}

func (r Record) link(pr int) string {
	if r.Home == "" || pr == 0 {
		return ""
	}
	return fmt.Sprintf("%s/pull/%d", r.Home, pr)
}

// samples runs from newest to oldest.
func (r Record) samples() []Sample {
	all := []Sample{}
	for _, s := range trust.Samples(r.Entries, r.Policy) {
		all = append(all, Sample{s, r.link(s.PR)})
	}
	return all
}

// Summary computes the standing from every entry.
func (r Record) Summary() Summary {
	standing, samples := trust.Compute(r.Entries, r.Policy, r.Now), r.samples()
	only := func(class trust.Class) []Sample {
		return slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return s.Class != class })
	}
	s := Summary{
		SchemaVersion: report.SchemaVersion, Service: r.Service, Mode: r.Mode, Level: standing.Level, Earned: standing.Earned,
		Decay: standing.Decay, Caps: standing.Caps, Next: standing.Next, Missing: standing.Missing,
		Counts: standing.Counts, Settling: standing.Settling, BadRateBound: standing.BadRateBound, MaxBadRate: r.Policy.MaxBadRate,
		Table: r.table(), Disagreements: only(trust.Disagreement), Bad: only(trust.Bad), Unread: UnreadOf(r.Entries),
	}
	for _, e := range r.Entries {
		switch e.Kind {
		case ledger.KindFreezeSet:
			s.Freeze = e.Freeze
		case ledger.KindFreezeCleared:
			s.Freeze = nil
		default:
		}
	}
	return s
}

func (r Record) table() []Row {
	clean, review, block, unjudged := Row{Verdict: "clean"}, Row{Verdict: "review"}, Row{Verdict: "block"}, Row{Verdict: "unjudged"}
	for _, entries := range byPull(r.Entries) {
		e, ended := ledger.EndingOf(entries)
		if !ended {
			continue
		}
		row := &unjudged
		switch {
		case e.Clean:
			row = &clean
		case e.Verdict == ledger.Review:
			row = &review
		case e.Verdict == ledger.Block:
			row = &block
		}
		switch merged := e.Event == ledger.Merged; {
		case merged && (e.Reverted || e.Incident):
			row.Undone++
		case e.Objected:
			row.Objected++
		case merged:
			row.Merged++
		default:
			row.Closed++
		}
	}
	return []Row{clean, review, block, unjudged}
}

// History is how a service's trust came to be.
type History struct {
	SchemaVersion int          `json:"schema_version"`
	Service       string       `json:"service"`
	Level         decide.Level `json:"trust_level"`
	// Events and Samples run from oldest to newest.
	Events  []Event  `json:"events"`
	Samples []Sample `json:"samples"`
}

// Event is a change of level, or a person's act.
type Event struct {
	Time time.Time   `json:"time"`
	Kind ledger.Kind `json:"kind"`
	Text string      `json:"text"`
	// Level is the new level of a transition.
	Level ledger.Level `json:"level,omitempty"`
	URL   string       `json:"url,omitempty"`
}

// History lists what moved the level.
func (r Record) History() History {
	h := History{report.SchemaVersion, r.Service, trust.Compute(r.Entries, r.Policy, r.Now).Level, []Event{}, r.samples()}
	slices.Reverse(h.Samples)
	for _, e := range r.Entries {
		event := Event{Time: e.Time, Kind: e.Kind, URL: r.link(e.PR)}
		if e.Transition != nil {
			event.Level = e.Transition.To
		} else if e.Incident == nil && e.Freeze == nil && e.Override == nil {
			continue
		}
		event.Text = report.Describe(e)
		h.Events = append(h.Events, event)
	}
	return h
}
