package coverage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/sought"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

type files = world.Files

const (
	library  = "[deploy]\nbackend = 'none'\n"
	tested   = library + "[[checks]]\nname = 'unit'\ncommand = 'true'\ntests = ['tests/**']\n"
	reported = tested + "coverage = 'out.info'\n"
)

// bench runs the check on changes in a real repository. Nothing is built: a line that ends in a comment of "RAN" or
// "UNRUN" is in the team's report as such, and a file that has none is not.
type bench struct {
	*world.World
	repo *gitrepo.Repo
	// replies are what a visible scenario got on both sides. With none there is no scenario.
	replies []string
}

func newBench(t *testing.T) *bench {
	w := world.NewWorld(t, files{"README.md": ""})
	return &bench{World: w, repo: world.Must(gitrepo.Open(t.Context(), w.Desk))}
}

func checkUnder(settings string) Check {
	c := world.Must(config.Parse([]byte("default_service = 'api'\n" + settings)))
	return For(check.Rules{Config: c, Service: world.Must(c.Service("api"))})
}

func (b *bench) evalOf(base, edits files) *check.Eval {
	baseline := b.Draft("author", "", "", base)
	trees := change.TreesOf(b.repo, b.Draft("author", baseline, "", edits), baseline)
	return &check.Eval{Given: check.Given{Trees: trees, Set: &scenario.Set{Visible: make([]scenario.File, len(b.replies))}}}
}

func (b *bench) run(settings string, base, edits files) (*check.Eval, []decide.Finding) {
	b.T.Helper()
	e := b.evalOf(base, edits)
	run, err := checkUnder(settings).Prepare(b.T.Context(), e)
	if err != nil {
		b.T.Fatal(err)
	}
	b.record(e.Measures.Baseline, base)
	b.record(e.Measures.PR, base.With(edits))
	findings, err := run(b.T.Context())
	if err != nil {
		b.T.Fatal(err)
	}
	return e, findings
}

func (b *bench) record(m *check.Measure, tree files) {
	if m == nil {
		return
	}
	for path, content := range tree {
		for i, line := range strings.Split(content, "\n") {
			if ran := strings.HasSuffix(line, " RAN"); ran || strings.HasSuffix(line, " UNRUN") {
				m.Reported.Add(profile.Profile{path: {Loaded: ran, Lines: map[int]bool{i + 1: ran}}})
			}
		}
	}
	for text := range m.Texts {
		search := sought.For([]string{text})
		for _, reply := range b.replies {
			search.Read([]byte(reply))
		}
		m.Texts[text] = len(search.Found()) > 0
	}
}

func describe(findings []decide.Finding) string {
	var all []string
	for _, f := range findings {
		place := f.File
		if f.Line > 0 {
			place += strings.TrimSuffix(fmt.Sprintf(":%d-%d", f.Line, f.EndLine), "-0")
		}
		all = append(all, place+" "+f.Message)
	}
	return strings.Join(all, "; ")
}
