package ghclient_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
)

// dated is a GitHub whose clock is ahead by *skew, and whose replies take *delay to arrive.
func dated(skew, delay *time.Duration, next inMemory) inMemory {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", time.Now().Add(*skew).UTC().Format(http.TimeFormat))
		time.Sleep(*delay)
		next(w, r)
	}
}

func TestNowFollowsGitHubsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var skew, delay time.Duration
		client := scripted(t, dated(&skew, &delay, always(404, `{"message":"Not Found"}`)))
		if now := time.Now(); !client.Now(now).Equal(now) {
			t.Error("the client has a time before any reply")
		}
		offset := func() time.Duration {
			wantKind(t, errOf(client.Statuses(t.Context(), acmeAPI, someSHA)), ghclient.ErrNotFound)
			return time.Until(client.Now(time.Now()))
		}
		for _, skew = range []time.Duration{0, 900 * time.Millisecond, -15 * time.Minute, time.Hour + time.Second/3, -time.Second} {
			delay = 130 * time.Millisecond
			first := offset()
			if small := skew.Abs() <= time.Second; small && first != 0 || !small && (first < skew || first > skew+2*time.Second) {
				t.Errorf("a skew of %s is corrected by %s", skew, first)
			}
			for _, delay = range []time.Duration{370 * time.Millisecond, 10 * time.Second, 450 * time.Millisecond, 0} {
				same(t, fmt.Sprint("the offset for ", skew, " after a reply that took ", delay), offset(), first)
			}
		}
	})
}

func TestNowCorrectsTheGivenClock(t *testing.T) {
	w := newSession(t)
	fast := func() time.Time { return w.Now().Add(15 * time.Minute) }
	client := w.connect(ghclient.Options{Token: w.Token(gatePermissions), Now: fast})
	succeed(t, errOf(client.Repository(t.Context(), acmeAPI)))
	same(t, "now", client.Now(fast()), opening.Add(time.Second))
}

func TestAQuotaResetsByGitHubsClock(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			lifts, requests := time.Now().Add(50*time.Second), 0
			_, err := scripted(t, dated(&skew, new(time.Duration), func(w http.ResponseWriter, _ *http.Request) {
				if requests++; time.Now().Before(lifts) {
					w.Header().Set("X-Ratelimit-Remaining", "0")
					w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(lifts.Add(skew).Unix()))
					w.WriteHeader(http.StatusForbidden)
				}
				fmt.Fprint(w, `[]`)
			})).Statuses(t.Context(), acmeAPI, someSHA)
			if err != nil || requests != 2 {
				t.Errorf("with a skew of %s: %v after %d requests", skew, err, requests)
			}
		})
	}
}
