package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/record/history"
)

func TestABacktestsLogGetsTheStagesOfASlowChange(t *testing.T) {
	step := func(commit, subject string) (s history.Step) {
		s.Commit, s.Subject = commit, subject
		return s
	}
	var log strings.Builder
	now := time.Now()
	p := &backtestProgress{out: &console{stderr: &log}, service: "api", now: func() time.Time { return now }}
	p.change(0, 2, step(strings.Repeat("a", 40), "Slow"))
	p.stage("building")
	now = now.Add(slowChange)
	p.stage("running unit")
	p.change(1, 2, step(strings.Repeat("b", 40), "Quick"))
	p.stage("building")
	want := "sigil-ci: 1/2 api aaaaaaa Slow\nsigil-ci: 1/2 api aaaaaaa (running unit)\nsigil-ci: 2/2 api bbbbbbb Quick\n"
	if log.String() != want {
		t.Errorf("got %q, want %q", log.String(), want)
	}
}
