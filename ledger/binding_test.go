package ledger_test

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
)

const ourID, theirID = 11, 22

func ofRepository(id int64) option { return func(o *ledger.Options) { o.RepositoryID = id } }

func (r *remote) binding() string {
	return strings.TrimSpace(r.git("log", "-1", "--format=%(trailers:key=Sigil-Repository,valueonly)", ref))
}

// record appends a commit for each pull request, as a writer with a cold cache who knows the id, or not if it is 0.
func (r *remote) record(id int64, prs ...int) {
	l := r.open(ofRepository(id))
	for _, pr := range prs {
		add(r.t, l, decided(pr))
	}
}

// take fetches another remote's ledger and returns its tip.
func (r *remote) take(other *remote) string {
	r.git("fetch", "--quiet", other.url, ref)
	return other.tip()
}

// theirLedger was begun unbound, for three commits, and bound later.
func theirLedger(t *testing.T) *remote {
	r := newRemote(t)
	r.record(0, 61, 62, 63)
	r.record(theirID, 64)
	return r
}

func TestALedgerThatIsBoundToAnotherRepositoryIsRefused(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	r.record(theirID, 1)
	same(t, "the binding", r.binding(), "22")
	_, err := r.open(ofRepository(ourID)).Sync(t.Context())
	wantError(t, err, ledger.ErrOtherRepository, r.tip(), "repository 22")
}

func TestALedgerIsBoundAtItsNextAppendAndStaysSo(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	ctx, r, heir := t.Context(), newRemote(t), dummyKey("heir")
	r.record(0, 1)
	same(t, "an unbound ledger", r.pulls(ofRepository(ourID)), []int{1})
	same(t, "the binding after a read", r.binding(), "")
	r.record(ourID, 2)
	same(t, "the binding", r.binding(), "11")

	r.record(0, 3)
	r.setTip(r.unsigned(ref+"^{tree}", r.tip()))
	must(r.open().Repair(ctx))
	must(r.open().Handover(ctx, heir))
	same(t, "the binding after writers who do not know the id", r.binding(), "11")

	renamed := newRemote(t)
	renamed.setTip(renamed.take(r))
	same(t, "under another name", renamed.pulls(ofRepository(ourID), withKey(heir)), []int{1, 2, 3})
	must(renamed.open(ofRepository(ourID), withKey(heir)).Verify(ctx))
}

func TestACopiedLedgerIsRefusedAndRepairStartsAfresh(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	ctx, r, theirs := t.Context(), newRemote(t), theirLedger(t)
	add(t, theirs.open(), freeze(ledger.KindFreezeSet))
	copied := r.take(theirs)
	r.setTip(copied)
	l := r.open(ofRepository(ourID))
	_, err := l.Append(ctx, batchOf(decided(1)))
	wantError(t, err, ledger.ErrUntrusted, copied, "repository 22", "11")
	_, err = l.Verify(ctx)
	wantError(t, err, ledger.ErrOtherRepository, copied)
	same(t, "a repair that does not know the id", must(r.open().Repair(ctx)).Changed, false)
	same(t, "the tip", r.tip(), copied)

	same(t, "resumed from", r.mend(l, 0).Resumed, "")
	if must(must(l.Sync(ctx)).State(ctx, "api")).Freeze == nil {
		t.Error("the repair lifted a freeze")
	}
	same(t, "the binding", r.binding(), "11")
	same(t, "a later repair", must(r.open().Repair(ctx)).Changed, false)
}

func TestACacheThatSawTheFormerRepositoryAcceptsAFreshLedger(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, dir := theirLedger(t), t.TempDir()
	must(r.open(inDir(dir)).Sync(t.Context()))
	r.git("update-ref", "-d", ref)
	add(t, r.open(inDir(dir), ofRepository(ourID)), decided(1))
	r.wantPulls(1)
}

func TestRepairTakesNoTrustFromAnotherRepository(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for name, c := range map[string]struct {
		tamper func(r *remote, theirs string)
		want   []int
	}{
		"replaced":                {tamper: func(r *remote, theirs string) { r.setTip(theirs) }},
		"replaced by its unbound": {tamper: func(r *remote, theirs string) { r.setTip(theirs + "~1") }},
		"merged":                  {tamper: func(r *remote, theirs string) { r.setTip(r.unsigned(theirs+"^{tree}", theirs, r.tip())) }},
		"its unbound merged": {tamper: func(r *remote, theirs string) {
			r.setTip(r.unsigned(theirs+"^{tree}", theirs+"~1", r.tip()))
		}},
		"its unbound, then bound by a fresh clone": {want: []int{7}, tamper: func(r *remote, theirs string) {
			r.setTip(theirs + "~1")
			r.record(ourID, 7)
		}},
	} {
		// A mirror shares its first commits, and so the ledger's name.
		for kin, id := range map[string]int64{"stranger": ourID, "mirror": 0} {
			t.Run(name+"/"+kin, func(t *testing.T) {
				t.Parallel()
				r, theirs := newRemote(t), newRemote(t)
				if r.record(0, 1); kin == "mirror" {
					theirs.setTip(theirs.take(r))
				}
				theirs.record(0, 61, 62, 63)
				theirs.record(theirID, 64)
				r.record(ourID, 2)
				witness := r.open(ofRepository(id))
				must(witness.Sync(t.Context()))

				c.tamper(r, r.take(theirs))
				if _, err := witness.Sync(t.Context()); err == nil {
					t.Error("the witness accepts it")
				}
				r.mend(witness, append([]int{1, 2}, c.want...)...)
				same(t, "the binding", r.binding(), "11")
				same(t, "a later repair in a fresh clone", must(r.open().Repair(t.Context())).Changed, false)
			})
		}
	}
}

func TestRepairOfAnUnboundLedgerNeedsTheIDToTellABoundOneFromIt(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, dir := newRemote(t), t.TempDir()
	r.record(0, 1, 2, 3, 4, 5)
	must(r.open(inDir(dir)).Sync(t.Context()))
	r.setTip(r.take(theirLedger(t)))
	_, err := r.open(inDir(dir)).Repair(t.Context())
	wantError(t, err, ledger.ErrUntrusted, "which is this repository's")
	r.mend(r.open(inDir(dir), ofRepository(ourID)), 1, 2, 3, 4, 5)
}

func TestTheBindingNeverChanges(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for _, id := range []int64{0, theirID} {
		r := newRemote(t)
		warm := r.open()
		r.record(ourID, 1)
		must(warm.Sync(t.Context()))
		bad := r.signedOnTip(gateKey, func(c *signed.Commit) { c.Repository = id })
		r.setTip(bad)
		r.record(0, 2)
		_, err := warm.Sync(t.Context())
		wantError(t, err, ledger.ErrUntrusted, bad, "binding to repository 11")
		_, err = r.open().Verify(t.Context())
		wantError(t, err, ledger.ErrUntrusted, bad, "binding to repository 11")
		r.mend(warm, 1)
	}
}
