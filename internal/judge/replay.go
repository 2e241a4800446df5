package judge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Files returns what was kept of an eval, in this clone or else in the ledger.
func (j *Judge) Files(ctx context.Context, id string) (files ledger.Report, err error) {
	if record.EvalID.MatchString(id) {
		if files.Result, err = os.ReadFile(j.Clone.StateDir("evals", id+".json")); !errors.Is(err, fs.ErrNotExist) {
			if sealed, sealedErr := os.ReadFile(j.Clone.StateDir("evals", id+".age")); !errors.Is(sealedErr, fs.ErrNotExist) {
				files.Sealed, err = sealed, errors.Join(err, sealedErr)
			}
			return files, err
		}
	}
	view, err := j.Ledger.Sync(ctx)
	if err != nil {
		return files, err
	}
	entry, err := record.FindEval(ctx, view, id)
	if err != nil {
		return files, err
	}
	return view.Report(ctx, entry.Service, id)
}

// Replay runs an eval again on the same commits, scenarios and seed, and records nothing.
func (j *Judge) Replay(ctx context.Context, id string) (original, again result.Result, err error) {
	files, err := j.Files(ctx, id)
	if err != nil {
		return original, again, err
	}
	stored, err := result.Unmarshal(files.Result)
	if err != nil {
		return original, again, err
	}
	p := stored.Provenance
	if p.Seed == "" {
		return original, again, fmt.Errorf("eval %s never reached its checks, so there is nothing to replay", id)
	}
	if err := j.Clone.Fetch(ctx, p.Control, p.Head, p.Baseline); err != nil {
		return original, again, fmt.Errorf("fetch the commits of eval %s: %w", id, err)
	}
	rules, err := j.Clone.At(ctx, p.Control, j.Rules.Branch)
	if err != nil {
		return original, again, err
	}
	// The clock stands where it stood, so that the same scenarios are in quarantine.
	then := *j
	then.Rules, then.Now = rules, func() time.Time { return stored.FinishedAt }
	service, err := then.Rules.Config.Service(stored.Service)
	if err != nil {
		return original, again, errors.Join(then.Rules.Unconfigured, err)
	}
	c := then.Prepare(ctx, service, Change{
		Name: id, Head: p.Head, BaseTip: p.Baseline, FromFork: p.FromFork, Merged: p.Subject == string(config.SubjectMerge),
	})
	if c.gap != nil {
		return original, again, hint.With(errors.New(c.gap.Cause), c.gap.Next)
	}
	if c.provenance.ScenarioSet != p.ScenarioSet {
		// It may be the eval of a merge that had landed.
		if err := c.awaitAsThen(ctx); err != nil {
			return original, again, err
		}
	}
	if c.provenance.SubjectTree != p.SubjectTree || c.provenance.ScenarioSet != p.ScenarioSet {
		return original, again, fmt.Errorf("the commits of eval %s no longer give the tree and the scenarios that it ran", id)
	}
	if original, err = c.restore(files.Result); err != nil {
		return original, again, err
	}
	c.provenance.Seed = p.Seed
	// If a person had lifted the original's BLOCK, the replay goes as far past it.
	c.lifted = func(next string, _ decide.Eval) bool {
		ran := slices.ContainsFunc(original.Checks, func(was decide.Check) bool { return was.Name == next && !was.AfterBlock })
		return ran && original.Facts(0).Blocks(service.DecidePolicy())
	}
	return original, c.Eval(ctx, nil).Result, nil
}
