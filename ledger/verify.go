package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
	"github.com/sigil-ci/sigil-ci/ledger/internal/store"
)

// maxFaults ends the check of a branch whose history is not a ledger's.
const maxFaults = 10

// Audit is what [Ledger.Verify] found.
type Audit struct {
	// Commit is the tip, or "" if the ledger does not exist yet.
	Commit string
	// RepositoryID is the repository that the tip is bound to, or 0.
	RepositoryID int64
	// Commits and Entries count what passed.
	Commits, Entries int
	// Skipped names the commits that repairs left out.
	Skipped []string
	// Faults holds the newest faults, at most ten.
	Faults []Fault
}

// Verify fetches the whole ledger and checks every commit: its signer, its
// sequence number, its binding, that it only appends, and that its indexes equal a
// recomputation. The error names each offending commit.
func (l *Ledger) Verify(ctx context.Context) (Audit, error) {
	here, err := l.fetchAll(ctx)
	if err != nil {
		return Audit{}, err
	}
	reader := l.store.Reader()
	defer reader.Close()
	audit, trusted := Audit{Commit: here.tip}, maps.Clone(l.trusted)
	var problems []error
	for id := here.tip; id != "" && len(audit.Faults) < maxFaults; {
		c, err := readCommit(ctx, reader, id)
		if err != nil {
			return audit, err
		}
		var added addition
		if err = checkSignerOrSuccessor(ctx, reader, c, trusted); err == nil {
			for _, key := range c.Vouches {
				trusted[key] = true
			}
			added, err = checkStep(ctx, reader, c)
		}
		if err == nil && id == here.tip {
			audit.RepositoryID, err = c.Repository, l.checkRepository(c)
		}
		if fault, ok := errors.AsType[Fault](err); ok {
			audit.Faults, problems = append(audit.Faults, fault), append(problems, err)
		} else if err != nil {
			return audit, err
		} else {
			audit.Commits++
			audit.Entries += len(added.records)
			audit.Skipped = append(audit.Skipped, c.Skips...)
		}
		id = c.Previous()
	}
	return audit, errors.Join(append(problems, l.checkContains(ctx, here.tip, here.seen))...)
}

// fetchAll fetches the branch's whole history, and accepts none of it yet.
func (l *Ledger) fetchAll(ctx context.Context) (position, error) {
	unlock, err := l.store.LockTip(ctx)
	if err != nil {
		return position{}, err
	}
	defer unlock()
	here := position{at: l.now()}
	if here.seen, err = l.seenTip(ctx); err != nil {
		return position{}, err
	}
	if here.tip, err = l.store.FetchAll(ctx); err != nil {
		return position{}, unreachable(err)
	}
	return here, nil
}

// checkStep checks that c is what a writer would have made on the commit before
// it, and returns what it adds. If it is not, the error is a [Fault].
func checkStep(ctx context.Context, reader *store.Reader, c signed.Commit) (addition, error) {
	previous, err := readCommit(ctx, reader, c.Previous())
	if err != nil {
		return addition{}, err
	}
	if err := c.Follows(previous); err != nil {
		return addition{}, Fault{c.ID, err.Error()}
	}
	added, err := replay(ctx, treeOf(previous, reader), treeOf(c, reader))
	if errors.Is(err, ErrUntrusted) {
		return addition{}, Fault{c.ID, "does not only append: " + strings.TrimPrefix(err.Error(), ErrUntrusted.Error()+": ")}
	} else if err != nil {
		return addition{}, fmt.Errorf("check commit %s: %w", c.ID, err)
	}
	if due := previous.Entries + int64(len(added.records)); c.Entries != due {
		return addition{}, Fault{c.ID, fmt.Sprintf("counts %d entries and holds %d", c.Entries, due)}
	}
	return added, nil
}

// replay finds what after adds to before, and checks that appending it gives after.
func replay(ctx context.Context, before, after filetree.Tree) (addition, error) {
	added, err := additionBetween(ctx, before, after)
	if err != nil {
		return addition{}, err
	}
	due, err := added.applyTo(ctx, before)
	if err != nil || due.Root == after.Root {
		return added, err
	}
	paths, err := filetree.Diff(ctx, due, after)
	if err != nil {
		return addition{}, err
	}
	if len(paths) == 0 {
		paths = []string{"the tree"}
	}
	return addition{}, fmt.Errorf("%w: %q differs from a recomputation", ErrUntrusted, paths[0])
}

func additionBetween(ctx context.Context, before, after filetree.Tree) (addition, error) {
	paths, err := filetree.Diff(ctx, before, after)
	if err != nil {
		return addition{}, err
	}
	paths = slices.DeleteFunc(paths, func(p string) bool {
		_, dir, _ := splitPath(p)
		return dir != logDir && !isReport(p)
	})
	old, err := before.Walk(ctx, filetree.Paths(paths...))
	if err != nil {
		return addition{}, err
	}
	now, err := after.Walk(ctx, filetree.Paths(paths...))
	if err != nil {
		return addition{}, err
	}
	added := addition{reports: map[string][]byte{}}
	for _, p := range paths {
		tail, extended := bytes.CutPrefix(now.Files[p], old.Files[p])
		if !extended || isReport(p) && old.Files[p] != nil {
			return addition{}, fmt.Errorf("%w: it changes or removes what %q held", ErrUntrusted, p)
		}
		if isReport(p) {
			added.reports[p] = tail
			continue
		}
		records, err := parseLines(tail, parseRecord)
		if err != nil {
			return addition{}, err
		}
		added.records = append(added.records, records...)
	}
	slices.SortFunc(added.records, func(a, b record) int { return inLedgerOrder(a.Entry, b.Entry) })
	return added, nil
}

func isReport(file string) bool {
	service, _, _ := splitPath(file)
	ext := path.Ext(file)
	return (ext == markdownExt || ext == resultExt || ext == sealedExt) &&
		file == evalPath(service, strings.TrimSuffix(path.Base(file), ext), ext)
}
