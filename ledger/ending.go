package ledger

import "time"

// Ending sums up a merged or closed pull request.
type Ending struct {
	PR int `json:"pr"`
	// Seq is that of the latest entry about it, and EndSeq that of the merge or close.
	Seq    int64 `json:"seq"`
	EndSeq int64 `json:"end_seq"`

	// These are as in the [Outcome] that ended it. Event is Merged or Closed.
	Event  Event     `json:"event"`
	At     time.Time `json:"at"`
	Head   string    `json:"head"`
	Base   string    `json:"base"`
	Commit string    `json:"commit,omitempty"`
	Landed []string  `json:"landed,omitempty"`
	Empty  bool      `json:"empty,omitempty"`

	// These are of the last decision on Head for Base. With none, Verdict is
	// empty and Risk is that of a head that was objected to.
	Verdict Verdict `json:"verdict,omitempty"`
	Clean   bool    `json:"clean,omitempty"`
	Risk    int     `json:"risk,omitempty"`

	Reverted bool `json:"reverted,omitempty"`
	// Incident is true if an incident that was not dismissed names it.
	Incident bool `json:"incident,omitempty"`
	// Objected is true if a person asked for changes on, or overrode downward, a
	// head that had no findings.
	Objected bool `json:"objected,omitempty"`
	// Intended is true if the last ruling on Head for Base is RuleIntended.
	Intended bool `json:"intended,omitempty"`
}

// Telling reports whether what people did can confirm or contradict the gate.
// Only such an ending can be a sample for trust.
func (e Ending) Telling() bool {
	return e.Risk > 0 && (e.Objected || e.Event == Merged && (e.Clean || e.Verdict == Block))
}

// EndingOf sums up all the entries about one pull request, given in order. It
// returns false if the pull request has not ended, or was judged again after it
// was closed.
func EndingOf(entries []Entry) (Ending, bool) {
	h := history{decisions: map[target]*Decision{}, rulings: map[target]Ruling{}, incidents: map[string]bool{}}
	for _, e := range entries {
		h.add(e)
	}
	if h.end == nil {
		return Ending{}, false
	}
	o := h.end.Outcome
	final := target{o.Head, o.Base}
	ending := Ending{
		PR: h.end.PR, Seq: entries[len(entries)-1].Seq, EndSeq: h.end.Seq,
		Event: o.Event, At: o.At.UTC(), Head: o.Head, Base: o.Base, Commit: o.Commit, Landed: o.Landed, Empty: o.Empty,
		Reverted: h.reverted, Incident: len(h.incidents) > 0, Intended: h.rulings[final] == RuleIntended,
	}
	// An objection may have been recorded before the decision that it is about.
	for _, objection := range h.objections {
		h.weigh(objection)
	}
	ending.Objected, ending.Risk = h.objected, h.objectedRisk
	if d := h.decisions[final]; d != nil {
		ending.Verdict, ending.Clean, ending.Risk = d.Verdict, d.Clean, d.Risk
	}
	return ending, true
}

// target is what a decision covers.
type target struct{ head, base string }

// history is a pull request's entries, folded.
type history struct {
	end          *Entry
	decisions    map[target]*Decision
	rulings      map[target]Ruling
	incidents    map[string]bool
	objections   []target
	objected     bool
	objectedRisk int
	reverted     bool
}

func (h *history) merged() bool { return h.end != nil && h.end.Outcome.Event == Merged }

func (h *history) add(e Entry) {
	switch {
	case e.Decision != nil:
		on := target{e.Decision.Head, e.Decision.Base}
		if !h.merged() {
			h.end = nil
		} else if h.decisions[on] != nil {
			return // judging a merged change again cannot undo what the gate said of it
		}
		h.decisions[on] = e.Decision
	case e.Outcome != nil:
		h.addOutcome(e)
	case e.Override != nil && e.Override.To != RuleRerun:
		on := target{e.Override.Head, e.Override.Base}
		h.rulings[on] = e.Override.To
		if e.Override.To == RuleReview || e.Override.To == RuleBlock {
			h.object(on)
		}
	case e.Incident != nil && e.Kind == KindIncidentOpened:
		h.incidents[e.Incident.ID] = true
	case e.Incident != nil:
		delete(h.incidents, e.Incident.ID)
	}
}

func (h *history) addOutcome(e Entry) {
	switch e.Outcome.Event {
	case Merged, Closed:
		if !h.merged() {
			h.end = &e
		}
	case ChangesRequested:
		h.object(target{e.Outcome.Head, e.Outcome.Base})
	case Reverted:
		h.reverted = true
	}
}

// object weighs an objection at once, so that a later decision cannot erase it.
func (h *history) object(to target) {
	h.objections = append(h.objections, to)
	h.weigh(to)
}

// weigh takes an objection with no base to be about its head on any base.
func (h *history) weigh(objection target) {
	for on, d := range h.decisions {
		if d.Clean && on.head == objection.head && (objection.base == "" || on.base == objection.base) {
			h.objected, h.objectedRisk = true, max(h.objectedRisk, d.Risk)
		}
	}
}
