package ledger_test

import (
	"crypto/ed25519"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
)

const firstLog = "api/log/2026-03/01/0000000000.jsonl"

// threeCommits returns a ledger about the pull requests 1 to 3, and its writer.
func threeCommits(t *testing.T) (*remote, *ledger.Ledger) {
	r, now := newRemote(t), epoch
	l := r.open(withClock(&now))
	add(t, l, decided(1))
	add(t, l, decided(2))
	must(l.Append(t.Context(), fixed(ledger.Batch{Entries: []ledger.Entry{decided(3)}, Reports: mergedPulls(3, 1).Reports})))
	return r, l
}

// edited returns the tip's tree with one file changed or, if left empty, removed.
func (r *remote) edited(path string, change func(string) string) string {
	ctx := r.t.Context()
	indexed := &gitrepo.Repo{Dir: r.repo.Dir, Env: []string{"GIT_INDEX_FILE=" + filepath.Join(r.t.TempDir(), "index")}}
	must(indexed.Run(ctx, "read-tree", ref))
	old, _ := r.repo.RunInput(ctx, nil, "show", ref+":"+path)
	line := "0 " + strings.Repeat("0", 40)
	if text := change(string(old)); text != "" {
		line = "100644 " + r.input(text, "hash-object", "-w", "--stdin")
	}
	must(indexed.RunInput(ctx, strings.NewReader(line+"\t"+path+"\n"), "update-index", "--index-info"))
	return must(indexed.Run(ctx, "write-tree"))
}

func replacing(old, with string) func(string) string {
	return func(text string) string { return strings.Replace(text, old, with, 1) }
}

func removing(string) string { return "" }

func (r *remote) unsigned(tree string, parents ...string) string {
	return must(r.repo.CommitTree(r.t.Context(), gitrepo.Commit{
		Tree: tree, Parents: parents, Message: r.git("log", "-1", "--format=%B", ref),
		Name: "author", Email: "author@example.com", When: epoch,
	}))
}

func (r *remote) raw(rev string) string { return r.git("cat-file", "commit", rev) + "\n" }
func (r *remote) store(raw string) string {
	return r.input(raw, "hash-object", "-w", "-t", "commit", "--stdin")
}

// signedOnTip makes a commit on the tip with any key and any contents.
func (r *remote) signedOnTip(key ed25519.PrivateKey, change func(*signed.Commit)) string {
	next := signed.Parse([]byte(r.raw(ref))).Next(ledger.FormatVersion)
	change(&next)
	return r.store(string(must(next.Sign(key, "Tamper", epoch)).Data))
}

// mend repairs the ledger, and checks that it then verifies and takes an append.
func (r *remote) mend(l *ledger.Ledger, want ...int) ledger.Repaired {
	r.t.Helper()
	r.git("config", "receive.denyNonFastForwards", "true")
	mending := must(l.Repair(r.t.Context()))
	if !mending.Changed || mending.Commit != r.tip() {
		r.t.Errorf("the repair gave %+v, and the tip is %s", mending, r.tip())
	}
	add(r.t, l, decided(99))
	r.wantPulls(append(want, 99)...)
	must(r.open().Verify(r.t.Context()))
	return mending
}

func TestOnlyAListedKeyMaySignTheTip(t *testing.T) {
	t.Parallel()
	r, stranger := newRemote(t), dummyKey("stranger")
	warm := r.open()
	add(t, warm, decided(1))
	forged := r.signedOnTip(stranger, func(*signed.Commit) {})
	r.setTip(forged)
	for _, l := range []*ledger.Ledger{warm, r.open()} {
		_, err := l.Sync(t.Context())
		wantError(t, err, ledger.ErrUntrusted, forged, "unknown key")
	}
	same(t, "the tip, once the key is listed", must(r.open(withKey(gateKey, stranger)).Sync(t.Context())).Commit(), forged)
}

