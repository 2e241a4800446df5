package hardening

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

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// mishap runs the gate on a pull request with something going wrong at a step, and reports whether the run got that far.
type mishap func(p *world.Pull, step int) (_ world.Outcome, struck bool)

func spoilCall(way string) mishap {
	return func(p *world.Pull, step int) (world.Outcome, bool) {
		if way == harden.Outage {
			step *= 3 // one git command takes three requests
		}
		faultAt(p.World, way, step)
		o := p.CI()
		return o, p.ClearFaults() > 0
	}
}

// failGit puts a git on the path that fails once. A push fails after it has been made.
func failGit(p *world.Pull, step int) (world.Outcome, bool) {
	dir := p.T.TempDir()
	world.WriteFiles(p.T, dir, world.Files{"git": fmt.Sprintf(`#!/bin/sh
set -C; n=0
until true >"%[1]s/$n"; do n=$((n + 1)); done 2>/dev/null
[ $n = %[2]d ] || exec %[3]q "$@"
[ "$1" != push ] || %[3]q "$@" >/dev/null
echo "fatal: this git fails" >&2; exit 128`, dir, step, world.Must(exec.LookPath("git")))})
	p.Env["PATH"] = dir + ":" + os.Getenv("PATH")
	defer delete(p.Env, "PATH")
	o := p.CI()
	_, err := os.Stat(filepath.Join(dir, fmt.Sprint(step)))
	return o, err == nil
}

// killAtStage kills the gate during each stage of the eval, and then at each API call and at its push.
func killAtStage(p *world.Pull, step int) (world.Outcome, bool) {
	stages := []string{"(building)", "(waiting for both)", "(running)"}
	if step < len(stages) {
		run := e2e.Start(p.World, "ci", p.Name())
		run.Await(stages[step])
		_ = run.Process.Kill() // it may have ended
		return run.Finish(), true
	}
	var calls atomic.Int64
	started := make(chan *e2e.Running, 1)
	hook := func(r *http.Request) {
		if (!strings.Contains(r.URL.Path, ".git/") || strings.HasSuffix(r.URL.Path, "receive-pack")) &&
			int(calls.Add(1)) == step-len(stages)+1 {
			_ = (<-started).Process.Kill()
		}
	}
	p.Before.Store(&hook)
	defer p.Before.Store(nil)
	run := e2e.Start(p.World, "ci", p.Name())
	started <- run
	o := run.Finish()
	return o, o.Exit < 0
}

func TestFaultSweep(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	mishaps := map[string]mishap{"git": failGit, "kill": killAtStage}
	for _, way := range []string{
		"error", "delay", "timeout", "drop", "cut", "lost_reply", "rate_limit", "secondary_rate_limit", "graphql_error", harden.Outage,
	} {
		mishaps[way] = spoilCall(way)
	}
	// The lanes spend much of their time waiting to retry, so all run at once.
	var lanes sync.WaitGroup
	var runs atomic.Int64
	// CI has time for every fourth step. The lanes start on different ones, so each API call is still spoiled in two or three ways.
	stride := 4
	if need.Full() {
		stride = 1
	}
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
	w := world.TrustedWorld(t, "[eval]\nruns_per_scenario = 1\n"+world.MergingTables+"comment = true\n")
	for step := first; ; step, disturbed = step+stride, disturbed+1 {
		change := w.Harmless()
		if verdict == "BLOCK" {
			change = change.With(world.Breaking("r1"))
		}
		p := w.Open(change)
		o, struck := strike(p, step)
		if !struck && step < 4 {
			t.Fatalf("the run had only %d steps: %s", step, o)
		} else if !struck {
			if wrong := shortOf(p, verdict); wrong != "" {
				t.Fatalf("undisturbed, %s: %s", wrong, o)
			}
			w.Run("ledger", "verify").WantExit(0)
			return disturbed
		}
		green := slices.IndexFunc(p.Statuses(p.Head), func(s world.Status) bool { return s.State == "success" })
		if verdict == "BLOCK" && (green >= 0 || o.Exit == 0) || p.Merged() && green < 0 {
			t.Fatalf("step %d: it is wrongly green or merged: %s", step, o)
		}
		if green >= 0 && !strings.Contains(w.Git(w.Desk, "grep", "-h", evalOf(p.Statuses(p.Head)[green]),
			w.Tip(world.LedgerBranch), "--", "*.jsonl"), `"verdict":"ALLOW"`) {
			t.Fatalf("step %d: it is green, and the ledger has no such ALLOW: %s", step, o)
		}
		if o.Exit < 0 && p.Merged() && len(p.GateComments()) == 0 {
			t.Errorf("step %d: it was merged with nothing said", step)
		}
		if shortOf(p, verdict) != "" {
			w.Pass(longerThanAnyRun)
			swept := w.Run("sweep").WantExit(0)
			if wrong := shortOf(p, verdict); wrong != "" {
				t.Errorf("step %d: after a sweep, %s\n%s\n%s", step, wrong, o, swept)
			}
		}
		if !p.Merged() {
			p.Close()
		}
	}
}

// shortOf says what keeps a pull request from its right end state, if anything does.
func shortOf(p *world.Pull, verdict string) string {
	shown, comments := p.Status(p.Head, "sigil/api"), p.GateComments()
	switch {
	case !strings.HasPrefix(shown.Description, "sigil: "+verdict):
		return fmt.Sprintf("the status is %+v", shown)
	case p.Merged() != (verdict == "ALLOW"):
		return "it is not merged"
	case len(comments) > 1, len(comments) == 0 && verdict == "BLOCK", len(comments) == 1 &&
		!strings.Contains(comments[0].Body, "sigil: "+verdict):
		return fmt.Sprintf("the comments are %+v", comments)
	}
	return ""
}

// faultAt spoils the gate's API call that follows skip others. An outage refuses all its requests from there on, git's too.
func faultAt(w *world.World, way string, skip int) {
	fault := fmt.Sprintf(`"kind": %q, "git": false, "count": 1`, way)
	switch way {
	case harden.Outage:
		fault = `"kind": "error", "status": 403`
	case "delay":
		fault += `, "delay_ms": 300`
	}
	w.Fault(fmt.Sprintf(`"actor": %q, "skip": %d, %s`, world.ActionsBot, skip, fault))
}
