package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
	"github.com/sigil-ci/sigil-ci/ledger/internal/store"
)

// maxSkips bounds the commits that a repair's message names. Its parents imply the rest.
const maxSkips = 1000

// Repaired is what [Ledger.Repair] did.
type Repaired struct {
	// Changed is false if the ledger needed no repair.
	Changed bool
	// Commit is the tip now, and Resumed the signed commit that it continues, if any.
	Commit, Resumed string
	// Skipped names the commits that were left out.
	Skipped []string
	// Salvaged counts the signed entries of those commits that were appended again.
	Salvaged int
	// Vouched lists keys that are no longer trusted, and whose earlier commits were kept.
	Vouched []string
}

// Repair resumes the ledger from the highest sound, signed commit that the remote
// or this cache has, through any parent. It pushes without force: what it skips
// stays in history, and [Ledger.Verify] accepts it from then on. Signed entries
// that would be skipped are appended again, unless they may be another
// repository's. If the whole ledger is another's, a new one is started.
func (l *Ledger) Repair(ctx context.Context) (Repaired, error) {
	var here position
	var repaired Repaired
	view, err := l.publish(ctx, &write{
		fetch: func() (_ position, err error) {
			if here, err = l.fetchAll(ctx); err == nil {
				err = l.fetchSeen(ctx, here)
			}
			return here, err
		},
		plan: func() (c signed.Commit, err error) {
			c, repaired, err = l.planRepair(ctx, here)
			if errors.Is(err, store.ErrGone) {
				err = hint.With(err, "neither the remote nor this cache has all of the lost commits: repair in a clone that has them, "+
					"or give them up by removing "+l.store.Dir())
			}
			return c, err
		},
	})
	if err != nil {
		return Repaired{}, err
	}
	repaired.Commit = view.Commit()
	return repaired, nil
}

// fetchSeen completes the history of a seen tip that the branch has lost.
func (l *Ledger) fetchSeen(ctx context.Context, here position) error {
	if err := l.checkContains(ctx, here.tip, here.seen); !errors.Is(err, ErrRollback) {
		return err
	}
	unlock, err := l.store.LockTip(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// The remote may have dropped it. Reading shows whether the cache has enough.
	_ = l.store.FetchHistory(ctx, here.seen)
	return nil
}

func (l *Ledger) planRepair(ctx context.Context, here position) (signed.Commit, Repaired, error) {
	reader := l.store.Reader()
	defer reader.Close()
	s, err := l.survey(ctx, reader, here)
	if err != nil {
		return signed.Commit{}, Repaired{}, err
	}
	resumed, err := s.highestSound(ctx, reader, here.tip)
	if err != nil {
		return signed.Commit{}, Repaired{}, err
	}
	next, kept := successor(resumed, s.repository), s.reach(resumed.ID)
	for _, key := range slices.Sorted(maps.Keys(s.retired)) {
		if !slices.Contains(next.Retired, key) {
			next.Retired = append(next.Retired, key)
		}
	}
	if err := l.checkNotRetired(next); err != nil {
		return signed.Commit{}, Repaired{}, err
	}
	repaired := Repaired{
		Resumed: resumed.ID, Vouched: s.unlisted(resumed, l.trusted),
		Skipped: slices.DeleteFunc(slices.Sorted(maps.Keys(s.commits)), func(id string) bool { return kept[id] }),
	}
	if len(repaired.Skipped)+len(repaired.Vouched) == 0 {
		repaired.Changed = resumed.ID != here.tip
		return resumed, repaired, nil
	}
	if err := l.checkMayRepair(s); err != nil {
		return signed.Commit{}, Repaired{}, err
	}
	if !kept[here.tip] {
		next.Parents = append(next.Parents, here.tip)
	}
	if !kept[here.seen] && !s.reach(here.tip)[here.seen] {
		next.Parents = append(next.Parents, here.seen)
	}
	skipped := slices.DeleteFunc(s.genuine, func(c signed.Commit) bool { return kept[c.ID] })
	freezes, err := l.freezesAt(ctx, slices.DeleteFunc(s.foreignTips, func(c signed.Commit) bool { return kept[c.ID] }))
	if err != nil {
		return signed.Commit{}, Repaired{}, err
	}
	tree, salvaged, err := salvage(ctx, reader, l.view(resumed, here.at), freezes, skipped)
	if err != nil {
		return signed.Commit{}, Repaired{}, err
	}
	repaired.Changed, repaired.Salvaged = true, salvaged
	next.Tree, next.Entries = tree.Root, next.Entries+int64(salvaged)
	next.Skips, next.Vouches = repaired.Skipped[:min(len(repaired.Skipped), maxSkips)], repaired.Vouched
	next, err = l.commit(ctx, next, "Repair the ledger", tree)
	return next, repaired, err
}

// checkMayRepair refuses a repair that would take the ledger from its writers:
// one by a key that they do not know, or that knows none of them.
func (l *Ledger) checkMayRepair(s *survey) error {
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.commits)), func(c signed.Commit) bool { return c.ID != "" && c.Flaw == nil }) {
		return nil
	}
	known := slices.Concat(s.genuine, s.foreignTips)
	if len(known) == 0 {
		return hint.With(errors.New("no commit of the ledger is signed by this key or by a listed one"),
			"repair it with the gate's key, or list the gate in [ledger.signers]; if the ledger is a stranger's, delete its branch")
	}
	if !l.listed && !slices.ContainsFunc(known, func(c signed.Commit) bool { return c.Signer == l.signer }) {
		return hint.With(errors.New("this key is not in [ledger.signers] and has never signed the ledger, "+
			"so the gate would not accept its repair"), "repair it with the gate's key, or with a listed one")
	}
	return nil
}

