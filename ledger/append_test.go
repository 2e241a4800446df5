package ledger_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func TestFirstAppendCreatesTheBranchAndAnEmptyBatchWritesNothing(t *testing.T) {
	t.Parallel()
	r, now := newRemote(t), epoch
	l := r.open(withClock(&now))
	if view := add(t, l); view.Commit() != "" || !view.SyncedAt().Equal(epoch) || r.git("for-each-ref") != "" {
		t.Fatalf("an empty batch gave the commit %q at %v", view.Commit(), view.SyncedAt())
	}
	view := add(t, l, decided(1), decided(2))
	if view.Commit() != r.tip() || view.Signer() != lineOf(gateKey) {
		t.Errorf("got %s by %s, and the remote has %s", view.Commit(), view.Signer(), r.tip())
	}
	if e := must(view.Pull(t.Context(), "api", 2))[0]; e.Seq != 2 || e.Version != 1 || !e.Time.Equal(epoch) {
		t.Errorf("the entry was stored as %+v", e)
	}
	if add(t, l); r.tip() != view.Commit() {
		t.Error("an empty batch moved the branch")
	}
	r.git("fsck", "--strict")
}

func TestAppendToBuildsOnTheGivenViewOnlyWhileItIsFresh(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		age time.Duration
		// builds is 2 if the first is on the view that another writer has overtaken.
		builds int
	}{"fresh": {time.Second, 2}, "old": {time.Minute, 1}} {
		r, now := newRemote(t), epoch
		l := r.open(withClock(&now))
		synced := add(t, l, decided(1))
		tip := add(t, r.open(withClock(&now)), decided(2)).Commit()
		now = now.Add(row.age)
		var builtOn []string
		must(l.AppendTo(t.Context(), synced, func(view *ledger.View) (ledger.Batch, error) {
			builtOn = append(builtOn, view.Commit())
			return ledger.Batch{Entries: []ledger.Entry{decided(3)}}, nil
		}))
		if len(builtOn) != row.builds || builtOn[len(builtOn)-1] != tip {
			t.Errorf("%s: built on %v, and the tip was %s", name, builtOn, tip)
		}
		r.wantPulls(1, 2, 3)
	}
}

