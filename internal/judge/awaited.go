package judge

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// awaitingKeys matches the keys that a team takes out of a scenario once its feature is built, as people write them.
var awaitingKeys = lazyregexp.New(`\b(awaiting\s*=\s*("[^"\n]*"|'[^'\n]*')|replaces\s*=\s*\{[^{}]*\})\s*[,;]?`)

// awaitAsThen is for a change that has merged already. Where a scenario on its baseline awaited a feature, and has only lost
// that key since, the baseline's file is used. Otherwise the change that built the feature would seem to be one that nobody asked for.
func (c *Case) awaitAsThen(ctx context.Context) error {
	if c.gap != nil {
		return nil
	}
	then, err := c.Judge.Clone.Tree(c.provenance.Baseline).Scenarios(ctx, c.Service)
	if _, failed := errors.AsType[*gitrepo.Error](err); failed {
		return err
	} else if err != nil {
		return ctx.Err() // the baseline has no valid scenarios
	}
	for _, old := range then.Visible {
		if !awaitingKeys.Match(old.Source) {
			continue
		}
		i := slices.IndexFunc(c.set.Visible, func(file scenario.File) bool { return file.Path == old.Path })
		if i >= 0 && onlyLostAwaiting(old.Source, c.set.Visible[i].Source) {
			c.set.Visible[i] = old
		}
	}
	c.provenance.ScenarioSet = c.set.Hash()
	c.inputHash, err = c.request().InputHash()
	return err
}

func onlyLostAwaiting(old, now []byte) bool {
	return slices.EqualFunc(bytes.Fields(awaitingKeys.ReplaceAll(old, nil)), bytes.Fields(now), bytes.Equal)
}
