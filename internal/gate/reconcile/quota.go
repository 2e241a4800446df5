package reconcile

import (
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Work starts only while each quota has so many calls left, so that it can end the status that it sets to pending.
// Merge groups, which hold up all that is queued behind them, get what the pull requests leave.
const (
	leftForGroup = 10
	leftForPull  = 50
)

// eventsShare is the part of an hour's quota that the App's sweeps leave for events.
const eventsShare = 0.75

// QuotaWait returns how long some work should wait for GitHub's quotas, or 0 if it can start.
func QuotaWait(quotas []ghclient.Quota, kind Kind) (wait time.Duration) {
	needed := leftForPull
	if kind == JudgeGroup {
		needed = leftForGroup
	}
	for _, q := range quotas {
		switch {
		case q.Remaining < needed:
			wait = max(wait, q.ResetIn)
		case kind == SweepAll:
			// People wait for the events, so a sweep waits until what is left would last them the rest of the hour.
			lasts := time.Duration(float64(q.Remaining) / (eventsShare * float64(q.Limit)) * float64(time.Hour))
			wait = max(wait, min(q.ResetIn, time.Hour)-lasts)
		}
	}
	return wait
}

// outOfQuota says why a sweep leaves some work undone.
func outOfQuota(left string, wait time.Duration) error {
	return hint.With(fmt.Errorf("the sweep stopped with %s left, as the token's quota on GitHub is used up", left),
		fmt.Sprintf("sweep again in %s or later; it goes on with those that have waited longest", wait.Round(time.Second)))
}
