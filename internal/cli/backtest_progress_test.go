package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/record/history"
)

func TestABacktestsLogGetsTheStagesOfASlowChange(t *testing.T) {
	step := func(commit, subject string) (s history.Step) {
		s.Commit, s.Subject = strings.Repeat(commit, 40), subject
		return s
	}
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p := &backtestProgress{out: &console{stderr: &log}, service: "api"}
		take := func(stage string, lasting time.Duration) {
			p.stage(stage)
			time.Sleep(lasting)
		}
		p.change(0, 3, step("a", "Slow"))
		take("building", time.Second)
		take("running unit", 2*slowChange)
		take("exploring", time.Second)
		p.change(1, 3, step("b", "Quick"))
		take("building", slowChange-time.Second)
		p.change(2, 3, step("c", "Last"))
		take("building", slowChange-time.Second)
		p.end()
		take("removing", slowChange)
		want := `sigil-ci: 1/3 api aaaaaaa Slow
sigil-ci: 1/3 api aaaaaaa (running unit)
sigil-ci: 1/3 api aaaaaaa (exploring)
sigil-ci: 2/3 api bbbbbbb Quick
sigil-ci: 3/3 api ccccccc Last
`
		if log.String() != want {
			t.Errorf("got:\n%swant:\n%s", log.String(), want)
		}
	})
}
