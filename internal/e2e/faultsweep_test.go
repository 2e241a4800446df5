package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/harden"
	"github.com/sigil-ci/sigil-ci/internal/testkit/need"
)

// mishap runs the gate on a pull request with something going wrong at a step, and reports whether the run got that far.
type mishap func(p *pull, step int) (_ outcome, struck bool)

func spoilCall(way string) mishap {
	return func(p *pull, step int) (outcome, bool) {
		p.faultAt(way, step*map[bool]int{true: 3, false: 1}[way == harden.Outage]) // one git command takes three requests
		defer p.clearFaults()
		o := p.ci()
		var faults []struct{ Fired int }
		p.api("maintainer", "GET", "/__twin/faults", "", &faults)
		return o, faults[0].Fired > 0
	}
}

// failGit puts a git on the path that fails once. A push fails after it has been made.
func failGit(p *pull, step int) (outcome, bool) {
	dir := p.t.TempDir()
	writeFiles(p.t, dir, files{"git": fmt.Sprintf(`#!/bin/sh
set -C; n=0
until true >"%[1]s/$n"; do n=$((n + 1)); done 2>/dev/null
[ $n = %[2]d ] || exec %[3]q "$@"
[ "$1" != push ] || %[3]q "$@" >/dev/null
echo "fatal: this git fails" >&2; exit 128`, dir, step, must(exec.LookPath("git")))})
	p.env["PATH"] = dir + ":" + os.Getenv("PATH")
	defer delete(p.env, "PATH")
	o := p.ci()
	_, err := os.Stat(filepath.Join(dir, fmt.Sprint(step)))
	return o, err == nil
}

// killAtStage kills the gate during each stage of the eval, and then at each API call and at its push.
func killAtStage(p *pull, step int) (outcome, bool) {
	stages := []string{"(building)", "(waiting for both)", "(running)"}
	if step < len(stages) {
		run := p.start("ci", p.name())
		run.await(stages[step])
		_ = run.Process.Kill() // it may have ended
		return run.wait(), true
	}
	var calls atomic.Int64
	started := make(chan *running, 1)
	hook := func(r *http.Request) {
		if (!strings.Contains(r.URL.Path, ".git/") || strings.HasSuffix(r.URL.Path, "receive-pack")) && int(calls.Add(1)) == step-len(stages)+1 {
			_ = (<-started).Process.Kill()
		}
	}
	p.before.Store(&hook)
	defer p.before.Store(nil)
	run := p.start("ci", p.name())
	started <- run
	o := run.wait()
	return o, o.exit < 0
}

func TestFaultSweep(t *testing.T) {
	t.Parallel()
	mishaps := map[string]mishap{"git": failGit, "kill": killAtStage}
	for _, way := range []string{"error", "delay", "timeout", "drop", "cut", "lost_reply", "rate_limit", "secondary_rate_limit", "graphql_error", harden.Outage} {
		mishaps[way] = spoilCall(way)
	}
	// The lanes spend much of their time waiting to retry, so all run at once.
	var lanes sync.WaitGroup
	var runs atomic.Int64
	// CI has time for every fourth step. The lanes start on different ones, so each API call is still spoiled in two or three ways.
	stride := map[bool]int{true: 1, false: 4}[need.Full()]
	for i, name := range slices.Sorted(maps.Keys(mishaps)) {
		for _, verdict := range []string{"ALLOW", "BLOCK"} {
			lanes.Go(func() {
				t.Run(verdict+"/"+name, func(t *testing.T) { runs.Add(int64(sweepSteps(t, verdict, mishaps[name], i%stride, stride))) })
			})
		}
	}
	lanes.Wait()
	t.Logf("%d runs were disturbed", runs.Load())
}

func sweepSteps(t *testing.T, verdict string, strike mishap, first, stride int) (disturbed int) {
	w := trustedWorld(t, "[eval]\nruns_per_scenario = 1\n"+mergingTables+"comment = true\n")
	for step := first; ; step, disturbed = step+stride, disturbed+1 {
		change := w.harmless()
		if verdict == "BLOCK" {
			change = change.with(breaking("r1"))
		}
		p := w.open(change)
		o, struck := strike(p, step)
		if !struck && step < 4 {
			t.Fatalf("the run had only %d steps: %s", step, o)
		} else if !struck {
			if wrong := p.shortOf(verdict); wrong != "" {
				t.Fatalf("undisturbed, %s: %s", wrong, o)
			}
			w.run("ledger", "verify").wantExit(0)
			return disturbed
		}
		green := slices.IndexFunc(p.statuses(p.head), func(s status) bool { return s.State == "success" })
		if verdict == "BLOCK" && (green >= 0 || o.exit == 0) || p.merged() && green < 0 {
			t.Fatalf("step %d: it is wrongly green or merged: %s", step, o)
		}
		if green >= 0 && !strings.Contains(w.git(w.desk, "grep", "-h", evalOf(p.statuses(p.head)[green]), w.tip(ledgerBranch), "--", "*.jsonl"), `"verdict":"ALLOW"`) {
			t.Fatalf("step %d: it is green, and the ledger has no such ALLOW: %s", step, o)
		}
		if o.exit < 0 && p.merged() && len(p.gateComments()) == 0 {
			t.Errorf("step %d: it was merged with nothing said", step)
		}
		if p.shortOf(verdict) != "" {
			w.pass(longerThanAnyRun)
			swept := w.run("sweep").wantExit(0)
			if wrong := p.shortOf(verdict); wrong != "" {
				t.Errorf("step %d: after a sweep, %s\n%s\n%s", step, wrong, o, swept)
			}
		}
		if !p.merged() {
			w.api("author", "PATCH", p.path(""), `{"state": "closed"}`, nil)
		}
	}
}

// shortOf says what keeps a pull request from its right end state, if anything does.
func (p *pull) shortOf(verdict string) string {
	shown, comments := p.status(p.head, "sigil/api"), p.gateComments()
	switch {
	case !strings.HasPrefix(shown.Description, "sigil: "+verdict):
		return fmt.Sprintf("the status is %+v", shown)
	case p.merged() != (verdict == "ALLOW"):
		return "it is not merged"
	case len(comments) > 1, len(comments) == 0 && verdict == "BLOCK", len(comments) == 1 && !strings.Contains(comments[0].Body, "sigil: "+verdict):
		return fmt.Sprintf("the comments are %+v", comments)
	}
	return ""
}
