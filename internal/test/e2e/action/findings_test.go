package action

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestFindingsLeadToTheHeadsLinesWhenTheMergeResultIsJudged(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const (
		file, escaped = "src/café [1].sql", "src/caf%C3%A9%20%5B1%5D.sql"
		tables        = "[eval]\nsubject = 'merge'\n[[checks]]\nname = 'scan'\nformat = 'sarif'\ncommand = 'cat scan.json'\n"
		scan          = `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scan"}}, "results": [%s]}]}`
		found         = `{"ruleId": "drop", "level": "error", "message": {"text": "@victim <b>\n::notice::x"}, "locations": [
			{"physicalLocation": {"artifactLocation": {"uri": "` + escaped + `"}, "region": {"startLine": 7, "endLine": 8}}}]}`
	)
	tree := world.Project(1, world.ShadowPolicy+tables).With(world.Files{file: "a\nb\nc\nd\n", "scan.json": fmt.Sprintf(scan, "")})
	tree[world.ConfigPath] = strings.Replace(tree[world.ConfigPath], world.NoCoverage, "coverage.ignore = ['scan.json']\n", 1)
	w := world.NewWorld(t, tree)
	p := w.Open(world.Files{file: "a\nb\nc\nd\ndrop\ntable\n", "scan.json": fmt.Sprintf(scan, found)})
	w.Land(world.Files{file: "x\ny\na\nb\nc\nd\n"})

	s := w.Step("pull_request", p.Event("opened"), world.Files{"INPUT_COMMENT": "true"})
	s.WantExit(1, "::warning endLine=6,file="+file+",line=5,title=scan_finding", "::warning file="+file+",line=1,title=change_not_run")
	p.WantStatus("failure", "sigil: REVIEW — 1/1 passed; scan finding, change not run")
	link := "/" + w.Repo + "/blob/" + p.Head + "/" + escaped
	for _, page := range []string{p.GateComments()[0].Body, s.Summary, w.LedgerText()} {
		for _, want := range []string{"[`" + file + ":7-8`](http", link + "#L5-L6) `drop: @victim <b>", link + ")\n", "merge result"} {
			if !strings.Contains(page, want) {
				t.Errorf("want %q in\n%s", want, page)
			}
		}
	}
	if strings.Contains(s.Stdout+s.Stderr, "\n::notice::") {
		t.Errorf("the scanner's message is a command in %s", s.Outcome)
	}
}
