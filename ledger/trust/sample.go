package trust

import (
	"cmp"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/ledger"
)

// Class says how the gate's verdict on a pull request turned out.
type Class string

// The classes of sample.
const (
	Good         Class = "good"
	Bad          Class = "bad"
	Disagreement Class = "disagreement"
)

// Action is what people did that made a pull request a sample.
type Action string

// The actions. Objected is a request for changes or a downward override.
const (
	Merged          Action = "merged"
	Reverted        Action = "reverted"
	NamedInIncident Action = "named_in_incident"
	Objected        Action = "objected"
)

// Sample is a merged or closed pull request that counts towards trust.
type Sample struct {
	PR    int   `json:"pr"`
	Class Class `json:"class"`
	// Verdict and Clean are of the last decision on its final head. Verdict is
	// empty if that head was never judged.
	Verdict ledger.Verdict `json:"verdict"`
	Clean   bool           `json:"clean"`
	People  Action         `json:"people"`
	// Time is when it was merged or closed.
	Time time.Time `json:"time"`
}

// Counts tallies samples.
type Counts struct {
	Samples       int `json:"samples"`
	Good          int `json:"good"`
	Bad           int `json:"bad"`
	Disagreements int `json:"disagreements"`
}

// Samples returns every sample in all of one service's entries, newest first.
func Samples(entries []ledger.Entry, policy Policy) []Sample {
	return gather(entries, policy).samples
}

func count(samples []Sample) Counts {
	counts := Counts{Samples: len(samples)}
	for _, s := range samples {
		switch s.Class {
		case Good:
			counts.Good++
		case Bad:
			counts.Bad++
		case Disagreement:
			counts.Disagreements++
		}
	}
	return counts
}

// classify returns no class for a pull request that is no sample. It takes a
// clean merge for good, whether or not it has settled.
func classify(e ledger.Ending) (Class, Action) {
	merged := e.Event == ledger.Merged
	switch {
	case e.Risk == 0:
		return "", ""
	case merged && e.Clean && e.Reverted:
		return Bad, Reverted
	case merged && e.Clean && e.Incident:
		return Bad, NamedInIncident
	case e.Objected:
		return Disagreement, Objected
	case merged && e.Verdict == ledger.Block && !e.Intended:
		return Disagreement, Merged
	case merged && e.Clean && !e.Empty:
		return Good, Merged
	}
	return "", ""
}

// evidence is what a level is computed from. Endings are added newest first.
type evidence struct {
	policy    Policy
	scan      *ledger.Entry
	incidents []incident
	samples   []Sample
	settling  int
}

// incident is one that was not dismissed, with the good samples since, up to a window.
type incident struct {
	ledger.Entry
	further int
}

func (ev *evidence) add(e ledger.Ending) {
	class, action := classify(e)
	if class == "" {
		return
	}
	if class == Good && (ev.scan == nil || ev.scan.Scan.Through.Before(e.At.Add(ev.policy.Settle))) {
		if len(ev.samples) < ev.policy.LongestSpan() {
			ev.settling++
		}
		return
	}
	ev.samples = append(ev.samples, Sample{PR: e.PR, Class: class, Verdict: e.Verdict, Clean: e.Clean, People: action, Time: e.At})
	for i := range ev.incidents {
		// The merge itself must be later, which GitHub dates to the second.
		in := &ev.incidents[i]
		if class == Good && e.EndSeq > in.Seq && !e.At.Before(in.Time.Truncate(time.Second)) {
			in.further = min(in.further+1, ev.policy.Window)
		}
	}
}

// enough reports whether no ending older than seq can change the standing.
func (ev *evidence) enough(seq int64) bool {
	return len(ev.samples) >= ev.policy.LongestSpan() &&
		!slices.ContainsFunc(ev.incidents, func(in incident) bool { return in.Seq < seq && in.further < ev.policy.Window })
}

// gather reads all the evidence from one service's entries, with no index.
func gather(entries []ledger.Entry, policy Policy) *evidence {
	ev := &evidence{policy: policy}
	pulls := map[int][]ledger.Entry{}
	for _, e := range entries {
		if e.PR > 0 {
			pulls[e.PR] = append(pulls[e.PR], e)
		}
		switch {
		case e.Scan != nil:
			ev.scan = &e
		case e.Incident != nil && e.Kind == ledger.KindIncidentOpened:
			ev.incidents = append(ev.incidents, incident{Entry: e})
		case e.Incident != nil:
			ev.incidents = slices.DeleteFunc(ev.incidents, func(i incident) bool { return i.Incident.ID == e.Incident.ID && i.PR == e.PR })
		}
	}
	var endings []ledger.Ending
	for _, pull := range pulls {
		if ending, ended := ledger.EndingOf(pull); ended {
			endings = append(endings, ending)
		}
	}
	slices.SortFunc(endings, func(a, b ledger.Ending) int { return cmp.Or(cmp.Compare(b.Seq, a.Seq), cmp.Compare(b.PR, a.PR)) })
	for _, ending := range endings {
		ev.add(ending)
	}
	return ev
}
