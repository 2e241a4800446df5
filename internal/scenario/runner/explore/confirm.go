package explore

import (
	"context"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	// A hang or an exit takes a start for each run, and so needs only costlyStarts. runsPerStart is for the starts after the first.
	costlyStarts, runsPerStart = 3, 2
	// maxDescription bounds the words for a variation, in bytes.
	maxDescription = 200
	// digest is the same for every change, as which variation is first to show one depends on the time and on the rest of the diff.
	digest = "explored"
)

// confirm gives a variation fresh sides for as long as the response diff asks for more, and reports the differences that remain.
// If time runs out first, it reports what the samples so far show.
func (x *explorer) confirm(ctx context.Context, s *step, v variation, suspicious []sample) {
	defer x.chargeConfirming()()
	suspected, _ := x.compare(ctx, s, v, suspicious, roughly)
	found, samples, settled := suspected, []sample(nil), false
	for start := 0; start < diff.MaxStarts && len(found) > 0 && !settled && x.mayConfirm(ctx); start++ {
		x.restart()
		needs, costly := diff.MoreRuns, false
		wantsRun := func(number int) bool { return needs == diff.MoreRuns || start > 0 && number < runsPerStart }
		for number := 0; len(found) > 0 && !costly && x.mayConfirm(ctx) && wantsRun(number); number++ {
			got, _ := x.sample(ctx, s, []variation{v}, inTurn(len(samples)), suspicious[0].now.NoReply == httpclient.Disconnected)
			if len(got) == 0 || number > 0 && (got[0].isLimited() || samples[0].outcomesDiffer() && isUsedUp(samples[0], got[0])) {
				break
			}
			got[0].start, got[0].number, costly = start, number, !x.used
			samples = append(samples, got[0])
			// Two runs show no value to be steady, but can show that nothing differs.
			if found, needs = x.compare(ctx, s, v, samples, rigour(len(samples) > 2)); len(samples) <= 2 {
				needs = diff.MoreRuns
			}
		}
		// An addition needs no more starts, unless it shows in a value, which the first start may have drawn.
		onlyAdditive := !slices.ContainsFunc(found, func(d difference) bool {
			return d.Kind != diff.Additive || start == 0 && d.seen.Kind != diff.Additive && !d.seen.IsStatus()
		})
		settled = len(samples) > 0 && (needs == diff.Enough || onlyAdditive || costly && start+1 >= costlyStarts) ||
			start+1 == diff.MaxStarts
		if len(found) == 0 {
			x.dismiss(suspected, start > 0)
		}
	}
	if len(found) > 0 && settled && len(samples) > 0 {
		found = x.shrink(ctx, s, v, samples[0], found)
	}
	for _, d := range found {
		x.report(s, v, d.Change, settled && len(samples) > 0)
	}
}

// dismiss takes differences for noise if each start draws them anew, or if this is the second time that they needed used sides, as a
// list of random ids does. Once may have been the work of an earlier difference.
func (x *explorer) dismiss(suspected []difference, byStart bool) {
	for _, d := range suspected {
		if d.seen.Kind != diff.Slower && !d.seen.IsStatus() {
			as := knownAs(d.seen)
			x.known[as], x.dismissed[as] = x.known[as] || byStart || x.dismissed[as], true
		}
	}
}

// isUsedUp reports whether a run shows only that the first cannot be repeated without a fresh start: both sides now refuse it.
func isUsedUp(first, got sample) bool {
	return !got.was.Succeeded() && !got.now.Succeeded() && (first.was.Succeeded() || first.now.Succeeded())
}

// shrink drops each other place of the request that the differences do not need, and gives them the request that is left.
func (x *explorer) shrink(ctx context.Context, s *step, v variation, first sample, found []difference) []difference {
	if found[0].Kind == diff.Additive {
		return found
	}
	for _, slot := range vary.Slots(first.request, x.comparer.Hide) {
		holdsEdit := func(e vary.Edit) bool {
			return e.Place.Part == slot.Part && strings.HasPrefix(e.Place.Name+"/", slot.Name+"/") ||
				e.Place.Part == vary.Cookie && slot.Name == "Cookie"
		}
		if slot.Part == vary.Segment || slot.Part == vary.Body || slot.Name == "Content-Type" || slices.ContainsFunc(v.edits, holdsEdit) ||
			!x.mayConfirm(ctx) {
			continue
		}
		smaller := v
		smaller.dropped = append(slices.Clip(v.dropped), vary.Edit{Place: slot.Place})
		got, _ := x.sample(ctx, s, []variation{smaller}, together, first.now.NoReply == httpclient.Disconnected)
		if len(got) == 0 || got[0].was.Outcome() != first.was.Outcome() || got[0].now.Outcome() != first.now.Outcome() {
			continue
		}
		still, _ := x.compare(ctx, s, smaller, slices.Repeat(got, 2), roughly)
		lost := func(d difference) bool {
			return !slices.ContainsFunc(still, func(other difference) bool { return identityOf(other.seen) == identityOf(d.seen) })
		}
		if !slices.ContainsFunc(found, lost) {
			v = smaller
			for i := range found {
				found[i].Request = x.comparer.Command(&got[0].now)
			}
		}
	}
	return found
}

func (x *explorer) report(s *step, v variation, c diff.Change, confirmed bool) {
	if x.found[identityOf(c)] {
		return
	}
	x.found[identityOf(c)] = true
	if how := v.describe(s); how != "" {
		c.Message = strings.ToValidUTF8(clip.Text(x.comparer.Hide(how), maxDescription), "") + ", " + c.Message
	}
	if !confirmed {
		c.Message += " (there was no time to confirm this)"
	}
	c.Field, c.Digest = x.comparer.Hide(c.Field), digest
	x.result.Changes = append(x.result.Changes, wire.ExploredChange{Change: c, File: s.script.path})
}