func TestTamperingFailsClosedIsNamedAndIsRepaired(t *testing.T) {
	t.Parallel()
	for name, tamper := range map[string]func(r *remote) string{
		"edit":   func(r *remote) string { return r.unsigned(r.edited(firstLog, replacing("REVIEW", "ALLOW")), r.tip()) },
		"delete": func(r *remote) string { return r.unsigned(r.edited(firstLog, removing), r.tip()) },
		"reorder": func(r *remote) string {
			return r.store(strings.Replace(r.raw(ref+"~1"), r.git("rev-parse", ref+"~2"), r.tip(), 1))
		},
		"forge": func(r *remote) string {
			return add(r.t, r.open(withKey(dummyKey("stranger"), gateKey)), decided(66)).Commit()
		},
		"forge a newer format": func(r *remote) string {
			return r.signedOnTip(dummyKey("stranger"), func(c *signed.Commit) { c.Format++ })
		},
		"old tree on top": func(r *remote) string { return r.unsigned(ref+"~2^{tree}", r.tip()) },
		"unsigned merge":  func(r *remote) string { return r.unsigned(ref+"~2^{tree}", ref+"~2", r.tip()) },
		"old signed commit with a second parent": func(r *remote) string {
			return r.store(strings.Replace(r.raw(ref+"~1"), "\nauthor ", "\nparent "+r.tip()+"\nauthor ", 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			slowUnless(t, name == "edit")
			t.Parallel()
			r, warm := threeCommits(t)
			good, bad := r.tip(), tamper(r)
			r.setTip(bad)
			cold := r.open()
			for _, l := range []*ledger.Ledger{warm, cold} {
				_, err := l.Append(t.Context(), batchOf(decided(4)))
				wantError(t, err, ledger.ErrUntrusted, bad)
			}
			_, err := cold.Verify(t.Context())
			wantError(t, err, ledger.ErrUntrusted, bad)

			mending := r.mend(cold, 1, 2, 3)
			same(t, "resumed from", mending.Resumed, good)
			same(t, "skipped", mending.Skipped, []string{bad})
			same(t, "skipped, by the audit", must(warm.Verify(t.Context())).Skipped, []string{bad})
			must(warm.Sync(t.Context()))
		})
	}
}

func TestVerifyCatchesATrustedKeyThatDoesNotOnlyAppend(t *testing.T) {
	t.Parallel()
	editing := func(path string, change func(string) string) func(*remote, *signed.Commit) {
		return func(r *remote, c *signed.Commit) { c.Tree = r.edited(path, change) }
	}
	for problem, change := range map[string]func(*remote, *signed.Commit){
		`what "` + firstLog:           editing(firstLog, replacing("REVIEW", "ALLOW")),
		`what "api/reports`:           editing(ledger.ReportPath("api", evalID(3)), removing),
		`2.jsonl" differs`:            editing("api/pulls/0/0/2.jsonl", replacing("REVIEW", "ALLOW")),
		`"extra" differs`:             editing("extra", func(string) string { return "x" }),
		"entry 1 where 4 is due":      editing(firstLog, func(log string) string { return log + log }),
		"counts 4 entries":            func(_ *remote, c *signed.Commit) { c.Entries++ },
		"sequence number 5 after 3":   func(_ *remote, c *signed.Commit) { c.Sequence++ },
		"another ledger than its par": func(_ *remote, c *signed.Commit) { c.Ledger = "OTHER" },
	} {
		t.Run(problem, func(t *testing.T) {
			slowUnless(t, problem == `2.jsonl" differs`)
			t.Parallel()
			r, _ := threeCommits(t)
			bad := r.signedOnTip(gateKey, func(c *signed.Commit) { change(r, c) })
			r.setTip(bad)
			add(t, r.open(), decided(4))
			audit, err := r.open().Verify(t.Context())
			wantError(t, err, ledger.ErrUntrusted, bad, problem)
			same(t, "commits that passed", audit.Commits, 4)
			same(t, "salvaged", r.mend(r.open(), 1, 2, 3, 4).Salvaged, 1)
		})
	}
}

func TestACacheRefusesATipThatLacksWhatItHasSeen(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	l := r.open()
	first, second := add(t, l, decided(1)).Commit(), add(t, l, decided(2)).Commit()
	r.setTip(first)
	_, err := l.Sync(t.Context())
	wantError(t, err, ledger.ErrRollback, second)
}

func TestAVisibleRollbackFailsClosedAndIsRepaired(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for name, c := range map[string]struct {
		rollBack func(r *remote)
		want     []int
	}{
		"earlier": {func(r *remote) { r.setTip(ref + "~2") }, []int{1, 2, 3}},
		"deleted": {func(r *remote) { r.git("update-ref", "-d", ref) }, []int{1, 2, 3}},
		"diverged and shorter": {func(r *remote) {
			r.setTip(ref + "~2")
			add(r.t, r.open(), decided(7))
		}, []int{1, 2, 3, 7}},
		"diverged and longer": {func(r *remote) {
			r.setTip(ref + "~1")
			add(r.t, r.open(), decided(7))
			add(r.t, r.open(), decided(8))
		}, []int{1, 2, 7, 8, 3}},
		"deleted and begun anew": {func(r *remote) {
			r.git("update-ref", "-d", ref)
			add(r.t, r.open(), decided(7))
		}, []int{1, 2, 3, 7}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := threeCommits(t)
			witness, other := r.open(), r.open()
			seen := must(witness.Sync(t.Context())).Commit()
			c.rollBack(r)
			r.git("gc", "--quiet", "--prune=now")
			must(other.Sync(t.Context()))

			_, err := witness.Append(t.Context(), batchOf(decided(4)))
			wantError(t, err, ledger.ErrRollback, seen)
			_, err = witness.Verify(t.Context())
			wantError(t, err, ledger.ErrRollback, seen)
			r.mend(witness, c.want...)
			must(must(other.Sync(t.Context())).Report(t.Context(), "api", evalID(3)))
		})
	}
}

func TestRepairLiftsNoFreeze(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, witness := threeCommits(t)
	add(t, witness, freeze(ledger.KindFreezeSet))
	r.setTip(ref + "~2")
	add(t, r.open(), freeze(ledger.KindFreezeCleared))
	must(witness.Repair(t.Context()))
	if must(must(witness.Sync(t.Context())).State(t.Context(), "api")).Freeze == nil {
		t.Error("the freeze is gone")
	}
}

func TestRepairOfASoundLedgerChangesNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, l := threeCommits(t)
	same(t, "repair", must(l.Repair(t.Context())), ledger.Repaired{Commit: r.tip(), Resumed: r.tip(), Skipped: []string{}})
	same(t, "repair of none", must(newRemote(t).open().Repair(t.Context())).Changed, false)
}

func TestRepairStartsAfreshOnABranchWithNothingSigned(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r := newRemote(t)
	first := gitrepo.Commit{Tree: r.input("", "mktree"), Message: "First", Name: "author", Email: "author@example.com", When: epoch}
	r.setTip(must(r.repo.CommitTree(t.Context(), first)))
	same(t, "resumed from", r.mend(r.open()).Resumed, "")
}

// With the wrong key, the gate's own ledger looks just like a stranger's.
func TestRepairDoesNotTakeALedgerFromItsWriters(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, _ := threeCommits(t)
	bad := r.unsigned(r.git("rev-parse", ref+"^{tree}"), r.tip())
	r.setTip(bad)
	for says, l := range map[string]*ledger.Ledger{
		"no commit of the ledger": r.open(withKey(dummyKey("person"))),
		"would not accept":        r.open(withKey(dummyKey("person"), gateKey)),
	} {
		if _, err := l.Repair(t.Context()); err == nil || !strings.Contains(err.Error(), says) || r.tip() != bad {
			t.Errorf("want %q, got %v", says, err)
		}
	}
	must(r.open(withKey(dummyKey("person"), gateKey, dummyKey("person"))).Repair(t.Context()))
}

func TestRepairTakesNothingFromAnotherLedger(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, warm := threeCommits(t)
	elsewhere, l := threeCommits(t)
	add(t, l, decided(66))
	r.git("fetch", "--quiet", elsewhere.url, ref)
	r.setTip(r.unsigned(elsewhere.tip()+"^{tree}", elsewhere.tip(), r.tip()))
	_, err := r.open().Repair(t.Context())
	wantError(t, err, ledger.ErrUntrusted, "joins 2 ledgers")
	r.mend(warm, 1, 2, 3)
}

func TestRepairKeepsWhatAFormerSignerWrote(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r, _ := threeCommits(t)
	former := dummyKey("former")
	theirs := add(t, r.open(withKey(former, gateKey)), decided(4)).Commit()
	add(t, r.open(withKey(gateKey, former)), decided(5))
	_, err := r.open().Verify(t.Context())
	wantError(t, err, ledger.ErrUntrusted, theirs)
	same(t, "vouched for", r.mend(r.open(), 1, 2, 3, 4, 5).Vouched, []string{lineOf(former)})
}

func TestNewerFormatsFailClosed(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	ctx := t.Context()
	r, warm := threeCommits(t)
	r.setTip(r.signedOnTip(gateKey, func(c *signed.Commit) {
		c.Tree = r.edited(firstLog, func(log string) string { return log + `{"v":2,"seq":"four"}` + "\n" })
	}))
	_, err := must(r.open().Sync(ctx)).Recent(ctx, "api", epoch)
	wantError(t, err, ledger.ErrNewerFormat)
	_, err = warm.Repair(ctx)
	wantError(t, err, ledger.ErrNewerFormat)

	r.setTip(r.signedOnTip(gateKey, func(c *signed.Commit) { c.Format++ }))
	_, err = warm.Sync(ctx)
	wantError(t, err, ledger.ErrNewerFormat, r.tip())
	_, err = warm.Verify(ctx)
	wantError(t, err, ledger.ErrNewerFormat)
	_, err = warm.Repair(ctx)
	wantError(t, err, ledger.ErrNewerFormat)
}

func TestAHandoverEndsTheOldKey(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	ctx, oldKey := t.Context(), dummyKey("old")
	r := newRemote(t)
	old, lax := r.open(withKey(oldKey)), r.open(withKey(gateKey, oldKey))
	add(t, old, decided(1))
	must(lax.Sync(ctx))
	handed := must(old.Handover(ctx, gateKey))
	same(t, "a second handover", must(old.Handover(ctx, gateKey)).Commit(), handed.Commit())

	add(t, r.open(), decided(2))
	same(t, "commits", must(r.open().Verify(ctx)).Commits, 4)
	_, err := r.open(withKey(oldKey, gateKey)).Append(ctx, batchOf(decided(3)))
	if err == nil || !strings.Contains(err.Error(), "retired") {
		t.Errorf("the old key's append gave %v", err)
	}

	bad := r.signedOnTip(oldKey, func(c *signed.Commit) { c.Retired = nil })
	r.setTip(bad)
	for _, l := range []*ledger.Ledger{r.open(), lax} {
		_, err := l.Sync(ctx)
		wantError(t, err, ledger.ErrUntrusted, bad)
		_, err = l.Verify(ctx)
		wantError(t, err, ledger.ErrUntrusted, bad)
	}
	if skipped := r.mend(lax, 1, 2).Skipped; !slices.Equal(skipped, []string{bad}) {
		t.Errorf("skipped %v", skipped)
	}
}
