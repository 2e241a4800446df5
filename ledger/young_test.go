package ledger_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func TestAYoungTokenIsTriedAgain(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for _, service := range []string{"git-upload-pack", "git-receive-pack"} {
		r := newRemote(t)
		var refusals atomic.Int64
		slow := r.overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) {
			if req.URL.Query().Get("service") == service && refusals.Add(-1) >= 0 {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			git.ServeHTTP(w, req)
		})
		for _, young := range []bool{false, true} {
			refusals.Store(2)
			l := slow.open(func(o *ledger.Options) { o.TokenIsYoung = func() bool { return young } })
			if _, err := l.Append(t.Context(), batchOf(decided(1))); (err == nil) != young {
				t.Errorf("%s with young = %v: %v", service, young, err)
			}
		}
		r.wantPulls(1)
	}
}
