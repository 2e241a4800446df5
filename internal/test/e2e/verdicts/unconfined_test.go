//go:build linux

package verdicts

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestOnlyOwnCodeRunsWithoutASandbox(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	trace := filepath.Join(t.TempDir(), "ran")
	config := world.DeployConfig(fmt.Sprintf("isolation = 'sandbox'\nbuild = ': >%s'", trace)) + world.ShadowPolicy
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{world.ConfigPath: config}))
	w.Land(w.Harmless())
	p := w.Open(w.Harmless())
	pull := fmt.Sprintf("pull/%d/head", p.Number)
	w.Clone, w.Env["PATH"] = w.FreshClone(), e2e.PathWithOnly(t, "git", "sh")
	refused := func(exit int, args ...string) {
		t.Helper()
		outcome := w.Run(args...)
		if os.Remove(trace) == nil {
			t.Errorf("%v ran the code", args)
			return
		}
		outcome.WantExit(exit, "there is no sandbox", "--no-sandbox")
	}
	runs := func(args ...string) world.Outcome {
		t.Helper()
		outcome := w.Run(args...).WantExit(0)
		if err := os.Remove(trace); err != nil {
			t.Errorf("%v ran nothing: %s", args, outcome)
		}
		return outcome
	}

	for _, ref := range []string{pull, p.Head, p.Branch, "origin/" + p.Branch} {
		refused(2, "eval", ref)
	}
	refused(3, "backtest", "--last", "1")
	w.Git(w.Clone, "fetch", w.PushURL(), pull+":theirs")
	w.Git(w.Clone, "switch", "theirs")
	for _, ref := range []string{"HEAD", "theirs", p.Head} {
		refused(2, "eval", ref)
	}
	refused(2, "eval", "HEAD", "--control-ref", "HEAD")
	w.Git(w.Clone, "commit", "--allow-empty", "-m", "On top of theirs")
	refused(2, "eval", "HEAD")
	w.Git(w.Clone, "reset", "--hard", "HEAD~")
	w.Git(w.Clone, "commit", "--amend", "-m", "Theirs, reworded")
	refused(2, "eval", "HEAD")

	id := runs("eval", pull, "--no-sandbox", "--format", "json").WantExit(0, "ran without a sandbox").Docs()[0].EvalID
	refused(2, "replay", id)
	runs("replay", id, "--no-sandbox")
	runs("backtest", "--last", "1", "--no-sandbox")

	w.Git(w.Clone, "switch", "-c", "mine", "origin/main")
	world.WriteFiles(t, w.Clone, world.Files{"mine.txt": "the user's own"})
	runs("scenario", "run").WantExit(0, "ran without a sandbox")
	w.Git(w.Clone, "add", "mine.txt")
	w.Git(w.Clone, "commit", "-m", "Mine")
	runs("eval", "HEAD").WantExit(0, "ran without a sandbox")
	runs("eval", "HEAD", "--control-ref", "HEAD")
	w.Env["GITHUB_ACTIONS"] = "true"
	refused(2, "eval", "HEAD")
}
