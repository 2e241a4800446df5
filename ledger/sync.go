package ledger

import (
	"context"
	"fmt"

	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
	"github.com/sigil-ci/sigil-ci/ledger/internal/store"
)

// smallLedger is the number of entries up to which one fetch of everything is
// cheaper than several of what is needed.
const smallLedger = 500

// Sync returns a view of the remote's tip. A missing branch gives an empty view,
// and a remote that cannot be read an error.
func (l *Ledger) Sync(ctx context.Context) (*View, error) {
	unlock, err := l.store.LockTip(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	seen, err := l.seenTip(ctx)
	if err != nil {
		return nil, err
	}
	fetch := l.store.FetchNew
	if seen == "" {
		fetch = l.store.FetchTip
	}
	at := l.now()
	id, err := fetch(ctx)
	if err != nil {
		return nil, unreachable(err)
	}
	reader := l.store.Reader()
	defer reader.Close()
	tip, err := readCommit(ctx, reader, id)
	if err != nil {
		return nil, err
	}
	if err := checkSignerOrSuccessor(ctx, reader, tip, l.trusted); err != nil {
		return nil, err
	}
	if err := l.checkRepository(tip); err != nil {
		return nil, err
	}
	if id == seen {
		return l.view(tip, at), nil
	}
	if seen != "" {
		err = l.checkDescent(ctx, reader, tip, seen)
	} else if tip.Entries <= smallLedger {
		if _, err = l.store.FetchAll(ctx); err != nil {
			err = unreachable(err)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := l.store.SetSeen(id); err != nil {
		return nil, err
	}
	return l.view(tip, at), nil
}

// readCommit takes "" for the ledger before its first commit.
func readCommit(ctx context.Context, reader *store.Reader, id string) (signed.Commit, error) {
	if id == "" {
		origin := signed.Origin()
		hash, err := reader.Hash(ctx)
		origin.Tree = hash.Empty()
		return origin, err
	}
	raw, err := reader.Read(ctx, []string{id})
	if err != nil {
		return signed.Commit{}, err
	}
	return signed.Parse(raw[0]), nil
}

// checkSigner checks that c is a ledger commit by a trusted key. Only such a key
// is believed about the format, so that nobody else can demand an upgrade.
func checkSigner(c signed.Commit, trusted map[string]bool) error {
	switch {
	case c.ID == "":
		return nil
	case c.Signer != "" && !trusted[c.Signer]:
		return Fault{c.ID, fmt.Sprintf("is signed by an unknown key (%s)", c.Signer)}
	case c.Format > FormatVersion:
		return fmt.Errorf("%w: commit %s has format %d", ErrNewerFormat, c.ID, c.Format)
	case c.Flaw != nil:
		return Fault{c.ID, c.Flaw.Error()}
	}
	return nil
}

// checkSignerOrSuccessor also accepts the commit with which a trusted key's successor
// takes over. That key is listed only once the config is merged, and the gate
// must be able to pass that very change.
func checkSignerOrSuccessor(ctx context.Context, reader *store.Reader, c signed.Commit, trusted map[string]bool) error {
	if c.Flaw == nil && !trusted[c.Signer] && len(c.Vouches) == 1 && c.Previous() != "" {
		offer, err := readCommit(ctx, reader, c.Previous())
		if err != nil {
			return err
		}
		nameEachOther := offer.Successor == c.Signer && c.Vouches[0] == offer.Signer
		if checkSigner(offer, trusted) == nil && nameEachOther && offer.Tree == c.Tree && c.Follows(offer) == nil {
			trusted = map[string]bool{c.Signer: true}
		}
	}
	return checkSigner(c, trusted)
}

// checkDescent checks that tip continues the history that the cache has seen.
func (l *Ledger) checkDescent(ctx context.Context, reader *store.Reader, tip signed.Commit, seenID string) error {
	seen, err := readCommit(ctx, reader, seenID)
	if err != nil {
		return err
	}
	c := tip
	for c.Sequence > seen.Sequence {
		previous, err := readCommit(ctx, reader, c.Previous())
		if err != nil {
			return err
		}
		if err := c.Follows(previous); err != nil {
			return Fault{c.ID, err.Error()}
		}
		c = previous
	}
	if c.ID == seenID {
		return nil
	}
	// A repair may have joined the seen tip in as a further parent.
	if err := l.checkContains(ctx, tip.ID, seenID); err != nil {
		return err
	}
	if err := tip.Respects(seen); err != nil {
		return Fault{tip.ID, err.Error()}
	}
	return nil
}

func (l *Ledger) checkContains(ctx context.Context, tip, seen string) error {
	if seen == "" {
		return nil
	}
	if tip == "" {
		return fmt.Errorf("%w: its branch is gone, and was at commit %s", ErrRollback, seen)
	}
	contains, err := l.store.Contains(ctx, tip, seen)
	if err != nil || contains {
		return err
	}
	return fmt.Errorf("%w: its branch is at commit %s, which lacks commit %s", ErrRollback, tip, seen)
}
