package explore

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

const (
	maxBatch = 50
	// maxCostly is how many values of one place may be slow or fatal before the rest are left out.
	maxCostly = 6
	// samplesToSuspect is how many replays must show a difference before a fresh start is spent on it. All but the first two are its own.
	samplesToSuspect, sharedSamples = 5, 2
)

// trial is a variation that has not been dismissed.
type trial struct {
	variation
	// samples are from the start that is numbered start.
	samples []sample
	start   int
	// tries counts the samples that have shown a difference, from any start.
	tries int
	// watched is true if it may have ended the change's service.
	watched bool
	// suspect is true if it is a part of one that has differed.
	suspect         bool
	counted, redone bool
}

func (t *trial) isAlone() bool { return t.watched || len(t.samples) >= sharedSamples }

// site is a place in the requests for an endpoint.
type site struct {
	endpoint string
	place    vary.Place
}

// search is the trying of one group.
type search struct {
	*explorer
	step  *step
	queue []*trial
	// last is the trial that was sent last.
	last *trial
	// effective holds the added names that a side has reacted to.
	effective map[site]bool
	// more are the groups for the endpoints that it has found.
	more []group
}

// search tries a group's variations. When time is up, it still settles those that have shown a difference.
func (x *explorer) search(ctx context.Context, g group) (more []group) {
	s := &search{explorer: x, step: g.step, effective: map[site]bool{}}
	for _, v := range g.variations {
		s.queue = append(s.queue, &trial{variation: v})
	}
	for {
		if pending := len(s.queue); !x.searching(ctx) {
			s.queue = slices.DeleteFunc(s.queue, func(t *trial) bool { return len(t.samples) == 0 && !t.watched && !t.suspect })
			x.result.OutOfTime = x.result.OutOfTime || len(s.queue) < pending
			defer x.chargeConfirming()()
		}
		s.queue = slices.DeleteFunc(s.queue, func(t *trial) bool {
			return len(t.edits) == 1 && !t.counted && !t.watched && x.costly[t.site(s.step)] >= maxCostly
		})
		if len(s.queue) == 0 {
			return s.more
		}
		if !x.mayConfirm(ctx) {
			s.reportUnconfirmed(ctx)
			return nil
		}
		s.sendNext(ctx)
	}
}

func (v variation) site(s *step) site { return site{v.endpoint(s), v.edits[0].Place} }

// sendNext replays the step with the first trials of the queue.
func (s *search) sendNext(ctx context.Context) {
	var batch []variation
	for i, t := range s.queue {
		if i == maxBatch || i > 0 && (t.isAlone() || s.queue[0].isAlone()) {
			break
		}
		batch = append(batch, t.variation)
	}
	samples, start, fresh := s.sampleWithRetries(ctx, batch)
	if len(samples) == 0 {
		s.queue = slices.DeleteFunc(s.queue, func(t *trial) bool { return len(t.samples) == 0 }) // the step cannot be reached again
		s.reportUnconfirmed(ctx)
		return
	}
	sent, rest := s.queue[:len(samples)], s.queue[len(samples):]
	if !fresh && !sent[0].redone && s.isUsedUp(ctx, samples) {
		sent[0].redone = true
		s.restart()
		return
	}
	var again, afterwards []*trial
	for i, t := range sent {
		if !t.counted {
			t.counted = true
			s.result.Variations++
			if got := samples[i]; len(t.edits) == 1 && (s.step.isCostly(&got.was) || s.step.isCostly(&got.now) || t.watched && !s.used) {
				s.costly[t.site(s.step)]++
			}
			s.more = append(s.more, s.expand(s.step, t.variation, samples[i])...)
		}
		if t.start != start {
			t.samples, t.start = nil, start
		}
		t.samples = append(t.samples, samples[i])
		if next := s.judge(ctx, t); len(t.samples) > 0 || len(next) > 1 {
			again = append(again, next...)
		} else {
			afterwards = append(afterwards, next...)
		}
	}
	s.queue = slices.Concat(again, rest, afterwards)
}

