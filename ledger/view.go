package ledger

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
)

// View is the ledger at one commit. It is immutable and safe for concurrent use.
// A method that takes a context may fetch what the cache lacks.
type View struct {
	ledger   *Ledger
	tip      signed.Commit
	syncedAt time.Time
	supposed *supposition
}

// supposition is entries that a view shows as if they were appended.
type supposition struct {
	base *View
	// entries is JSON, so that the caller's later changes cannot reach it.
	entries []byte
	err     error
	at      time.Time
	tree    atomic.Pointer[filetree.Tree]
}

func (l *Ledger) view(tip signed.Commit, at time.Time) *View {
	return &View{ledger: l, tip: tip, syncedAt: at}
}

// Commit returns the tip, or "" if the ledger does not exist yet.
func (v *View) Commit() string { return v.tip.ID }

// SyncedAt returns when the remote was last known to hold nothing newer.
func (v *View) SyncedAt() time.Time { return v.syncedAt }

// Signer returns the key that signed the tip, spelled as by [SignerLine].
func (v *View) Signer() string { return v.tip.Signer }

// With returns the view as it would be if the entries were appended now. It writes
// nothing. If an entry is invalid, reading the result gives the error.
func (v *View) With(entries ...Entry) *View {
	if len(entries) == 0 {
		return v
	}
	with := *v
	with.supposed = &supposition{base: v, at: v.ledger.now()}
	with.supposed.entries, with.supposed.err = json.Marshal(entries)
	return &with
}

func (v *View) tree(ctx context.Context, source filetree.Source) (filetree.Tree, error) {
	s := v.supposed
	if s == nil {
		return treeOf(v.tip, source), nil
	}
	if known := s.tree.Load(); known != nil {
		return filetree.Tree{Source: source, Root: known.Root, Fresh: known.Fresh}, nil
	}
	if s.err != nil {
		return filetree.Tree{}, s.err
	}
	var batch Batch
	if err := json.Unmarshal(s.entries, &batch.Entries); err != nil {
		return filetree.Tree{}, err
	}
	tree, err := s.base.tree(ctx, source)
	if err != nil {
		return filetree.Tree{}, err
	}
	if tree, err = appendBatch(ctx, tree, batch, s.at); err == nil {
		s.tree.Store(&tree)
	}
	return tree, err
}

func (v *View) walk(ctx context.Context, want filetree.Want) (filetree.Part, error) {
	reader := v.ledger.store.Reader()
	defer reader.Close()
	tree, err := v.tree(ctx, reader)
	if err != nil {
		return filetree.Part{}, err
	}
	return tree.Walk(ctx, want)
}

// entriesIn returns the entries of one file, which need not exist.
func (v *View) entriesIn(ctx context.Context, path string) ([]Entry, error) {
	part, err := v.walk(ctx, filetree.Paths(path))
	if err != nil {
		return nil, err
	}
	return parseEntries(part.Files[path])
}

// Prefetch fetches together what deciding on the pull requests reads: each
// service's state, last 24 hours and latest endings, and the pull requests'
// entries. It only saves round trips.
func (v *View) Prefetch(ctx context.Context, services []string, prs []int) error {
	now := v.ledger.now()
	var paths []string
	for _, service := range services {
		paths = append(paths, seqPath(service), statePath(service), service+"/"+examsDir, service+"/"+reportsDir+"/"+dayOf(now))
		for _, pr := range prs {
			paths = append(paths, pullPath(service, pr))
		}
	}
	named, yesterday := filetree.Paths(paths...), dayOf(now.Add(-24*time.Hour))
	_, err := v.walk(ctx, func(path string, later int) bool {
		service, _, _ := splitPath(path)
		return slices.Contains(services, service) && (named(path, later) || inLogSince(path, yesterday) || isLatestTelling(path, later))
	})
	return err
}
