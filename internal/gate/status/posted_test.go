package status

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
)

// The descriptions are spelled out, since earlier versions have posted them.
func TestTheKindOfAPostedStatus(t *testing.T) {
	for description, want := range map[string]Kind{
		"":                    KindForeign,
		"Build passed":        KindForeign,
		"not sigil: ALLOW":    KindForeign,
		"sigil: evaluating":   KindOwn,
		"sigil: not affected": KindNotAffected,

		"sigil: ALLOW — clean (2/2 passed)":                                     KindOwn,
		"sigil: REVIEW — this commit has had too many statuses; push a new one": KindUsedUp,
	} {
		if got := KindOf(description); got != want {
			t.Errorf("%q: got kind %d, want %d", description, got, want)
		}
	}
}

func TestWhetherAPendingRunIsAlive(t *testing.T) {
	const longest = 10 * time.Minute
	ago := func(age time.Duration, context string, state ghclient.StatusState) ghclient.Status {
		return ghclient.Status{Context: context, State: state, CreatedAt: noon.Add(-age)}
	}
	pending := func(age time.Duration) ghclient.Status { return ago(age, "Sigil/API", ghclient.StatusPending) }
	ended := func(age time.Duration) ghclient.Status { return ago(age, "sigil/api", ghclient.StatusFailure) }
	type posted = ghclient.Statuses
	for name, c := range map[string]struct {
		posted posted
		sole   bool
		want   Progress
	}{
		"no status":                       {nil, false, NotPending},
		"ended":                           {posted{ended(0), pending(time.Minute)}, false, NotPending},
		"another tool is at work":         {posted{ago(0, "lint", ghclient.StatusPending)}, false, NotPending},
		"at its deadline":                 {posted{pending(longest)}, false, InProgress},
		"past its deadline":               {posted{pending(longest + time.Second)}, false, Stalled},
		"no other run can be at work":     {posted{pending(0)}, true, Stalled},
		"its replacement is at work":      {posted{pending(0), pending(time.Hour)}, false, InProgress},
		"a sole run's replacement died":   {posted{pending(0), pending(time.Hour)}, true, Stalled},
		"its replacement died too":        {posted{pending(time.Hour), pending(2 * time.Hour)}, false, StalledTwice},
		"two that overlapped died":        {posted{pending(time.Hour), pending(time.Hour + time.Minute)}, false, Stalled},
		"two died, with a run in between": {posted{pending(time.Hour), ended(2 * time.Hour), pending(3 * time.Hour)}, false, Stalled},
	} {
		var wantSince time.Time
		if c.want != NotPending {
			wantSince = c.posted[0].CreatedAt
		}
		if got, since := ProgressOf(c.posted, "sigil/api", noon, longest, c.sole); got != c.want || !since.Equal(wantSince) {
			t.Errorf("%s: got %d since %v, want %d since %v", name, got, since, c.want, wantSince)
		}
	}
}
