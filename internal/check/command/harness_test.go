package command_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/command"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// runner is a test runner. Each line of tests/* is a name and a shell condition, or "skip", and gets a case in out/report.xml.
const runner = `mkdir -p out
echo "$PWD" >> "$RUNS"
status=0
for file in tests/*; do
	while read -r name condition; do
		printf '<testcase classname="%s" name="%s">' "$(basename "$file")" "$name"
		if [ "$condition" = skip ]; then printf '<skipped/>'
		elif ! eval "$condition"; then printf '<failure message="%s"/>' "it says $(cat code)"; status=1; fi
		echo '</testcase>'
	done < "$file"
done > out/cases
{ echo '<testsuite>'; cat out/cases; echo '</testsuite>'; } > out/report.xml
exit $status
`

const junit = "format = 'junit'\nreport = 'out/*.xml'\ncommand = 'RUNS=@RUNS@ sh run.sh'\n"

var project = world.Files{"run.sh": runner, "code": "good", "tests/a": "good grep -q good code\nother true\n"}

// gate judges changes to one baseline, with one check and no sandbox.
type gate struct {
	*world.World
	config *config.Config
	// runs is the file to which each run adds a line.
	runs, cache string
	gated       bool
}

func newGate(t *testing.T, files world.Files, entry string) *gate {
	t.Helper()
	g := &gate{World: world.NewWorld(t, files), runs: t.TempDir() + "/runs", cache: t.TempDir(), gated: true}
	const head = "default_service = 'api'\n[deploy]\nbackend = 'none'\nisolation = 'none'\n" +
		"build = 'test ! -e build.sh || . ./build.sh'\nbuild_env.TOKEN = { from = 'TOKEN' }\n[[checks]]\nname = 'unit'\n"
	g.config = world.Must(config.Parse([]byte(head + strings.ReplaceAll(entry, "@RUNS@", g.runs))))
	return g
}

func (g *gate) judge(edits world.Files) eval.Outcome {
	g.T.Helper()
	ctx, baseline := g.T.Context(), g.Tip("main")
	head := g.Draft("author", baseline, "", edits)
	repo, service := world.Must(gitrepo.Open(ctx, g.Desk)), world.Must(g.config.Service("api"))
	p := result.Provenance{SubjectTree: world.Must(repo.TreeOf(ctx, head)), BaselineTree: world.Must(repo.TreeOf(ctx, baseline))}
	host := eval.Host{CacheDir: g.cache, Progress: func(string) {}, LookupEnv: func(string) (string, bool) { return "dummy-secret", true }}
	return eval.Run(ctx, host, eval.Request{
		Config: g.config, Service: service, Checks: command.For(check.Rules{Config: g.config, Service: service}),
		Given: check.Given{Trees: change.TreesOf(repo, p.SubjectTree, p.BaselineTree)}, Blank: result.Result{Provenance: p},
		Export: change.Checkout{Clone: &control.Clone{Repo: repo}}.Write, BaselineGated: g.gated, Now: time.Now,
	})
}

// countRuns returns how often the command has run since the last call.
func (g *gate) countRuns() int {
	defer os.Remove(g.runs)
	return strings.Count(world.ReadFile(g.runs), "\n")
}

// outline spells the findings, the failures that are held against nobody, and the gaps.
func outline(r result.Result) string {
	var lines []string
	for _, f := range r.Checks[0].Findings {
		lines = append(lines, fmt.Sprintf("%s: %s", f.Code, f.Located()))
	}
	for _, test := range r.Tests {
		if test.Outcome == "flaky" || test.Outcome == "already_failing" {
			lines = append(lines, fmt.Sprintf("%s: %s", test.Outcome, test.ID))
		}
	}
	for _, gap := range r.Gaps {
		lines = append(lines, fmt.Sprintf("%s: %s", gap.Code, gap.Cause))
	}
	return strings.Join(lines, "\n")
}

// want matches each line of the outline with a pattern.
func want(t *testing.T, r result.Result, patterns ...string) {
	t.Helper()
	whole := "^$"
	if len(patterns) > 0 {
		whole = "^" + strings.Join(patterns, ".*\n") + ".*$"
	}
	if got := outline(r); !regexp.MustCompile(whole).MatchString(got) {
		t.Errorf("got\n%s\nwant\n%s\noutput: %s", got, strings.Join(patterns, "\n"), r.Output)
	}
}
