// Package judge takes a change from the control snapshot to a recorded
// decision. It knows git and the ledger, and nothing of GitHub. Start at
// [Judge.Prepare], then [Case.Rule].
package judge

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// Workspace is one clone and what the gate works with there.
type Workspace struct {
	Repo *gitrepo.Repo
	// OwnsClone is true if Repo comes from [OwnClone], and is not a user's.
	OwnsClone bool
	// Credentials returns git's settings for reaching the remote, if it needs
	// any. It is asked each time, since a token can expire during an eval.
	Credentials func(context.Context) ([]gitrepo.Setting, error)
	// TokenIsYoung, if set, reports whether the token is so new that GitHub may still refuse it.
	TokenIsYoung func() bool
	// RepositoryID is GitHub's id of the repository, which survives renames and
	// transfers. It is 0 where a command does not talk to GitHub.
	RepositoryID int64
	Host         eval.Host
	// Identity is nil if there is no usable key; NoIdentity then says why.
	Identity   *keys.Identity
	NoIdentity error
	Now        func() time.Time
	// Restrict, if set, may tighten a config, or refuse what this host does not permit.
	Restrict func(*config.Config) error
	// Version is the evaluator's.
	Version string
}

// Online returns the clone, able to reach its remotes.
func (w *Workspace) Online(ctx context.Context) (repo *gitrepo.Repo, err error) {
	// Reading a partial clone fetches too, and its readers hold Repo and not the result.
	w.Repo.FetchMissingThrough(w.Online)
	var settings []gitrepo.Setting
	if w.Credentials != nil {
		settings, err = w.Credentials(ctx)
	}
	repo = w.Repo.With(settings...)
	repo.TokenIsYoung = w.TokenIsYoung
	return repo, err
}

// StateDir returns a folder for the gate's own files, inside the clone's git folder.
func (w *Workspace) StateDir(parts ...string) string {
	return filepath.Join(append([]string{w.Repo.Dir, "sigil"}, parts...)...)
}

// Judge decides under one snapshot.
type Judge struct {
	*Workspace
	*Snapshot
	opened  openedLedger
	answers gitAnswers
}

// Ledger opens the ledger that the config names.
func (j *Judge) Ledger(ctx context.Context) (*ledger.Ledger, error) {
	repo, err := j.Online(ctx)
	if err != nil {
		return nil, err
	}
	j.opened.Lock()
	defer j.opened.Unlock()
	if j.opened.book == nil || !slices.Equal(j.opened.credentials, repo.Config) || j.opened.repositoryID != j.RepositoryID {
		j.opened.book, err = j.openLedger(ctx, repo)
		j.opened.credentials, j.opened.repositoryID = repo.Config, j.RepositoryID
	}
	return j.opened.book, err
}

// openedLedger is kept while the token and the repository's id are the same, for the objects that it has in memory.
type openedLedger struct {
	sync.Mutex
	book         *ledger.Ledger
	credentials  []gitrepo.Setting
	repositoryID int64
}

func (j *Judge) openLedger(ctx context.Context, repo *gitrepo.Repo) (_ *ledger.Ledger, err error) {
	settings := j.Config.Ledger
	options := ledger.Options{
		// Named by the remote and not by its address, so that a renamed repository
		// is still held to the latest tip that this clone has seen.
		Dir:    j.StateDir(fmt.Sprintf("ledger-%.6x.git", sha256.Sum256([]byte(settings.Remote+"\n"+string(settings.Branch))))),
		Branch: string(settings.Branch), RepositoryID: j.RepositoryID, TokenIsYoung: j.TokenIsYoung, Now: j.Now,
	}
	if options.URL, err = repo.RemoteURL(ctx, settings.Remote); err != nil {
		return nil, err
	}
	transport, err := repo.TransportSettings(ctx)
	if err != nil {
		return nil, err
	}
	for _, setting := range transport {
		options.GitConfig = append(options.GitConfig, ledger.Setting(setting))
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Signers)) {
		options.Signers = append(options.Signers, string(settings.Signers[name]))
	}
	if j.Identity != nil {
		options.Key = j.Identity.SigningKey()
	}
	return ledger.Open(ctx, options)
}

// Sync returns the ledger as it is on its remote now.
func (j *Judge) Sync(ctx context.Context) (*ledger.View, error) {
	book, err := j.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	return book.Sync(ctx)
}

// SignerOf returns an identity's line for [ledger.signers].
func SignerOf(id *keys.Identity) string {
	return ledger.SignerLine(id.SigningKey().Public().(ed25519.PublicKey))
}

// Signs reports whether the gate will accept what this identity appends: it is
// listed, or it signed the tip and so is the gate's own.
func (j *Judge) Signs(view *ledger.View) bool {
	if j.Identity == nil {
		return false
	}
	own := SignerOf(j.Identity)
	return view.Signer() == own || slices.Contains(slices.Collect(maps.Values(j.Config.Ledger.Signers)), config.SignerKey(own))
}

// TrustPolicy returns a service's settings for earning trust.
func TrustPolicy(service config.Service) trust.Policy {
	p := service.Policy
	return trust.Policy{Window: p.Window, MaxBadRate: p.MaxBadRate, MaxHumanOverride: p.MaxHumanOverride, DecayDays: p.TrustDecayDays, Settle: p.Settle}
}
