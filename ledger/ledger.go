// Package ledger keeps the gate's signed, append-only log on a git branch.
//
// [Open] a ledger, [Ledger.Sync] it for a [View] to read, and [Ledger.Append] to
// it. No view is given of a tip that a trusted key did not sign, and reading
// what a decision needs does not grow with history. docs/ledger.md specifies
// the stored format.
package ledger

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
	"github.com/sigil-ci/sigil-ci/ledger/internal/store"
)

const defaultDeadline = 5 * time.Minute

// Setting is one git configuration value.
type Setting = gitrepo.Setting

// Options says where a ledger is, and whom to trust.
type Options struct {
	// Dir is a folder for the ledger's cache, created if missing. Processes and
	// goroutines can share it: each URL and Branch gets one bare repository in it.
	Dir string
	// URL is the remote's address or absolute path.
	URL    string
	Branch string
	// GitConfig, such as credentials, reaches git through the environment alone.
	GitConfig []Setting
	// TokenIsYoung, if set, reports whether the remote may still refuse the
	// credentials for being new. While it does, a refused transfer is tried again.
	TokenIsYoung func() bool
	// RepositoryID is GitHub's id of the repository that the ledger is about, or 0
	// if it is not known. The next append binds the ledger to it for good, and a
	// ledger that is bound to another gives [ErrOtherRepository].
	RepositoryID int64
	// Key signs commits, and is trusted. With none, the ledger is read-only.
	Key ed25519.PrivateKey
	// Signers are further trusted keys, as authorized_keys lines.
	Signers []string
	// Now dates entries and views. The default is [time.Now].
	Now func() time.Time
	// Deadline is for how long, in real time, a write starts new attempts. The
	// default is five minutes.
	Deadline time.Duration
}

// Ledger is one ledger branch. It is safe for concurrent use.
type Ledger struct {
	store   *store.Store
	key     ed25519.PrivateKey
	signer  string
	trusted map[string]bool
	// listed is true if signer is among the options' Signers too.
	listed bool
	// repository is 0 if it is not known.
	repository int64
	now        func() time.Time
	deadline   time.Duration
}

// Open prepares the cache. It does not contact the remote.
func Open(ctx context.Context, o Options) (*Ledger, error) {
	switch {
	case o.Dir == "" || o.URL == "":
		return nil, errors.New("a ledger needs a cache folder and a remote")
	case o.RepositoryID < 0:
		return nil, fmt.Errorf("%d is not a repository's id", o.RepositoryID)
	case !gitrepo.ValidBranch(o.Branch):
		return nil, hint.With(fmt.Errorf("%q is not a valid name for the ledger's branch", o.Branch), `use a name such as "sigil/ledger"`)
	}
	l := &Ledger{trusted: map[string]bool{}, repository: o.RepositoryID, now: o.Now, deadline: cmp.Or(o.Deadline, defaultDeadline)}
	if l.now == nil {
		l.now = time.Now
	}
	for i, line := range o.Signers {
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || key.Type() != ssh.KeyAlgoED25519 {
			// The text is not shown: it may be a private key, pasted by mistake.
			return nil, hint.With(fmt.Errorf("ledger signer %d of %d is not an SSH Ed25519 public key", i+1, len(o.Signers)),
				`each value in [ledger.signers] starts with "ssh-ed25519 "`)
		}
		l.trusted[signed.Line(key)] = true
	}
	if o.Key != nil {
		if err := l.useKey(o.Key); err != nil {
			return nil, err
		}
	}
	var err error
	if l.store, err = store.Open(ctx, o.Dir, o.URL, o.Branch, o.GitConfig, o.TokenIsYoung); err != nil {
		return nil, fmt.Errorf("open the ledger's cache: %w", err)
	}
	return l, nil
}

func (l *Ledger) useKey(key ed25519.PrivateKey) error {
	if len(key) != ed25519.PrivateKeySize {
		return fmt.Errorf("the ledger's signing key has %d bytes (want %d)", len(key), ed25519.PrivateKeySize)
	}
	l.key, l.signer = key, SignerLine(key.Public().(ed25519.PublicKey))
	l.listed = l.trusted[l.signer]
	l.trusted[l.signer] = true
	return nil
}

// SignerLine spells a key as in [Options.Signers]. It returns "" for a key of the wrong size.
func SignerLine(key ed25519.PublicKey) string {
	public, err := ssh.NewPublicKey(key)
	if err != nil {
		return ""
	}
	return signed.Line(public)
}
