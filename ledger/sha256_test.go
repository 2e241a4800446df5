package ledger_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func TestALedgerOnASHA256Remote(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for _, transport := range []string{"file", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			r := &remote{t, &gitrepo.Repo{Dir: dir}, dir}
			r.git("init", "--bare", "--template=", "--object-format=sha256")
			r.git("config", "uploadpack.allowFilter", "true")
			if transport == "http" {
				r = r.overHTTP(func(w http.ResponseWriter, req *http.Request, git http.Handler) { git.ServeHTTP(w, req) })
			}
			first := r.open()
			if _, err := first.Append(t.Context(), fixed(mergedPulls(1, 1))); err != nil {
				t.Fatal(err)
			}
			add(t, r.open(), happened(1, ledger.Reverted))
			add(t, first, decided(2))
			r.setTip(r.unsigned(ref+"^{tree}", r.tip()))
			r.mend(r.open(), 1, 1, 1, 1, 2)
			r.git("fsck", "--strict")
			// Git finds a signature only under the header of the repository's format.
			if _, err := r.repo.Run(t.Context(), "verify-commit", ref); err == nil || !strings.Contains(err.Error(), "allowedSignersFile") {
				t.Errorf("git says %v", err)
			}
		})
	}
}
