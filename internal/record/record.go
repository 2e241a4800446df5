// Package record keeps the ledger for the gate: it opens it, and appends the outcomes of pull
// requests, what people declare, and each change of trust that follows. Start at [Keeper].
package record

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// Keeper reads and writes the ledger that the rules name.
type Keeper struct {
	Clone *control.Clone
	Rules *control.Snapshot
	// RepositoryID is GitHub's id of the repository, or 0 where it is not known.
	RepositoryID int64
	// Identity is nil if there is no usable key; NoIdentity then says why.
	Identity   *keys.Identity
	NoIdentity error
	Now        func() time.Time

	opened openedLedger
}

// Open opens the ledger that the config names.
func (k *Keeper) Open(ctx context.Context) (*ledger.Ledger, error) {
	repo, err := k.Clone.Online(ctx)
	if err != nil {
		return nil, err
	}
	k.opened.Lock()
	defer k.opened.Unlock()
	if k.opened.book == nil || !slices.Equal(k.opened.credentials, repo.Config) || k.opened.repositoryID != k.RepositoryID {
		k.opened.book, err = k.openLedger(ctx, repo)
		k.opened.credentials, k.opened.repositoryID = repo.Config, k.RepositoryID
	}
	return k.opened.book, err
}

// openedLedger is kept while the token and the repository's id are the same, for the objects that it has in memory.
type openedLedger struct {
	sync.Mutex
	book         *ledger.Ledger
	credentials  []gitrepo.Setting
	repositoryID int64
}

func (k *Keeper) openLedger(ctx context.Context, repo *gitrepo.Repo) (_ *ledger.Ledger, err error) {
	settings := k.Rules.Config.Ledger
	options := ledger.Options{
		// Named by the remote and not by its address, so that a renamed repository
		// is still held to the latest tip that this clone has seen.
		Dir:    k.Clone.StateDir(fmt.Sprintf("ledger-%.6x.git", sha256.Sum256([]byte(settings.Remote+"\n"+string(settings.Branch))))),
		Branch: string(settings.Branch), RepositoryID: k.RepositoryID, TokenIsYoung: k.Clone.TokenIsYoung, Now: k.Now,
	}
	if options.URL, err = repo.RemoteURL(ctx, settings.Remote); err != nil {
		return nil, err
	}
	if options.GitConfig, err = repo.TransportSettings(ctx); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Signers)) {
		options.Signers = append(options.Signers, string(settings.Signers[name]))
	}
	if k.Identity != nil {
		options.Key = k.Identity.SigningKey()
	}
	return ledger.Open(ctx, options)
}

// Sync returns the ledger as it is on its remote now.
func (k *Keeper) Sync(ctx context.Context) (*ledger.View, error) {
	book, err := k.Open(ctx)
	if err != nil {
		return nil, err
	}
	return book.Sync(ctx)
}

// Append adds what build makes of the ledger's tip, as [ledger.Ledger.Append] does.
func (k *Keeper) Append(ctx context.Context, build func(*ledger.View) (ledger.Batch, error)) (*ledger.View, error) {
	return k.AppendTo(ctx, nil, build)
}

// AppendTo is Append without its first fetch, as [ledger.Ledger.AppendTo] is.
func (k *Keeper) AppendTo(ctx context.Context, synced *ledger.View, build func(*ledger.View) (ledger.Batch, error)) (*ledger.View, error) {
	book, err := k.Open(ctx)
	if err != nil {
		return nil, err
	}
	return book.AppendTo(ctx, synced, build)
}

// SignerOf returns an identity's line for [ledger.signers].
func SignerOf(id *keys.Identity) string {
	return ledger.SignerLine(id.SigningKey().Public().(ed25519.PublicKey))
}

// Signs reports whether the gate will accept what this identity appends: it is
// listed, or it signed the tip and so is the gate's own.
func (k *Keeper) Signs(view *ledger.View) bool {
	if k.Identity == nil {
		return false
	}
	own := SignerOf(k.Identity)
	return view.Signer() == own || slices.Contains(slices.Collect(maps.Values(k.Rules.Config.Ledger.Signers)), config.SignerKey(own))
}

// TrustPolicy returns a service's settings for earning trust.
func TrustPolicy(service config.Service) trust.Policy {
	p := service.Policy
	return trust.Policy{
		Window: p.Window, MaxBadRate: p.MaxBadRate, MaxHumanOverride: p.MaxHumanOverride, DecayDays: p.TrustDecayDays, Settle: p.Settle,
	}
}

// EvalID matches the id of an eval.
var EvalID = lazyregexp.New(`^\d{8}-[0-9a-f]{12}$`)

// FindEval returns the ledger's entry for an eval.
func FindEval(ctx context.Context, view *ledger.View, id string) (ledger.Entry, error) {
	if !EvalID.MatchString(id) {
		return ledger.Entry{}, hint.With(fmt.Errorf("%q is not an eval's id", id),
			"copy it from the verdict; it looks like 20260131-3f9c2ab41d07")
	}
	entry, found, err := view.FindEval(ctx, id)
	if err == nil && !found {
		err = hint.With(fmt.Errorf("the ledger has no eval %s", id),
			"dry runs and runs that could not push are not recorded; sigil-ci ledger list shows what is")
	}
	return entry, err
}

// Last returns the latest of the entries that match.
func Last(entries []ledger.Entry, match func(ledger.Entry) bool) (ledger.Entry, bool) {
	for _, e := range slices.Backward(entries) {
		if match(e) {
			return e, true
		}
	}
	return ledger.Entry{}, false
}
