package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
	"github.com/sigil-ci/sigil-ci/ledger/internal/store"
)

// survey is every commit that the remote's tip or the seen one reaches, through any parent.
type survey struct {
	commits map[string]signed.Commit
	// genuine holds the commits that a trusted key signed or built on, in sequence.
	genuine []signed.Commit
	// retired holds the keys that any commit by a trusted key has retired.
	retired map[string]bool
	// repository is the one whose ledger is being repaired, or 0 if nothing says.
	repository int64
	// foreign holds the commits that were, or may have been, written for another repository.
	foreign map[string]bool
	// foreignTips holds the last commit by a trusted key of each line of those.
	foreignTips []signed.Commit
}

func (l *Ledger) survey(ctx context.Context, reader *store.Reader, here position) (*survey, error) {
	origin, err := readCommit(ctx, reader, "")
	if err != nil {
		return nil, err
	}
	s := &survey{commits: map[string]signed.Commit{"": origin}, retired: map[string]bool{}}
	var byTrusted []signed.Commit
	for queue := []string{here.tip, here.seen}; len(queue) > 0; queue = queue[1:] {
		if _, known := s.commits[queue[0]]; known {
			continue
		}
		c, err := readCommit(ctx, reader, queue[0])
		if err != nil {
			return nil, err
		}
		s.commits[c.ID] = c
		queue = append(queue, c.Parents...)
		if err := checkSigner(c, l.trusted); errors.Is(err, ErrNewerFormat) {
			return nil, err
		} else if err == nil {
			byTrusted = append(byTrusted, c)
		}
	}
	byTrusted, err = s.ofThisRepository(byTrusted, here, l.repository)
	if err != nil {
		return nil, err
	}
	if byTrusted, err = s.ofThisLedger(byTrusted, here); err != nil {
		return nil, err
	}
	for _, c := range byTrusted {
		for _, key := range c.Retired {
			s.retired[key] = true
		}
	}
	genuine := map[string]signed.Commit{}
	for _, c := range byTrusted {
		// What a retired key signed counts only where a later key built on it.
		if s.retired[c.Signer] {
			continue
		}
		for ; c.ID != "" && c.Flaw == nil && !s.foreign[c.ID] && genuine[c.ID].ID == ""; c = s.commits[c.Previous()] {
			genuine[c.ID] = c
		}
	}
	s.genuine = slices.SortedFunc(maps.Values(genuine), func(a, b signed.Commit) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.ID, b.ID))
	})
	return s, nil
}

// ofThisLedger drops the commits that were merged in from another ledger which
// the same keys sign, since they would bring trust that was earned elsewhere.
func (s *survey) ofThisLedger(commits []signed.Commit, here position) ([]signed.Commit, error) {
	names, ours := map[string]bool{}, map[string]bool{}
	if here.seen != "" {
		ours[s.commits[here.seen].Ledger] = true
	}
	for _, c := range commits {
		names[c.Ledger] = true
		if c.ID == here.tip {
			ours[c.Ledger] = true
		}
	}
	if len(ours) > 0 {
		return slices.DeleteFunc(commits, func(c signed.Commit) bool { return !ours[c.Ledger] }), nil
	}
	if len(names) > 1 {
		err := fmt.Errorf("%w: commit %s joins %d ledgers that trusted keys have signed", ErrUntrusted, here.tip, len(names))
		return nil, hint.With(err, "run `sigil-ci ledger repair` in a clone that has read the ledger before")
	}
	return commits, nil
}

// reach returns the commits in the history of tip, through any parent, and "".
func (s *survey) reach(tip string) map[string]bool {
	reached := map[string]bool{"": true}
	for queue := []string{tip}; len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, s.commits[queue[0]].Parents...)
		}
	}
	return reached
}

// highestSound returns the genuine commit with the highest sequence number whose
// whole lineage only appends. Of equals it prefers tip.
func (s *survey) highestSound(ctx context.Context, reader *store.Reader, tip string) (signed.Commit, error) {
	sound, highest := map[string]bool{"": true}, s.commits[""]
	for _, c := range s.genuine {
		if !sound[c.Previous()] {
			continue
		}
		if _, err := checkStep(ctx, reader, c); errors.Is(err, ErrUntrusted) {
			continue
		} else if err != nil {
			return signed.Commit{}, err
		}
		sound[c.ID] = true
		if c.Sequence > highest.Sequence || c.ID == tip {
			highest = c
		}
	}
	return highest, nil
}

// unlisted returns the signers in the lineage of c whom Verify would not accept.
func (s *survey) unlisted(c signed.Commit, listed map[string]bool) []string {
	trusted := maps.Clone(listed)
	var keys []string
	for ; c.ID != ""; c = s.commits[c.Previous()] {
		if !trusted[c.Signer] {
			trusted[c.Signer] = true
			keys = append(keys, c.Signer)
		}
		for _, key := range c.Vouches {
			trusted[key] = true
		}
	}
	return keys
}