func TestStockGitVerifiesTheSignature(t *testing.T) {
	t.Parallel()
	need.Program(t, "ssh-keygen")
	r := newRemote(t)
	add(t, r.open(), decided(1))
	for name, accepted := range map[string]bool{"gate": true, "stranger": false} {
		signers := filepath.Join(t.TempDir(), "allowed_signers")
		if err := os.WriteFile(signers, []byte(name+" "+lineOf(dummyKey(name))+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := r.repo.With(gitrepo.Setting{Key: "gpg.ssh.allowedSignersFile", Value: signers}).Run(t.Context(), "verify-commit", ref)
		if (err == nil) != accepted {
			t.Errorf("with the key %q listed, git verify-commit gave %v", name, err)
		}
	}
}

// race has each writer append one entry that counts the entries before it.
func race(t testing.TB, writers []*ledger.Ledger) {
	var group sync.WaitGroup
	for _, l := range writers {
		group.Go(func() {
			if _, err := l.Append(t.Context(), func(v *ledger.View) (ledger.Batch, error) {
				before, err := v.Entries(t.Context(), ledger.Filter{})
				return ledger.Batch{Entries: []ledger.Entry{decided(len(before) + 1)}}, err
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestConcurrentWritersLoseNothingAndDecideOnTheTip(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		writers int
		caches  string
	}{{3, "separate"}, {20, "separate"}, {20, "shared"}} {
		t.Run(fmt.Sprint(c.writers, " with ", c.caches, " caches"), func(t *testing.T) {
			slowUnless(t, c.writers == 3)
			t.Parallel()
			// With one clock and one key, the first commits differ in their nonce alone.
			r, now := newRemote(t), epoch
			options := []option{withClock(&now)}
			if c.caches == "shared" {
				options = append(options, inDir(t.TempDir()))
			}
			var writers []*ledger.Ledger
			var want []int
			for i := range c.writers {
				writers, want = append(writers, r.open(options...)), append(want, i+1)
			}
			race(t, writers)
			r.wantPulls(want...)
			if audit := must(r.open().Verify(t.Context())); audit.Commits != c.writers || audit.Entries != c.writers {
				t.Errorf("verified %+v", audit)
			}
		})
	}
}

func TestAWriterThatAlwaysLosesGivesUpAtTheDeadline(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	r := newRemote(t)
	rival := r.open()
	loser := r.open(func(o *ledger.Options) { o.Deadline = 300 * time.Millisecond })
	_, err := loser.Append(t.Context(), func(*ledger.View) (ledger.Batch, error) {
		add(t, rival, decided(1))
		return ledger.Batch{Entries: []ledger.Entry{decided(2)}}, nil
	})
	wantError(t, err, ledger.ErrContended)
	if slices.Contains(r.pulls(), 2) {
		t.Error("the entry landed all the same")
	}
}

func TestARuleRefusesThePush(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	r.hook("pre-receive", "echo 'GH013: rule violations' >&2; exit 1")
	_, err := r.open().Append(t.Context(), batchOf(decided(1)))
	wantError(t, err, ledger.ErrRefused, "GH013")
}

func TestWithNoKeyTheLedgerIsReadOnly(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	add(t, r.open(), decided(1))
	if got := r.pulls(withKey(nil, gateKey)); !slices.Equal(got, []int{1}) {
		t.Errorf("read %v", got)
	}
	_, err := r.open(withKey(nil, gateKey)).Append(t.Context(), batchOf(decided(2)))
	wantError(t, err, ledger.ErrReadOnly)
}

func TestAnUnreachableRemoteIsNoEmptyLedger(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	r.url = filepath.Join(t.TempDir(), "absent.git")
	if view, err := r.open().Sync(t.Context()); err == nil || hint.Of(err) == "" {
		t.Errorf("got %v, %v", view, err)
	}
}

func TestBadBatchesWriteNothing(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	l := r.open()
	tip := must(l.Append(t.Context(), fixed(mergedPulls(1, 1)))).Commit()
	changed := func(e ledger.Entry, change func(*ledger.Entry)) ledger.Batch {
		change(&e)
		return ledger.Batch{Entries: []ledger.Entry{decided(2), e}}
	}
	report := func(id, text string) ledger.Batch {
		return ledger.Batch{Reports: []ledger.Report{{Service: "api", EvalID: id, Markdown: []byte(text)}}}
	}
	for want, batch := range map[string]ledger.Batch{
		"no service name":   changed(decided(3), func(e *ledger.Entry) { e.Service = "../x" }),
		"does not go with":  changed(decided(3), func(e *ledger.Entry) { e.Kind = ledger.KindFreezeSet }),
		"has 0 bodies":      changed(decided(3), func(e *ledger.Entry) { e.Decision = nil }),
		"unknown verdict":   changed(decided(3), func(e *ledger.Entry) { e.Decision.Verdict = "allow" }),
		"and the limit is":  changed(decided(3), func(e *ledger.Entry) { e.Decision.Author = strings.Repeat("x", 1<<20) }),
		"a base and a time": changed(happened(3, ledger.Merged), func(e *ledger.Entry) { e.Outcome.At = time.Time{} }),
		"unknown cap":       changed(incident(ledger.KindIncidentOpened, "i", 0), func(e *ledger.Entry) { e.Incident.Cap = "" }),
		"needs its exam":    {Entries: []ledger.Entry{rerun(1, "")}},
		"no eval id":        report("20260301-../x", "text"),
		"already written":   report(evalID(1), "other text"),
	} {
		if _, err := l.Append(t.Context(), fixed(batch)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	own := errors.New("the caller's own")
	if _, err := l.Append(t.Context(), func(*ledger.View) (ledger.Batch, error) { return mergedPulls(5, 1), own }); !errors.Is(err, own) {
		t.Errorf("got %v", err)
	}
	if r.tip() != tip {
		t.Error("the branch moved")
	}
}

func TestOpenRefusesBadOptions(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]option{
		"valid name":        func(o *ledger.Options) { o.Branch = "a:refs/heads/main" },
		"signer 1 of 1":     func(o *ledger.Options) { o.Signers = []string{"dummy-secret"} },
		"key has 3 bytes":   func(o *ledger.Options) { o.Key = []byte("key") },
		"folder and a remo": func(o *ledger.Options) { o.URL = "" },
	} {
		o := ledger.Options{Dir: t.TempDir(), URL: t.TempDir(), Branch: branch}
		change(&o)
		_, err := ledger.Open(t.Context(), o)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "dummy-secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
