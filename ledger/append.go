package ledger

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
)

// freshFor is how long a view stands in for a fetch. A push fails if the branch has moved, so no entry is built on a stale view.
// An empty batch pushes nothing, and the view that it returns may be this old.
const freshFor = 2 * time.Second

// Append syncs, asks build what to append to that view, and pushes it as one
// commit, creating the branch if need be. If another writer was faster it calls
// build again on the new tip. On success the batch of the last call is on the
// remote exactly once, and the returned view ends with it. An empty batch writes
// nothing. build must not write to the ledger itself.
//
// After an error from the network or the context, the batch may have landed.
func (l *Ledger) Append(ctx context.Context, build func(*View) (Batch, error)) (*View, error) {
	return l.AppendTo(ctx, nil, build)
}

// AppendTo is [Ledger.Append] for a caller who has just synced: the first attempt builds on that view, without
// a fetch. A view that is nil, is older than two seconds, or is not the latest that the cache has seen is left aside.
func (l *Ledger) AppendTo(ctx context.Context, synced *View, build func(*View) (Batch, error)) (*View, error) {
	return l.extend(ctx, synced, func(view *View) (signed.Commit, error) {
		batch, err := build(view)
		if err != nil || len(batch.Entries)+len(batch.Reports) == 0 {
			return view.tip, err
		}
		reader := l.store.Reader()
		defer reader.Close()
		tree, err := appendBatch(ctx, treeOf(view.tip, reader), batch, l.now())
		if err != nil || tree.Root == view.tip.Tree {
			return view.tip, err
		}
		next := successor(view.tip, l.repository)
		next.Tree = tree.Root
		next.Entries += int64(len(batch.Entries))
		if err := l.checkNotRetired(view.tip); err != nil {
			return signed.Commit{}, err
		}
		return l.commit(ctx, next, subjectOf(batch), tree)
	})
}

func subjectOf(batch Batch) string {
	if len(batch.Entries) == 0 {
		return "Add reports"
	}
	last := batch.Entries[len(batch.Entries)-1]
	if last.PR == 0 {
		return fmt.Sprintf("Record %s for %s", last.Kind, last.Service)
	}
	return fmt.Sprintf("Record %s for %s, pull %d", last.Kind, last.Service, last.PR)
}

// Handover retires the ledger's key in favour of newKey, with one commit signed
// by each. From then on the old key is trusted only for what came before, and
// the ledger must be opened with the new one. Repeating it changes nothing.
func (l *Ledger) Handover(ctx context.Context, newKey ed25519.PrivateKey) (*View, error) {
	if l.key == nil {
		return nil, ErrReadOnly
	}
	renewed := *l
	renewed.trusted = maps.Clone(l.trusted)
	if err := renewed.useKey(newKey); err != nil {
		return nil, err
	}
	if renewed.signer == l.signer {
		return nil, errors.New("the new key is the one that already signs the ledger")
	}
	return renewed.extend(ctx, nil, func(view *View) (signed.Commit, error) {
		if err := renewed.checkNotRetired(view.tip); err != nil {
			return signed.Commit{}, err
		}
		if err := l.checkNotRetired(view.tip); err != nil {
			if view.tip.Signer == renewed.signer {
				return view.tip, nil
			}
			return signed.Commit{}, err
		}
		offer := successor(view.tip, l.repository)
		offer.Retired, offer.Successor = append(offer.Retired, l.signer), renewed.signer
		// An empty edit gives the tree as an object, should this be the first commit.
		reader := l.store.Reader()
		defer reader.Close()
		tree, err := treeOf(view.tip, reader).Edit(ctx, nil)
		if err != nil {
			return signed.Commit{}, err
		}
		if offer, err = l.commit(ctx, offer, "Hand over to a new key", tree); err != nil {
			return signed.Commit{}, err
		}
		acceptance := offer.Next(FormatVersion)
		acceptance.Vouches = []string{l.signer}
		return renewed.commit(ctx, acceptance, "Take over from the old key", tree)
	})
}

func (l *Ledger) checkNotRetired(tip signed.Commit) error {
	if slices.Contains(tip.Retired, l.signer) {
		return hint.With(fmt.Errorf("the key %s was retired and cannot sign the ledger", l.signer),
			"use the key that it was handed over to")
	}
	return nil
}

// commit signs c and stores it in the cache, with the objects that are new in tree.
func (l *Ledger) commit(ctx context.Context, c signed.Commit, subject string, tree filetree.Tree) (signed.Commit, error) {
	object, err := c.Sign(l.key, subject, l.now())
	if err != nil {
		return signed.Commit{}, err
	}
	return signed.Parse(object.Data), l.store.Write(ctx, filetree.HashOf(c.Tree), append(slices.Collect(maps.Values(tree.Fresh)), object))
}

// extend publishes the commit that next makes on a trusted tip. next returns the
// tip itself if there is nothing to write.
func (l *Ledger) extend(ctx context.Context, synced *View, next func(*View) (signed.Commit, error)) (*View, error) {
	var view *View
	return l.publish(ctx, &write{
		fetch: func() (_ position, err error) {
			if view, synced = synced, nil; !l.isFresh(view) {
				view, err = l.Sync(ctx)
			}
			if err != nil {
				return position{}, err
			}
			return position{tip: view.Commit(), seen: view.Commit(), at: view.syncedAt}, nil
		},
		plan: func() (signed.Commit, error) { return next(view) },
	})
}

func (l *Ledger) isFresh(view *View) bool {
	if view == nil || view.ledger != l || view.supposed != nil || l.now().Sub(view.syncedAt) > freshFor {
		return false
	}
	seen, err := l.store.Seen()
	return err == nil && seen == view.Commit()
}