// freezesAt returns the freezes that are in force at the commits. They can only
// stop merges, so a repair keeps them even where it cannot tell whose they are.
func (l *Ledger) freezesAt(ctx context.Context, commits []signed.Commit) ([]Entry, error) {
	var freezes []Entry
	for _, c := range commits {
		view := l.view(c, l.now())
		services, err := view.Services(ctx)
		if err != nil {
			return nil, err
		}
		for _, service := range services {
			state, err := view.State(ctx, service)
			if err != nil {
				return nil, err
			}
			if state.Freeze != nil {
				freezes = append(freezes, *state.Freeze)
			}
		}
	}
	return freezes, nil
}

// salvage returns the tree of base with what it lacks of the found entries and of
// what the skipped commits add, and the number of those entries. They keep their times.
func salvage(ctx context.Context, reader *store.Reader, base *View, found []Entry, skipped []signed.Commit) (filetree.Tree, int, error) {
	reports := map[string][]byte{}
	for _, c := range skipped {
		added, err := checkStep(ctx, reader, c)
		if err != nil && !errors.Is(err, ErrUntrusted) {
			return filetree.Tree{}, 0, err
		}
		for _, r := range added.records {
			found = append(found, r.Entry)
		}
		maps.Copy(reports, added.reports)
	}
	entries, err := base.lacking(ctx, found)
	if err != nil {
		return filetree.Tree{}, 0, err
	}
	tree := treeOf(base.tip, reader)
	written, err := tree.Walk(ctx, filetree.Paths(slices.Collect(maps.Keys(reports))...))
	if err != nil {
		return filetree.Tree{}, 0, err
	}
	maps.Copy(reports, written.Files)
	tree, err = appendDated(ctx, tree, entries, reports)
	return tree, len(entries), err
}

// lacking returns the found entries that the view does not hold under any sequence
// number. A freeze in force is repeated after any that would clear it, so that a
// repair never lifts one.
func (v *View) lacking(ctx context.Context, found []Entry) ([]Entry, error) {
	if len(found) == 0 {
		return nil, nil
	}
	identity := func(e Entry) string {
		e.Seq = 0
		text, _ := json.Marshal(e) // it was read from JSON
		return string(text)
	}
	present, err := v.Entries(ctx, Filter{})
	if err != nil {
		return nil, err
	}
	held := map[string]int{}
	for _, e := range present {
		held[identity(e)]++
	}
	var lacking []Entry
	for _, e := range found {
		if held[identity(e)]--; held[identity(e)] >= 0 {
			continue
		}
		lacking = append(lacking, e)
		if e.Kind == KindFreezeCleared {
			state, err := v.State(ctx, e.Service)
			if err != nil {
				return nil, err
			}
			if state.Freeze != nil {
				lacking = append(lacking, *state.Freeze)
			}
		}
	}
	return lacking, nil
}
