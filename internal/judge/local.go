package judge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// latestPath is the file that holds the id of a commit's latest eval.
func (c *Case) latestPath() string { return c.StateDir("evals", "latest", c.Service.Name, c.Head) }

// Keep stores an eval in the clone's git folder, as the latest for its commit.
func (c *Case) Keep(outcome eval.Outcome) error {
	id := outcome.Result.ID
	data, err := outcome.Result.Marshal()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(c.latestPath()), 0o750)
	}
	if err == nil && outcome.Sealed != nil {
		err = os.WriteFile(c.StateDir("evals", id+".age"), outcome.Sealed, 0o600)
	}
	if err == nil {
		err = os.WriteFile(c.StateDir("evals", id+".json"), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("keep the eval: %w", err)
	}
	return os.WriteFile(c.latestPath(), []byte(id), 0o600)
}

// DecideKept judges the result that Keep stored, as a dry run.
func (c *Case) DecideKept(ctx context.Context) report.Verdict {
	h := &hearing{Case: c, Procedure: Procedure{DryRun: true}}
	verdict := h.decideKept(ctx).Verdict
	verdict.DryRun = true
	return verdict
}

func (h *hearing) decideKept(ctx context.Context) Ruling {
	switch {
	case h.spared:
		return Ruling{Verdict: h.notAffected()}
	case h.obstacle != nil:
		h.outcome = h.notRun(*h.obstacle, h.stumble)
		return h.unrecorded(ctx, standing{})
	}
	var err error
	if h.outcome.Result, err = h.kept(); err != nil {
		h.outcome = h.notRun(decide.Gap{Code: decide.EvalIncomplete, Cause: "there is no eval to decide on", Next: hint.Of(err)}, err)
		return h.unrecorded(ctx, standing{failure: err})
	}
	return h.rehearse(ctx)
}

func (c *Case) kept() (result.Result, error) {
	again := "run " + c.reproduce()
	data, err := os.ReadFile(c.latestPath())
	if err == nil {
		data, err = os.ReadFile(c.StateDir("evals", string(data)+".json"))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("this clone has no eval of %s", report.Short(c.Head))
	}
	if err != nil {
		return result.Result{}, hint.With(err, again)
	}
	stored, err := result.Unmarshal(data)
	if err != nil {
		return result.Result{}, hint.With(err, again)
	}
	if was, now := stored.Provenance, c.provenance; was.ScenarioSet != now.ScenarioSet || was.BaselineTree != now.BaselineTree || was.SubjectTree != now.SubjectTree {
		return result.Result{}, hint.With(fmt.Errorf("the scenarios or the baseline have changed since eval %s", stored.ID), again)
	}
	return c.restore(data)
}

var (
	pullHead = regexp.MustCompile(`^(?:refs/)?pull/(\d{1,9})/head$`)
	fullID   = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
)

// LocalChange returns a revision, or pull/N/head, as a change to the control ref.
func (j *Judge) LocalChange(ctx context.Context, ref string) (Change, error) {
	change := Change{Name: ref, Base: j.Branch, BaseTip: j.Commit}
	var err error
	if m := pullHead.FindStringSubmatch(ref); m != nil {
		change.PR, _ = strconv.Atoi(m[1])
		change.FromFork = true // git cannot tell that it is not
		change.Head, err = j.remoteCommit(ctx, PullRef(change.PR))
	} else if change.Head, err = j.Repo.Resolve(ctx, ref); errors.Is(err, gitrepo.ErrUnknownRevision) {
		branch, _ := originBranch(ref)
		if change.Head, err = ref, nil; !fullID.MatchString(ref) {
			change.Head, err = j.remoteCommit(ctx, BranchRef(branch))
		}
	}
	if err == nil {
		err = j.Fetch(ctx, change.Head, change.BaseTip)
	}
	if err != nil {
		return change, hint.With(fmt.Errorf("find the commit %s: %w", ref, err), "name a revision of this clone, a branch of origin, or pull/N/head")
	}
	return change, nil
}

func (w *Workspace) remoteCommit(ctx context.Context, ref string) (string, error) {
	listed, err := w.ListOrigin(ctx, ref)
	if commit, ok := listed.Commits[ref]; ok || err != nil {
		return commit, err
	}
	return "", fmt.Errorf("neither this clone nor %s has it", Origin)
}
