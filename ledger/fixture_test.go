package ledger_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/ledger"
)

// The fixture is never rewritten: every later version must read it, verify it and
// append to it. It holds each kind of entry, a handover and a repair.
func TestTheFormat1FixtureOpens(t *testing.T) {
	t.Parallel()
	ctx, r := t.Context(), newRemote(t)
	r.git("fetch", "--quiet", must(filepath.Abs("testdata/format1.bundle")), ref+":"+ref)
	l := r.open(withKey(dummyKey("later")), func(o *ledger.Options) {
		o.Signers = []string{strings.TrimSpace(string(must(os.ReadFile("testdata/format1.pub"))))}
	})
	if audit := must(l.Verify(ctx)); audit.Commits != 7 || audit.Entries != 23 || len(audit.Skipped) != 1 {
		t.Errorf("verified %+v", audit)
	}
	v := add(t, l, happened(1, ledger.Reverted))
	same(t, "finished", endedPulls(v.Finished(ctx, "api")), []int{1, 3, 2, 4})
	same(t, "report", string(must(v.Report(ctx, "api", evalID(2))).Markdown), "# "+headOf(2))
	same(t, "decision", must(v.Pull(ctx, "api", 2))[1].Decision, decided(2).Decision)
	if s := must(v.State(ctx, "api")); s.Freeze != nil || len(s.Incidents) != 1 || s.Scan == nil || s.Transition == nil {
		t.Errorf("the state is %+v", s)
	}
	if e, kept, err := v.FailedExam(ctx, "api", "kept"); err != nil || !kept || e.PR != 4 {
		t.Errorf("the failed exam is %+v, %v, %v", e, kept, err)
	}
}
