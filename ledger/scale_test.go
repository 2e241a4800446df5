package ledger_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

const evalsPerDay = 250

// grow adds days of merged pull requests, and returns the number of the last.
func grow(t testing.TB, l *ledger.Ledger, now *time.Time, last, evals int) int {
	for ; evals > 0; evals, last = evals-evalsPerDay, last+evalsPerDay {
		*now = now.Add(24 * time.Hour)
		batch := mergedPulls(last+1, evalsPerDay)
		for i := range batch.Reports {
			id := now.Format("20060102") + batch.Reports[i].EvalID[8:]
			batch.Reports[i].EvalID, batch.Entries[3*i].Eval.ID = id, id
		}
		batch.Entries = append(batch.Entries, scanned(*now))
		must(l.Append(t.Context(), fixed(batch)))
	}
	return last
}

// decideOn reads all that a decision needs, and records one.
func decideOn(ctx context.Context, l *ledger.Ledger, now time.Time, pr int) {
	must(l.Append(ctx, func(v *ledger.View) (ledger.Batch, error) {
		must(v, v.Prefetch(ctx, []string{"api"}, []int{pr}))
		must(v.Pull(ctx, "api", pr))
		must(v.Recent(ctx, "api", now.Add(-24*time.Hour)))
		must(trust.Assess(ctx, v, "api", trust.Policy{Window: 10}, now))
		_, _, err := v.FailedExam(ctx, "api", "exam")
		return ledger.Batch{Entries: []ledger.Entry{decided(pr)}}, err
	}))
}

func TestAColdDecisionFetchesNoMoreAsHistoryGrows(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, now := newRemote(t), epoch
	writer := r.open(withClock(&now))
	last := 0
	cost := func(moreEvals int) (int, int64) {
		last = grow(t, writer, &now, last, moreEvals)
		dir := t.TempDir()
		decideOn(t.Context(), r.open(inDir(dir), withClock(&now)), now, 1)
		return packs(dir)
	}
	fewFetches, fewBytes := cost(1000)
	fetches, bytes := cost(3000)
	if fetches > fewFetches+3 || fetches > 16 || bytes > fewBytes*3/2 {
		t.Errorf("1,000 evals took %d packs of %d bytes, and 4,000 took %d of %d", fewFetches, fewBytes, fetches, bytes)
	}
}

func TestPartialCachesFollowEachOther(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for name, change := range map[string]func(r *remote) *remote{
		"with filters": func(r *remote) *remote { return r },
		"with no filters": func(r *remote) *remote {
			r.git("config", "uploadpack.allowFilter", "false")
			return r
		},
		"with the old protocol": func(r *remote) *remote {
			return r.overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) {
				req.Header.Del("Git-Protocol")
				git.ServeHTTP(w, req)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, r, now := t.Context(), newRemote(t), epoch
			writer := r.open(withClock(&now))
			add(t, writer, decided(500))
			grow(t, writer, &now, 0, evalsPerDay)
			r = change(r)
			caches := []*ledger.Ledger{r.open(withClock(&now)), r.open(withClock(&now))}
			for i := range 4 {
				view := add(t, caches[i%2], happened(1+60*i, ledger.Reverted))
				same(t, "entries of the first", len(must(view.Pull(ctx, "api", 1))), 4)
			}
			r.setTip(ref + "~1")
			same(t, "repaired", must(caches[1].Repair(ctx)).Changed, true)
			same(t, "entries", must(caches[0].Verify(ctx)).Entries, 1+3*evalsPerDay+1+4)
			r.git("fsck", "--strict")
		})
	}
}

func TestALongLivedPartialCacheIsTidied(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, now, dir := newRemote(t), epoch, t.TempDir()
	writer := r.open(withClock(&now))
	grow(t, writer, &now, 0, evalsPerDay)
	l := r.open(inDir(dir))
	view := must(l.Sync(t.Context()))
	for pr := 1; pr <= 70; pr++ {
		must(view.Pull(t.Context(), "api", pr))
	}
	add(t, l, decided(1))
	if n, _ := packs(dir); n > 20 {
		t.Errorf("the cache has %d packs", n)
	}
	add(t, writer, decided(200))
	same(t, "entries", len(must(add(t, l, decided(200)).Pull(t.Context(), "api", 200))), 5)
}

// BenchmarkGoalColdDecision compares 100,000 evals in the ledger with 1,000.
func BenchmarkGoalColdDecision(b *testing.B) {
	const rounds = 10
	var seconds, bytes [2]float64
	var decisions []func()
	for i, evals := range []int{1000, 100_000} {
		r, now := newRemote(b), epoch
		last := grow(b, r.open(withClock(&now)), &now, 0, evals)
		r.git("-c", "pack.writeReverseIndex=true", "repack", "-adq") // the default from git 2.41 on
		decisions = append(decisions, func() {
			dir, began := b.TempDir(), time.Now()
			decideOn(b.Context(), r.open(inDir(dir), withClock(&now)), now, last+1)
			_, size := packs(dir)
			seconds[i], bytes[i] = seconds[i]+time.Since(began).Seconds(), bytes[i]+float64(size)
		})
	}
	for b.Loop() {
		for turn := range 2 * rounds {
			decisions[turn%2]()
		}
	}
	b.ReportMetric(seconds[1]/seconds[0], "x-time")
	b.ReportMetric(bytes[1]/bytes[0], "x-bytes")
	b.ReportMetric(seconds[1]/float64(rounds*b.N), "s/decision")
}

func BenchmarkGoalFiftyWriters(b *testing.B) {
	var pushes atomic.Int64
	for b.Loop() {
		r := newRemote(b).overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) {
			if req.URL.Query().Get("service") == "git-receive-pack" {
				pushes.Add(1)
			}
			git.ServeHTTP(w, req)
		})
		var writers []*ledger.Ledger
		for range 50 {
			writers = append(writers, r.open())
		}
		race(b, writers)
	}
	b.ReportMetric(float64(pushes.Load())/float64(50*b.N), "pushes/writer")
}
