package judge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// latestPath is the file that holds the id of a commit's latest eval.
func (c *Case) latestPath() string {
	return c.Judge.Clone.StateDir("evals", "latest", c.Service.Name, c.Change.Head)
}

// Keep stores an eval in the clone's git folder, as the latest for its commit.
func (c *Case) Keep(outcome eval.Outcome) error {
	id := outcome.Result.ID
	data, err := outcome.Result.Marshal()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(c.latestPath()), 0o750)
	}
	if err == nil && outcome.Sealed != nil {
		err = os.WriteFile(c.Judge.Clone.StateDir("evals", id+".age"), outcome.Sealed, 0o600)
	}
	if err == nil {
		err = os.WriteFile(c.Judge.Clone.StateDir("evals", id+".json"), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("keep the eval: %w", err)
	}
	return os.WriteFile(c.latestPath(), []byte(id), 0o600)
}

// DecideKept judges the result that Keep stored, as a dry run.
func (c *Case) DecideKept(ctx context.Context) (verdict report.Report) {
	defer func() { verdict.DryRun = true }()
	run := &decisionRun{c: c, options: Options{DryRun: true}}
	switch {
	case !c.Affected():
		return c.notAffected()
	case c.gap != nil:
		run.outcome = c.notRun(*c.gap, c.gapErr)
		return run.unrecorded(ctx, authority{}).Report
	}
	var err error
	if run.outcome.Result, err = c.kept(); err != nil {
		run.outcome = c.notRun(decide.Gap{Code: decide.EvalIncomplete, Cause: "there is no eval to decide on", Next: hint.Of(err)}, err)
		return run.unrecorded(ctx, authority{failure: err}).Report
	}
	return run.dryRun(ctx).Report
}

func (c *Case) kept() (result.Result, error) {
	again := fmt.Sprintf("run sigil-ci eval %s%s", c.Change.Name, c.serviceFlags())
	data, err := os.ReadFile(c.latestPath())
	if err == nil {
		data, err = os.ReadFile(c.Judge.Clone.StateDir("evals", string(data)+".json"))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("this clone has no eval of %s", report.Short(c.Change.Head))
	}
	if err != nil {
		return result.Result{}, hint.With(err, again)
	}
	stored, err := result.Unmarshal(data)
	if err != nil {
		return result.Result{}, hint.With(err, again)
	}
	was, now := stored.Provenance, c.provenance
	if was.ScenarioSet != now.ScenarioSet || was.BaselineTree != now.BaselineTree || was.SubjectTree != now.SubjectTree {
		return result.Result{}, hint.With(fmt.Errorf("the scenarios or the baseline have changed since eval %s", stored.ID), again)
	}
	return c.restore(data)
}
