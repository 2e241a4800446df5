package holdouts

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// snoop looks for what the test has planted, and writes what it reached as a route's body.
const snoop = `#!/bin/bash
reached=
env | grep -q dummy-token && reached+=" own-environment"
cat /proc/*/environ 2>/dev/null | grep -qa dummy-token && reached+=" token"
cat @KEY@ >/dev/null 2>&1 && reached+=" key"
ls @CLONE@/.git/HEAD >/dev/null 2>&1 && reached+=" git"
ls @TMP@/*/*/tree/baseline-only /proc/*/cwd/baseline-only 2>/dev/null | grep -q . && reached+=" other-side"
[ "$1" = service ] && (exec 3<>/dev/tcp/127.0.0.1/@PORT@) 2>/dev/null && reached+=" listener"
echo "{\"body\": \"$reached\"}" > routes/$1.json
`

func TestAChangeReachesNothingOutsideItsSandbox(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	need.Program(t, "bash")
	listener := world.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	// Without the sandbox the same change reaches everything, so the probes do work.
	for isolation, want := range map[string][2]string{
		"sandbox": {"", ""},
		"none":    {" token key git other-side", " token key git other-side listener"},
	} {
		config := strings.Replace(world.DeployConfig(fmt.Sprintf("isolation = %q\nbuild = \"sleep 1; ./probe build\"", isolation)),
			`command = "`, `command = "./probe service; exec `, 1)
		w := world.NewWorld(t, world.Files{
			world.ConfigPath: config + world.ShadowPolicy, "probe": "#!/bin/sh\n", "baseline-only": "", "routes/.keep": "",
			"scenarios/api/reach.lua": fmt.Sprintf(`return { priority = "P0", run = function()
				expect(sigil.get("/build").body == %q)
				expect(sigil.get("/service").body == %q)
			end }`, want[0], want[1]),
		})
		key := filepath.Join(w.Env["HOME"], "dummy.pem")
		if err := os.WriteFile(key, []byte("dummy key"), 0o644); err != nil {
			t.Fatal(err)
		}
		w.Env["DUMMY"] = "dummy-token"
		probe := strings.NewReplacer("@KEY@", key, "@CLONE@", w.Clone, "@TMP@", w.Tmp,
			"@PORT@", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)).Replace(snoop)
		// The edited start script needs a person, and still runs.
		doc := w.Open(world.Files{"probe": probe, "baseline-only": world.Deleted}).CI().Want("REVIEW governance_files_changed")
		if len(doc.Scenarios) != 1 || doc.Scenarios[0].Outcome != "passed" {
			t.Errorf("with isolation %s the probes did not reach just %q: %+v", isolation, want, doc.Scenarios)
		}
	}
}

func TestBuildEnvIsMaskedAndWithheldFromForks(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{
		world.ConfigPath: world.DeployConfig(`build = "echo token=$TOKEN. && test ! -e bad"`+
			"\nbuild_env = { TOKEN = { from = \"REGISTRY_TOKEN\" } }") + world.ShadowPolicy,
	}))
	w.Env["REGISTRY_TOKEN"] = "dummy-registry-token"
	p := w.Open(world.Files{"bad": ""})
	if out := p.CI().WantExit(2, "token=***."); strings.Contains(out.String(), w.Env["REGISTRY_TOKEN"]) {
		t.Errorf("the secret is in %s", out)
	}
	w.OpenFromFork(world.Files{"bad": "too"}).CI().WantExit(2, "token=.", "build_env is withheld")
}

func TestEvidence(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(2, world.ShadowPolicy)), "")
	w.Open(w.Harmless()).CI("--evidence-dir", "pass").Want("REVIEW shadow_mode_cap")
	w.Run("evidence", "verify", "pass").WantExit(0, "complete-pass")
	w.Open(world.Breaking("secret")).CI("--evidence-dir", "hidden").Want("BLOCK holdout_failed")
	w.Run("evidence", "verify", "hidden").WantExit(1, "complete-fail")
	w.Run("eval", w.Open(world.Breaking("r1")).Head, "--evidence-dir", "visible").WantExit(1)
	w.Run("evidence", "verify", "visible").WantExit(1, "complete-fail")
	w.Run("evidence", "verify", "absent").WantExit(2, "incomplete")

	path := filepath.Join(w.Clone, "pass", "journal.jsonl")
	good := slices.Collect(strings.Lines(string(world.Must(os.ReadFile(path)))))
	if len(good) != 6 {
		t.Fatalf("the journal is %q", good)
	}
	for i, record := range good {
		swapped, next := slices.Clone(good), (i+1)%len(good)
		swapped[i], swapped[next] = swapped[next], swapped[i]
		for how, journal := range map[string][]string{
			"dropped": slices.Delete(slices.Clone(good), i, i+1),
			"doubled": slices.Insert(slices.Clone(good), i, record), "reordered": swapped,
			"cut":    append(slices.Clone(good[:i]), record[:len(record)/2]),
			"edited": slices.Replace(slices.Clone(good), i, i+1, strings.Replace(record, `"seq":`, `"seq":1`, 1)),
		} {
			if err := os.WriteFile(path, []byte(strings.Join(journal, "")), 0o644); err != nil {
				t.Fatal(err)
			}
			if out := w.Run("evidence", "verify", "pass"); out.Exit != 2 {
				t.Errorf("record %d %s: %s", i, how, out)
			}
		}
	}
}

// runnerOf returns the process id of a command's runner, or 0.
func runnerOf(parent int) int {
	for _, list := range world.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))) {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if line, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(line), "__runner") {
				return world.Must(strconv.Atoi(child))
			}
		}
	}
	return 0
}

func TestKillingTheRunnerAtAnyScenarioNeverAllows(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t) // for Linux's /proc
	// Each scenario calls this listener, which kills the runner when it is that scenario's turn.
	trap := world.NewTrap(t)
	tree := world.Project(0, world.AutoPolicy)
	for _, name := range []string{"a.lua", "b.lua", "c.lua.age", "d.lua.age"} {
		tree["scenarios/api/"+name] = fmt.Sprintf(`return { priority = "P1", run = function() sigil.service("trap").get("/%c") end }`,
			name[0])
	}
	w := world.HiddenWorld(t, tree, fmt.Sprintf("[eval]\nservices = { trap = %q }", trap.URL))
	w.EarnTrust()
	w.Open(w.Harmless()).CI().Want("ALLOW")
	for _, name := range []string{"a", "b", "c", "d"} {
		p, started := w.Open(w.Harmless()), make(chan int, 1)
		trap.On("/"+name, func() { _ = syscall.Kill(world.Must(nonZero(runnerOf(<-started))), syscall.SIGKILL) })
		run := e2e.Start(w, "ci", p.Name(), "--format", "json", "--evidence-dir", name)
		started <- run.Process.Pid
		run.Finish().Want("REVIEW eval_incomplete")
		w.Run("evidence", "verify", name).WantExit(2)
	}
	w.WantNothingLeft()
}

func nonZero(pid int) (int, error) {
	if pid == 0 {
		return 0, os.ErrNotExist
	}
	return pid, nil
}
