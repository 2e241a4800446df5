package ledger_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	branch = "sigil/ledger"
	ref    = "refs/heads/" + branch
)

var (
	epoch   = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	gateKey = dummyKey("gate")
)

func dummyKey(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

func lineOf(key ed25519.PrivateKey) string {
	return ledger.SignerLine(key.Public().(ed25519.PublicKey))
}

// must fails the test by panicking, which lets it wrap a call with two results.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// slowUnless leaves a table's other rows to the slow suite, since each starts git a hundred times.
func slowUnless(t *testing.T, quick bool) {
	t.Helper()
	if !quick {
		need.Slow(t)
	}
}

func wantError(t *testing.T, err, target error, mentions ...string) {
	t.Helper()
	if !errors.Is(err, target) || hint.Of(err) == "" {
		t.Fatalf("got %v with the hint %q, want %q and a hint", err, hint.Of(err), target)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q does not mention %q", err, text)
		}
	}
}

// remote is a bare repository that allows filters, as GitHub does.
type remote struct {
	t    testing.TB
	repo *gitrepo.Repo
	url  string
}

func newRemote(t testing.TB) *remote {
	repo := must(gitrepo.InitBare(t.Context(), filepath.Join(t.TempDir(), "a remote.git")))
	r := &remote{t, repo, repo.Dir}
	r.git("config", "uploadpack.allowFilter", "true")
	return r
}

func (r *remote) git(args ...string) string { return must(r.repo.Run(r.t.Context(), args...)) }
func (r *remote) tip() string               { return r.git("rev-parse", ref) }
func (r *remote) setTip(commit string)      { r.git("update-ref", ref, commit) }

func (r *remote) input(text string, args ...string) string {
	return strings.TrimSpace(string(must(r.repo.RunInput(r.t.Context(), strings.NewReader(text), args...))))
}

func (r *remote) hook(name, script string) {
	dir := filepath.Join(r.repo.Dir, "hooks")
	text := []byte("#!/bin/sh\n" + script + "\n")
	if err := errors.Join(os.MkdirAll(dir, 0o750), os.WriteFile(filepath.Join(dir, name), text, 0o700)); err != nil {
		r.t.Fatal(err)
	}
}

type option func(*ledger.Options)

func withKey(key ed25519.PrivateKey, trusted ...ed25519.PrivateKey) option {
	return func(o *ledger.Options) {
		o.Key = key
		for _, other := range trusted {
			o.Signers = append(o.Signers, lineOf(other)+" a comment\r\n")
		}
	}
}

func inDir(dir string) option { return func(o *ledger.Options) { o.Dir = dir } }

func withClock(now *time.Time) option {
	return func(o *ledger.Options) { o.Now = func() time.Time { return *now } }
}

// open returns the gate's ledger, with a cold cache unless an option says otherwise.
func (r *remote) open(options ...option) *ledger.Ledger {
	o := ledger.Options{Dir: r.t.TempDir(), URL: r.url, Branch: branch, Key: gateKey}
	for _, change := range options {
		change(&o)
	}
	return must(ledger.Open(r.t.Context(), o))
}

// pulls lists the pull request of each entry, as a cold cache reads them.
func (r *remote) pulls(options ...option) []int {
	return pullsOf(must(must(r.open(options...).Sync(r.t.Context())).Entries(r.t.Context(), ledger.Filter{})))
}

func (r *remote) wantPulls(want ...int) {
	r.t.Helper()
	if got := r.pulls(); !slices.Equal(got, want) {
		r.t.Errorf("the ledger is about the pull requests %v, want %v", got, want)
	}
}

func pullsOf(entries []ledger.Entry) []int {
	var prs []int
	for _, e := range entries {
		prs = append(prs, e.PR)
	}
	return prs
}

func batchOf(entries ...ledger.Entry) func(*ledger.View) (ledger.Batch, error) {
	return fixed(ledger.Batch{Entries: entries})
}

func fixed(batch ledger.Batch) func(*ledger.View) (ledger.Batch, error) {
	return func(*ledger.View) (ledger.Batch, error) { return batch, nil }
}

func add(t testing.TB, l *ledger.Ledger, entries ...ledger.Entry) *ledger.View {
	return must(l.Append(t.Context(), batchOf(entries...)))
}

func digest(parts ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, parts...))) }
func headOf(pr int) string       { return digest("head", pr)[:40] }
func evalID(pr int) string       { return "20260301-" + digest("eval", pr)[:12] }

func evaluated(pr int, exam string, failed bool) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindEvalComplete, Service: "api", PR: pr,
		Eval: &ledger.Eval{ID: evalID(pr), Exam: exam, Author: "agent", Failed: failed, Complete: true}}
}

func decided(pr int) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindEvalDecision, Service: "api", PR: pr, Decision: &ledger.Decision{
		EvalID: evalID(pr), Head: headOf(pr), Base: "main", Control: digest("control", pr)[:40], Author: "agent",
		Verdict: ledger.Review, Reasons: []ledger.Reason{{Code: "shadow_mode_cap", Verdict: ledger.Review}},
		Clean: true, Mode: "shadow", Trust: "NONE", Risk: 1,
	}}
}

func happened(pr int, event ledger.Event) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindPROutcome, Service: "api", PR: pr,
		Outcome: &ledger.Outcome{Event: event, At: epoch, Head: headOf(pr), Base: "main", Commit: digest(event, pr)[:40]}}
}

func freeze(kind ledger.Kind) ledger.Entry {
	return ledger.Entry{Kind: kind, Service: "api", Freeze: &ledger.Freeze{By: "reviewer"}}
}

func incident(kind ledger.Kind, id string, pr int) ledger.Entry {
	return ledger.Entry{Kind: kind, Service: "api", PR: pr, Incident: &ledger.Incident{ID: id, By: "reviewer", Cap: "LOW"}}
}

func scanned(through time.Time) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindScanComplete, Service: "api", Scan: &ledger.Scan{Through: through}}
}

func rerun(pr int, exam string) ledger.Entry {
	return ledger.Entry{Kind: ledger.KindOverrideHuman, Service: "api", PR: pr,
		Override: &ledger.Override{Exam: exam, Head: headOf(pr), Base: "main", To: ledger.RuleRerun, By: "reviewer"}}
}

// mergedPulls returns the entries and reports of clean pull requests that were merged.
func mergedPulls(first, n int) ledger.Batch {
	var b ledger.Batch
	for pr := first; pr < first+n; pr++ {
		b.Entries = append(b.Entries, evaluated(pr, digest("exam", pr), false), decided(pr), happened(pr, ledger.Merged))
		b.Reports = append(b.Reports, ledger.Report{Service: "api", EvalID: evalID(pr), Markdown: []byte("# " + headOf(pr))})
	}
	return b
}

// packs returns the number and the total size of the packs under dir.
func packs(dir string) (n int, size int64) {
	for _, file := range must(filepath.Glob(filepath.Join(dir, "*.git/objects/pack/*.pack"))) {
		n, size = n+1, size+must(os.Stat(file)).Size()
	}
	return n, size
}
