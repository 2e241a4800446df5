package verdicts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// bareScript is the least that any gate must do. It leaves its checkouts behind.
const bareScript = `git fetch --quiet "$URL" "$REF"
cd "$(mktemp -d)"
export GIT_DIR="$OLDPWD/.git"
for side in FETCH_HEAD origin/main; do
	GIT_INDEX_FILE="$PWD/$PORT.index" git --work-tree=. read-tree "$side"
	GIT_INDEX_FILE="$PWD/$PORT.index" git --work-tree=. checkout-index --all --prefix="$PORT/"
	(cd "$PORT" && exec "$SERVICE") &
	until curl --silent --noproxy '*' "http://127.0.0.1:$PORT/health"; do :; done
	kill $!
	PORT=$NEXT_PORT
done
git push --quiet --force "$URL" "$(git commit-tree -m record "$(git mktree </dev/null)"):refs/heads/records"`

// BenchmarkGoalWholeRun compares ci on 5,000 files with bareScript. Each has a clone that holds the base.
// The goal is for the same work, without the checks that the script has nothing like.
func BenchmarkGoalWholeRun(b *testing.B) {
	need.Slow(b)
	const fewerChecks = world.NoCoverage + world.NoExploration
	for _, c := range []struct{ name, settings, verdict string }{
		{"same-work", fewerChecks + "eval.runs_per_scenario = 1\n", "REVIEW shadow_mode_cap"},
		{"defaults", "", "REVIEW change_not_run"},
	} {
		b.Run(c.name, func(b *testing.B) {
			tree := world.Project(1, world.ShadowPolicy).With(manyFiles(5000, ""))
			tree[world.ConfigPath] = strings.Replace(tree[world.ConfigPath], fewerChecks, c.settings, 1)
			compareWithBareScript(b, world.NewWorld(b, tree), c.verdict)
		})
	}
}

func compareWithBareScript(b *testing.B, w *world.World, verdict string) {
	const runs = 10
	w.Open(w.Harmless()).CI().WantExit(1)
	var gate, script float64
	for b.Loop() {
		for range runs {
			judged, fetched := w.Open(w.Harmless()), w.Open(w.Harmless())
			gate += timed(func() { judged.CI().Want(verdict) })
			settings := fmt.Sprintf("export URL=%s REF=refs/pull/%d/head SERVICE=%s PORT=%s NEXT_PORT=%s\n",
				w.PushURL(), fetched.Number, world.ServicePath(), world.FreePort(), world.FreePort())
			script += timed(func() { e2e.Shell(w, settings+bareScript).WantExit(0) })
		}
	}
	b.ReportMetric(gate/script, "x-script")
	b.ReportMetric(gate/float64(runs*b.N), "s/run")
}