// sampleWithRetries tries again if the step was not reached: first as the sides are, since a scenario may tidy up after itself.
func (s *search) sampleWithRetries(ctx context.Context, batch []variation) (samples []sample, start int, fresh bool) {
	for try := 0; ctx.Err() == nil; try++ {
		start, fresh = s.starts, !s.used
		first := s.queue[0]
		var ended bool
		if samples, ended = s.sample(ctx, s.step, batch, together, first.watched); ended && !first.watched {
			s.watch(len(samples))
			return s.sampleWithRetries(ctx, []variation{s.queue[0].variation})
		}
		if len(samples) > 0 {
			s.last = s.queue[len(samples)-1]
		}
		if len(samples) > 0 || fresh {
			break
		}
		if try > 0 {
			s.restart()
		}
	}
	return samples, start, fresh
}

// watch puts first the trials that may have ended the change's service: the last that was sent, and the one before it.
func (s *search) watch(sent int) {
	suspects := slices.Clone(s.queue[max(sent-2, 0):max(sent, 1)])
	if sent < 2 && s.last != nil && !s.last.watched && !slices.Contains(suspects, s.last) {
		suspects = slices.Insert(suspects, 0, s.last)
	}
	for _, t := range suspects {
		t.watched = true
	}
	s.queue = slices.Concat(suspects, slices.DeleteFunc(s.queue, func(t *trial) bool { return slices.Contains(suspects, t) }))
}

// isUsedUp reports whether the samples show nothing, as a rate limit has struck, or the step itself now fails, as when stock is out.
func (s *search) isUsedUp(ctx context.Context, samples []sample) bool {
	if s.step.Succeeded() && slices.ContainsFunc(samples, sample.isLimited) {
		return true
	}
	if !s.queue[0].replaces(s.step) || !s.step.Succeeded() || samples[len(samples)-1].was.Succeeded() || s.queue[0].counted {
		return false
	}
	plain, _ := s.sample(ctx, s.step, []variation{{}}, together, false)
	return len(plain) > 0 && !plain[0].was.Succeeded()
}

// judge takes in a trial's latest sample, and returns what is to be sent for it next.
func (s *search) judge(ctx context.Context, t *trial) []*trial {
	latest := t.samples[len(t.samples)-1]
	changes, _ := s.compare(ctx, s.step, t.variation, t.samples, roughly)
	differs := len(changes) > 0 && (len(t.samples) >= sharedSamples || latest.outcomesDiffer())
	// One name's refusal would hide what the others do.
	refused := !latest.now.Succeeded() && (!t.refused || latest.outcomesDiffer()) || !t.refused && !latest.was.Succeeded()
	hasEffect := t.adds && (differs || refused && !t.hasOtherCredentials())
	if len(t.edits) == 1 && (hasEffect || t.adds && latest.outcomesDiffer() && !t.refused) {
		s.effective[t.site(s.step)] = true
	}
	switch {
	case len(t.edits) > 1 && hasEffect:
		return s.split(t, differs)
	case len(changes) == 0 && !latest.complete && !latest.outcomesDiffer():
		t.samples = nil
		return []*trial{t}
	case len(changes) == 0:
		return nil
	case len(t.samples) >= samplesToSuspect, latest.outcomesDiffer() && (!latest.now.Failed() && !latest.was.Failed() || !s.used),
		changes[0].Kind == diff.Slower && len(t.samples) > 1, t.tries >= 2*samplesToSuspect:
		s.confirm(ctx, s.step, t.variation, t.samples)
		return nil
	}
	t.tries++
	return []*trial{t}
}

// split divides a trial that adds many names: into those that have had an effect before and the rest, or else into halves.
func (s *search) split(t *trial, differs bool) (parts []*trial) {
	var rest []vary.Edit
	for _, edit := range t.edits {
		if single := t.with(edit); s.effective[single.site(s.step)] {
			parts = append(parts, &trial{variation: single, suspect: differs})
		} else {
			rest = append(rest, edit)
		}
	}
	size := max(len(rest), 1)
	if len(parts) == 0 {
		size = (size + 1) / 2
	}
	for edits := range slices.Chunk(rest, size) {
		parts = append(parts, &trial{variation: t.with(edits...), suspect: differs})
	}
	return parts
}

// reportUnconfirmed empties the queue. What has differed and could not be tried again counts as a difference.
func (s *search) reportUnconfirmed(ctx context.Context) {
	for _, t := range s.queue {
		if len(t.samples) > 0 {
			s.confirm(ctx, s.step, t.variation, t.samples)
		}
	}
	s.result.OutOfTime = s.result.OutOfTime || !s.mayConfirm(ctx)
	s.queue = nil
}
