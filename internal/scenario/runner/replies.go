package runner

import (
	"context"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	// maxComparedRuns bounds the runs of one start that are compared, and so those that are made for the comparison.
	maxComparedRuns = 50
	// maxKeptBytes bounds the replies that wait for a fresh start. The changes of any others are reported as they are.
	maxKeptBytes = 128 << 20
)

// replies is what the sides answered in a scenario's runs that passed on both or, while there is none, that fulfilled it.
type replies struct {
	pr, baseline []diff.Run
	// fulfilled is true if they are from runs that passed on the change alone, of a scenario that is unbuilt.
	fulfilled bool
	// wanted is what the comparison still needs.
	wanted diff.Evidence
	// counted is their part of the phase's keptBytes.
	counted int64
}

func (t *trial) keepReplies(runs round, start, number int) {
	if t.comparer == nil || !runs[wire.PR].Passed || t.doubts.background || start > 0 && t.replies.wanted == diff.Enough {
		return
	}
	pr, baseline := runs[wire.PR].Exchanges, runs[wire.Baseline].Exchanges
	if runs[wire.Baseline].Passed {
		if t.replies.fulfilled && start == 0 {
			t.replies = replies{} // it is an ordinary scenario after all
		}
	} else {
		neverPassedThere := t.file.Unbuilt && (len(t.replies.pr) == 0 || t.replies.fulfilled)
		if !neverPassedThere {
			return
		}
		t.replies.fulfilled, baseline = true, diff.UntilParting(baseline, pr)
	}
	if start > 0 || len(t.replies.pr) < maxComparedRuns {
		t.replies.pr = append(t.replies.pr, diff.Run{Start: start, Number: number, Exchanges: pr})
		t.replies.baseline = append(t.replies.baseline, diff.Run{Start: start, Number: number, Exchanges: baseline})
	}
}

// weighReplies returns the changes so far, and notes what evidence is still wanted.
func (t *trial) weighReplies() (changes []diff.Change) {
	comparer := *t.comparer
	comparer.OnlyUnexpected = t.replies.fulfilled
	changes, t.replies.wanted = comparer.Weigh(t.replies.baseline, t.replies.pr)
	return changes
}

// compareReplies runs the scenario again for as long as a difference could be chance.
func (t *trial) compareReplies(ctx context.Context, result *wire.FileResult, deadline time.Time) {
	if len(t.replies.pr) == 0 {
		return
	}
	if t.replies.fulfilled {
		result.Called = t.comparer.Endpoints(t.replies.pr)
	}
	for added := 0; t.going(ctx); added++ {
		result.Changes = t.weighReplies()
		if t.replies.wanted != diff.MoreRuns || added == maxComparedRuns || time.Now().After(deadline) {
			return
		}
		runs := t.inTurn(ctx, len(result.Runs[wire.PR]))
		if t.addOptional(result, runs); wire.Failed(runs) == len(runs) {
			return // it cannot be repeated, except after a fresh start
		}
	}
}

// releaseReplies frees the replies, unless a fresh start could settle their changes and there is room for them until then.
func (t *trial) releaseReplies() {
	if t.replies.wanted != diff.Enough && t.job.Restartable {
		var size int64
		for i := range t.replies.pr {
			size += int64(t.replies.pr[i].Size() + t.replies.baseline[i].Size())
		}
		added := size - t.replies.counted
		if t.replies.counted = size; t.keptBytes.Add(added) <= maxKeptBytes {
			return
		}
	}
	t.keptBytes.Add(-t.replies.counted)
	t.replies = replies{}
}
