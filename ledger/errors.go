package ledger

import (
	"errors"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Errors for [errors.Is]. Those with a next step have a method Hint() string.
var (
	// ErrRefused means that a permission or a rule of the remote forbids the push.
	ErrRefused = hint.With(errors.New("the remote refused the push to the ledger"),
		`give the token "contents: write", and let the rules for the ledger's branch allow its pushes`)
	// ErrContended means that other writers won every race until the deadline.
	ErrContended = hint.With(errors.New("other writers kept the ledger busy until the deadline"),
		"run this again")
	// ErrUntrusted means that the branch holds what no trusted writer would have put there.
	ErrUntrusted = hint.With(errors.New("the ledger cannot be trusted"),
		"if the signer is one of yours, add it to [ledger.signers]; if not, run `sigil-ci ledger verify`, then `sigil-ci ledger repair`")
	// ErrOtherRepository means that the ledger is bound to another repository. Such an error is an [ErrUntrusted] too.
	ErrOtherRepository = hint.With(errors.New("it was copied, or the repository was created anew"),
		"run `sigil-ci ledger repair` with GITHUB_TOKEN set, which resumes this repository's own ledger or starts one with no trust; "+
			"if the ledger is not on origin, name a new branch in [ledger]")
	// ErrRollback means that the branch has lost a commit that this cache has seen on it.
	ErrRollback = hint.With(errors.New("the ledger was rolled back"),
		"run `sigil-ci ledger repair` in this clone, and forbid force-pushes and deletion on the ledger's branch")
	// ErrNewerFormat means that a later version has written to the ledger.
	ErrNewerFormat = hint.With(errors.New("the ledger is in a newer format than this version reads"),
		"upgrade sigil-ci")
	// ErrReadOnly means that the ledger was opened with no key.
	ErrReadOnly = hint.With(errors.New("there is no key to sign the ledger with"),
		"set AGE_KEY, or run `sigil-ci init`")
	// ErrNoReport means that no report is stored for an eval.
	ErrNoReport = errors.New("the ledger has no such report")
)

// Fault is something wrong with one commit. It wraps [ErrUntrusted].
type Fault struct {
	Commit string
	// Problem completes a sentence about the commit, as in "is not signed".
	Problem string
}

func (f Fault) Error() string {
	return fmt.Sprintf("%v: commit %s %s", ErrUntrusted, f.Commit, f.Problem)
}
func (f Fault) Unwrap() error { return ErrUntrusted }

func unreachable(err error) error {
	return hint.With(fmt.Errorf("fetch the ledger: %w", err),
		"check that the ledger's remote can be reached, and that the token can read it")
}
