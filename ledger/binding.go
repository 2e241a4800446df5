package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
)

// successor returns the unsigned commit that follows c. It keeps c's binding, or else takes repository.
func successor(c signed.Commit, repository int64) signed.Commit {
	next := c.Next(FormatVersion)
	next.Repository = cmp.Or(c.Repository, repository)
	return next
}

func boundElsewhere(c signed.Commit, repository int64) bool {
	return repository != 0 && c.Repository != 0 && c.Repository != repository
}

// checkRepository refuses a tip that a trusted key signed for another repository.
func (l *Ledger) checkRepository(tip signed.Commit) error {
	if !boundElsewhere(tip, l.repository) {
		return nil
	}
	fault := Fault{tip.ID, fmt.Sprintf("is bound to repository %d, and this one is %d", tip.Repository, l.repository)}
	return hint.With(fmt.Errorf("%w: %w", fault, ErrOtherRepository), hint.Of(ErrOtherRepository))
}

// seenTip returns the latest tip that the cache accepted. It forgets one that is
// another repository's, whose loss is no rollback. The tip's lock must be held.
func (l *Ledger) seenTip(ctx context.Context) (string, error) {
	id, err := l.store.Seen()
	if err != nil || id == "" || l.repository == 0 {
		return id, err
	}
	reader := l.store.Reader()
	defer reader.Close()
	seen, err := readCommit(ctx, reader, id)
	if err != nil || !boundElsewhere(seen, l.repository) {
		return id, err
	}
	return "", l.store.SetSeen("")
}

// ofThisRepository returns the commits, all by trusted keys, that are not foreign.
// repository is 0 if the caller does not know it.
func (s *survey) ofThisRepository(commits []signed.Commit, here position, repository int64) (_ []signed.Commit, err error) {
	if s.repository = cmp.Or(repository, s.commits[here.seen].Repository); s.repository == 0 {
		if s.repository, err = s.evidentRepository(commits, here); err != nil {
			return nil, err
		}
	}
	s.markForeign(commits, here)
	builtOn := map[string]bool{}
	for _, c := range commits {
		builtOn[c.Previous()] = true
	}
	s.foreignTips = slices.DeleteFunc(slices.Clone(commits), func(c signed.Commit) bool { return !s.foreign[c.ID] || builtOn[c.ID] })
	return slices.DeleteFunc(commits, func(c signed.Commit) bool { return s.foreign[c.ID] }), nil
}

// evidentRepository returns the binding that the commits leave no doubt about, or 0 if none is bound.
func (s *survey) evidentRepository(commits []signed.Commit, here position) (int64, error) {
	bindings, names := map[int64]bool{}, map[string]bool{}
	for _, c := range commits {
		if c.ID == here.tip && c.Repository != 0 && s.reach(c.ID)[here.seen] {
			return c.Repository, nil
		}
		names[c.Ledger] = true
		if c.Repository != 0 {
			bindings[c.Repository] = true
		}
	}
	switch ids := slices.Collect(maps.Keys(bindings)); {
	case len(ids) == 0:
		return 0, nil
	case len(ids) == 1 && len(names) == 1:
		return ids[0], nil
	}
	return 0, hint.With(fmt.Errorf("%w: trusted keys signed several ledgers, and nothing says which is this repository's", ErrUntrusted),
		"run `sigil-ci ledger repair` with GITHUB_TOKEN set, or in a clone that has read the ledger since it was bound")
}

// markForeign finds the commits that may bring trust that was earned elsewhere. An
// unbound commit could come from any repository with the same key, so once the ledger
// is bound, only those that it was built on count.
func (s *survey) markForeign(byTrusted []signed.Commit, here position) {
	var bound []string
	namesElsewhere := map[string]bool{}
	for _, c := range byTrusted {
		if boundElsewhere(c, s.repository) {
			namesElsewhere[c.Ledger] = true
		} else if c.Repository != 0 {
			bound = append(bound, c.ID)
		}
	}
	// A fresh clone may have bound a copy of unbound history, so the seen tip counts alone if it is bound, and else the remote's.
	if s.commits[here.seen].Repository != 0 {
		bound = []string{here.seen}
	} else if slices.Contains(bound, here.tip) {
		bound = []string{here.tip}
	}
	own := map[string]bool{"": true}
	for _, id := range append(slices.Clone(bound), here.seen) {
		for ; !own[id]; id = s.commits[id].Previous() {
			own[id] = true
		}
	}
	s.foreign = map[string]bool{}
	for id, c := range s.commits {
		unproven := c.Repository == 0 && !own[id] && (len(bound) > 0 || namesElsewhere[c.Ledger])
		s.foreign[id] = unproven || boundElsewhere(c, s.repository)
	}
}
